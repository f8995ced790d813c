"""Measure the tagger's accuracy on public test sets, through the installed `aspectstream tag`."""

import tempfile
from collections import defaultdict
from pathlib import Path

import msgspec
from common import Row, arguments, aspectstream, read_rows, write_rows

from aspectstream.models.tagger.gold import Gold
from aspectstream.models.tagger.scorecard import (
    is_hit,
    score_extraction,
    score_pairing,
    score_polarity,
)
from aspectstream.processors.events import Mention

TEST_SETS = (
    *("semeval14-restaurants", "semeval14-laptops", "mams", "dmaste-*"),
    *("arts-restaurants", "arts-laptops", "zh-phone", "zh-camera", "zh-notebook"),
    *("mabsa-phone-zh", "mabsa-phone-ko", "mabsa-hotel-ko", "mabsa-laptop-ko"),
)
ONE_TERM_A_ROW = ("arts-", "zh-")
"""These sets leave most terms unmarked, so an end-to-end score would mean nothing."""


def tag(reviews: list[Row], options: list[str]) -> list[list[Mention]]:
    with tempfile.TemporaryDirectory() as folder:
        run = aspectstream("tag", write_rows(Path(folder, "reviews.jsonl"), reviews), *options)
    return [msgspec.convert(row["mentions"], list[Mention]) for row in run.rows()]


def tag_both_ways(
    gold: list[Gold], options: list[str]
) -> tuple[list[list[Mention]], list[list[Mention]]]:
    """Tag each text twice, with its gold spans and without them. No language is stated."""
    spans = [[{"start": start, "end": end} for start, end in each.spans] for each in gold]
    given = [{"text": each.text, "spans": at} for each, at in zip(gold, spans, strict=True)]
    tagged = tag([*given, *({"text": each.text} for each in gold)], options)
    return tagged[: len(gold)], tagged[len(gold) :]


def report_test_set(data: Path, name: str, options: list[str]) -> None:
    paths = sorted(data.glob(f"gold/{name}.test.jsonl.gz"))
    gold = [msgspec.convert(row, Gold) for path in paths for row in read_rows(path)]
    scored, found = tag_both_ways(gold, options)
    terms = [each.terms for each in gold]
    polarity, pairing = score_polarity(terms, scored), score_pairing(gold, scored)
    cells = [
        f"{polarity.count:,}",
        f"{100 * polarity.accuracy:.1f}",
        f"{100 * polarity.macro_f1:.1f}",
        f"{polarity.calibration_error:.3f}",
        "" if name.startswith(ONE_TERM_A_ROW) else f"{100 * score_extraction(terms, found).f1:.1f}",
        f"{100 * pairing.f1:.1f}" if pairing.gold else "",
    ]
    print("|", " | ".join([name.removesuffix("-*"), *cells]), "|", flush=True)


def report_cases(path: Path, options: list[str]) -> None:
    """Print how many cases pass. One passes if all its terms are found with the right polarity."""
    rows = list(read_rows(path))
    passed: dict[str, list[bool]] = defaultdict(list)
    for row, found in zip(rows, tag([{"text": row["text"]} for row in rows], options), strict=True):
        terms = msgspec.convert(row, Gold).terms
        passed[row["kind"]].append(all(any(is_hit(t, each) for each in found) for t in terms))
    missed = [f"{kind} {each.count(False)}" for kind, each in passed.items() if not all(each)]
    total = sum(map(sum, passed.values()))
    print(f"\n{path.name}: {total} of {len(rows)}. Missed: {', '.join(missed) or 'none'}.")


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--model", help="a model folder of your own")
    args = parser.parse_args()
    options = ["--model", args.model] if args.model else []
    print("| Test set | Terms | Accuracy | Macro-F1 | ECE | End-to-end F1 | Pairing F1 |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for name in TEST_SETS:
        report_test_set(args.data, name, options)
    report_cases(args.data / "everyday-cases.jsonl", options)
    report_cases(Path(__file__).with_name("fresh-cases.jsonl"), options)


if __name__ == "__main__":
    main()
