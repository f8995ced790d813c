"""Measure how well each method's aspects match the groups that people gave to terms.

Lexicons are built and applied by the installed command. Builds are kept in `--keep`, if given, so
that an interrupted run can go on.
"""

import sys
import tempfile
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from statistics import fmean

from common import Row, arguments, aspectstream, write_rows
from grouping_gold import (
    OTHER_PAIRS,
    PAIRS,
    Labelled,
    all_groups,
    commonest_groups,
    labelled,
    scores,
    source_reviews,
    split_rows,
)
from sklearn.metrics import f1_score

from aspectstream.models.discovery.options import METHODS

Tag = Callable[[list[Row]], list[list[str | None]]]
"""A tagging function takes reviews, and returns the aspect id of each of their mentions."""
CITYSEARCH = {"food": "Food", "drinks": "Food", "service": "Staff", "ambience": "Ambience"}


def span_aspects(tag: Tag, rows: list[Labelled]) -> list[str]:
    reviews = [
        {"text": row.text, "spans": [{"start": start, "end": end} for start, end in row.spans]}
        for row in rows
    ]
    return [aspect or "none" for aspects in tag(reviews) for aspect in aspects]


def pair_scores(tag: Tag, data: Path, name: str) -> list[float]:
    train, test = labelled(data, name)
    aspects, groups = span_aspects(tag, train + test), all_groups(train)
    mapping = commonest_groups(aspects[: len(groups)], groups)
    return scores(aspects[len(groups) :], all_groups(test), mapping)


def citysearch_f1(tag: Tag, data: Path) -> float:
    """Return the weighted F1 on Citysearch's sentences.

    A sentence takes the class that most of its mentions have, the first on a tie, else Food.

    Citysearch has no train split, so an aspect's class is its commonest in memd-restaurant's.
    """
    train, _ = labelled(data, "memd-restaurant")
    mapping = commonest_groups(span_aspects(tag, train), all_groups(train))
    classes = {aspect: CITYSEARCH.get(group) for aspect, group in mapping.items()}
    rows = split_rows(data, "citysearch", "test")
    predicted = []
    for aspects in tag([{"text": row["text"]} for row in rows]):
        votes = Counter(filter(None, map(classes.get, aspects)))
        predicted.append(max(votes, key=votes.__getitem__, default="Food"))
    gold = [row["categories"][0]["category"] for row in rows]
    return f1_score(gold, predicted, average="weighted")


def print_header(label: str, pairs: dict[str, str]) -> None:
    names = [label, *pairs, "Rand", "ARI", "Macro-F1", "Citysearch F1"]
    print("|", " | ".join(names), "|\n" + "|---" * len(names) + "|")


def print_row(label: str, tags: dict[str, Tag], data: Path, pairs: dict[str, str]) -> None:
    """Print each pair's ARI and macro-F1, then the means. `tags` is keyed by source of reviews."""
    results = [pair_scores(tags[source], data, name) for name, source in pairs.items()]
    cells = [f"{ari:.2f} / {f1:.2f}" for _, ari, f1 in results]
    cells += [f"{fmean(column):.3f}" for column in zip(*results, strict=True)]
    cells.append(f"{citysearch_f1(tags['restaurants'], data):.3f}")
    print("|", " | ".join([label, *cells]), "|", flush=True)


def command_tagger(data: Path, source: str, method: str, folder: Path) -> Tag:
    """Build a lexicon with the installed command, and return a function that tags by it."""
    lexicon, scratch = folder / f"{source}.{method}.json", folder / "reviews.jsonl"
    if not lexicon.exists():
        write_rows(scratch, source_reviews(data, source))
        run = aspectstream("lexicon", "build", scratch, "-o", lexicon, "--method", method)
        print(f"{lexicon.name}: {run.cpu_seconds:.0f} s, {run.megabytes:.0f} MB", file=sys.stderr)

    def tag(reviews: list[Row]) -> list[list[str | None]]:
        tagged = aspectstream("tag", write_rows(scratch, reviews), "--lexicon", lexicon).rows()
        return [[mention["aspect_id"] for mention in review["mentions"]] for review in tagged]

    return tag


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=METHODS)
    parser.add_argument("--other-pairs", action="store_true")
    parser.add_argument("--keep", type=Path)
    given = parser.parse_args()
    pairs = OTHER_PAIRS if given.other_pairs else PAIRS
    print_header("Method", pairs)
    with tempfile.TemporaryDirectory() as temporary:
        folder = given.keep or Path(temporary)
        folder.mkdir(exist_ok=True)
        for method in given.methods:
            tags = {s: command_tagger(given.data, s, method, folder) for s in pairs.values()}
            print_row(method, tags, given.data, pairs)


if __name__ == "__main__":
    main()
