"""Test `compare` on real reviews that are shuffled, differ only in mix, or have a change planted.

Aspects are tested many times over, on each stream's stored verdicts. Problems go through the whole
product, with the model-written sentences of `planted-problems.jsonl`.
"""

import random
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
from common import arguments
from problems import planted_shops

import aspectstream
from aspectstream.models.insights.differences import Counts, Difference, differences

STREAMS = ("tablets", "hotels", "womens-clothing")
TRIALS, PLANTED_SHARE, PROBLEM_SHUFFLES = 200, 0.02, 40


class Stream:
    """The English reviews of a state: each one's product, and the aspects that it complains of."""

    def __init__(self, state: Path) -> None:
        reviews = pd.DataFrame(aspectstream.reviews(state, language="en"))
        verdicts = aspectstream.verdicts(state, language="en").to_pandas()
        negative = verdicts[verdicts["polarity"] == "negative"]
        table = pd.crosstab(negative["aspect"], negative["review_id"])
        self.complains = table.reindex(columns=reviews["review_id"], fill_value=0).to_numpy(bool)
        self.products = pd.factorize(reviews["product_id"].fillna(""))[0]

    def compare(self, in_b: np.ndarray, complains: np.ndarray | None = None) -> list[Difference]:
        rows, size = self.complains if complains is None else complains, self.products.max() + 1

        def counts(side: np.ndarray) -> Counts:
            each = [np.bincount(self.products[side & row], minlength=size) for row in rows]
            return Counts(np.bincount(self.products[side], minlength=size), np.array(each))

        return differences([(counts(~in_b), counts(in_b))])


def aspects(stream: Stream) -> list[str]:
    """Run the trials on one stream, and return the cells of its row in the table."""
    chance, size = np.random.default_rng(0), len(stream.products)
    seen: Counter[str] = Counter()
    for _ in range(TRIALS):
        for name, share in (("halves", 0.5), ("lopsided", 100 / size)):
            rows = stream.compare(chance.random(size) < share)
            seen[name] += any(row.change != "none" for row in rows)

        # A review's side depends on its product alone, the more so the more that is complained of.
        rates = np.bincount(stream.products, chance.permutation(stream.complains)[0])
        rates /= np.bincount(stream.products)
        lean = np.where(rates > np.median(rates[stream.products]), 0.85, 0.15)
        rows = stream.compare(chance.random(size) < lean[stream.products])
        seen["mix called real"] += any(row.change == "real" for row in rows)
        seen.update(row.change for row in rows)

        in_b, planted = chance.random(size) < 0.5, stream.complains.copy()
        aspect = chance.integers(len(planted))
        silent = np.flatnonzero(in_b & ~planted[aspect])
        planted[aspect, chance.choice(silent, int(PLANTED_SHARE * in_b.sum()), False)] = True
        row = stream.compare(in_b, planted)[aspect]
        seen["found"] += row.change == "real"
        seen["covered"] += row.low <= PLANTED_SHARE <= row.high
    trials = ("halves", "lopsided", "mix called real", "found", "covered")
    named = seen["mix"] / max(seen["mix"] + seen["unclear"] + seen["real"], 1)
    return [*(f"{seen[name] / TRIALS:.1%}" for name in trials), f"{named:.0%}"]


def problems(data: Path, state: Path) -> None:
    """Print how many planted problems `compare` finds, and how often a shuffle shows one."""
    [(reviews, planted)] = planted_shops(data, data / "planted-problems.jsonl", seed=0)
    chance, changed = random.Random(0), {at for problem in planted for at in problem["ids"]}
    for review in reviews:
        review["extra"] = {f"draw{at}": chance.choice("ab") for at in range(PROBLEM_SHUFFLES)}
        review["extra"]["batch"] = "b" if review["review_id"] in changed else chance.choice("ab")
    aspectstream.run(pd.DataFrame(reviews), state=state)

    def discoveries(field: str) -> list[set[str]]:
        rows = aspectstream.compare(field, "a", "b", state, problems=True, language="en")
        return [set(row.review_ids) for row in rows if row.problem and row.change != "none"]

    found = discoveries("batch")
    caught = sum(
        any(2 * len(ids & set(each["ids"])) > len(ids) for ids in found) for each in planted
    )
    false = sum(bool(discoveries(f"draw{at}")) for at in range(PROBLEM_SHUFFLES))
    print(f"\nPlanted problems found: {caught} of {len(planted)}, in {len(found)} discoveries.")
    print(f"Shuffles in which any problem changed: {false} of {PROBLEM_SHUFFLES}.")


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--states", type=Path, help="a folder that keeps each stream's state")
    given = parser.parse_args()
    print(
        "| Stream | Any change, in halves | In 100 against the rest | Any real one, by mix "
        "| Planted is found | Its interval holds it | Moved by mix, and called so |"
    )
    with tempfile.TemporaryDirectory() as scratch:
        for name in STREAMS:
            if not (state := Path(given.states or scratch, name)).exists():
                aspectstream.run(given.data / "streams" / f"{name}.jsonl.gz", state=state)
            print(f"| {name} |", *(f"{cell} |" for cell in aspects(Stream(state))), flush=True)
        problems(given.data, Path(scratch, "planted"))


if __name__ == "__main__":
    main()
