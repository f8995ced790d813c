"""Measure the share of a product's gold opinions that five highlights hold, on revopid-products.

The default method was tuned on every other product, in order of id; the rest were held out.
"""

import random
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import mean

from common import Row, arguments, aspectstream, read_rows, write_rows

TOP, BUDGETS = 5, (400, None)


def share_covered(reviews: list[Row], chosen: list[str]) -> float:
    held = {each for row in reviews if row["review_id"] in chosen for each in row["opinions"]}
    return len(held) / len({each for row in reviews for each in row["opinions"]})


def first_that_fit(reviews: list[Row], budget: int | None) -> list[str]:
    chosen, room = [], budget or float("inf")
    for row in reviews:
        if len(chosen) < TOP and (words := len(row["text"].split())) <= room:
            chosen.append(row["review_id"])
            room -= words
    return chosen


def report(method: str, budget: int | None, shares: list[float]) -> None:
    halves = f"{mean(shares[::2]):8.3f}{mean(shares[1::2]):10.3f}"
    print(f"{method:18}{budget or 'any':>6}{halves}{mean(shares):8.3f}", flush=True)


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--methods", nargs="+", default=["default"])
    options = parser.parse_args()
    rows = list(read_rows(options.data / "gold" / "revopid-products.jsonl.gz"))
    products: dict[str, list[Row]] = defaultdict(list)
    for row in sorted(rows, key=lambda row: row["product_id"]):
        products[row["product_id"]].append(row)

    print(f"{'method':18}{'words':>6}{'tuning':>8}{'held out':>10}{'all':>8}")
    rng = random.Random(0)
    baselines = {
        "random": (lambda _: rng.random(), 100),
        "most helpful": (lambda row: -row["helpful_votes"], 1),
        "longest": (lambda row: -len(row["text"].split()), 1),
    }
    for name, (order, draws) in baselines.items():
        for budget in BUDGETS:
            shares = [
                mean(
                    share_covered(own, first_that_fit(sorted(own, key=order), budget))
                    for _ in range(draws)
                )
                for own in products.values()
            ]
            report(name, budget, shares)

    with tempfile.TemporaryDirectory() as folder:
        unlabelled = ({k: v for k, v in row.items() if k != "opinions"} for row in rows)
        aspectstream("run", write_rows(Path(folder, "in.jsonl"), unlabelled), "--state", folder)
        for method in options.methods:
            for budget in BUDGETS:
                flags = ["--all", "--top", TOP, "--method", method, "--state", folder]
                found = aspectstream("highlights", *flags, *(["--words", budget] if budget else []))
                chosen = {row["product_id"]: row["review_ids"] for row in found.rows()}
                report(method, budget, [share_covered(products[p], chosen[p]) for p in products])


if __name__ == "__main__":
    main()
