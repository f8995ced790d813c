"""Measure whether complaints are caught and filed under the right aspect, through the command.

Each lexicon is built on the set's own texts, given only the names of its gold aspects.
"""

import json
import random
import tempfile
from collections import Counter, defaultdict
from pathlib import Path
from statistics import fmean

from common import Row, arguments, aspectstream, read_rows, write_rows
from model_labels import labelled_reviews

PLANTED_STARS = (1, 2, 2, 3, 3, 4, 5)
PLANTINGS = 10
"""With each sentence planted once, the luck of its host and stars is worth several points."""


def tag(rows: list[Row], options: list[str], names: list[str] | None = None) -> list[list[Row]]:
    """Return each review's mentions.

    With `names`, a lexicon that has those aspects is learnt first.
    """
    given = [{key: row[key] for key in ("text", "rating") if key in row} for row in rows]
    with tempfile.TemporaryDirectory() as folder:
        reviews = write_rows(Path(folder, "reviews.jsonl"), given)
        if names:
            own, lexicon = Path(folder, "own.json"), Path(folder, "lexicon.json")
            aspects = [{"name": name} for name in names]
            own.write_text(json.dumps({"category": "shop", "aspects": aspects}))
            aspectstream("lexicon", "build", reviews, "--previous", own, "-o", lexicon, *options)
            options = [*options, "--lexicon", str(lexicon)]
        return [row["mentions"] for row in aspectstream("tag", reviews, *options).rows()]


def scores(table: Counter[tuple[bool, bool]]) -> tuple[float, float, float]:
    """Return precision, recall and F1 in percent, from counts by (true, predicted)."""
    hits, missed, false = table[True, True], table[True, False], table[False, True]
    wholes = (hits + false, hits + missed, hits + (missed + false) / 2)
    precision, recall, f1 = (100 * hits / whole for whole in wholes)
    return precision, recall, f1


def cebab(rows: list[Row], options: list[str]) -> tuple[float, float, float]:
    names = sorted({name for row in rows for name in row["verdicts"]})
    table: Counter[tuple[bool, bool]] = Counter()
    for row, mentions in zip(rows, tag(rows, options, names), strict=True):
        sums: dict[str, float] = defaultdict(float)
        for mention in mentions:
            sums[mention["aspect"]] += mention["score"] * (mention["polarity"] != "neutral")
        table.update((said == "negative", sums[name] < 0) for name, said in row["verdicts"].items())
    return scores(table)


def oposum(rows: list[Row], options: list[str]) -> tuple[float, float, float]:
    gold = [{name for each in row["segments"] for name in each["aspects"]} for row in rows]
    names = sorted(set().union(*gold))
    table: Counter[tuple[bool, bool]] = Counter()
    for spoken, mentions in zip(gold, tag(rows, options, names), strict=True):
        found = {mention["aspect"] for mention in mentions}
        table.update((name in spoken, name in found) for name in names)
    return scores(table)


def clauses(rows: list[Row], options: list[str]) -> tuple[float, float, float]:
    """Score the clauses that hold a negative mention against those labelled as complaints."""
    table: Counter[tuple[bool, bool]] = Counter()
    for row, mentions in zip(rows, tag(rows, options), strict=True):
        starts = [each["start"] for each in mentions if each["polarity"] == "negative"]
        for clause in row["clauses"]:
            found = any(clause["start"] <= start < clause["end"] for start in starts)
            table[clause["polarity"] in ("negative", "conflict"), found] += 1
    return scores(table)


def planted_caught(data: Path, options: list[str]) -> float:
    """Return the percentage of planted sentences in which a complaint is found."""
    rng, rows, starts = random.Random(0), [], []
    for problem in read_rows(data / "planted-problems.jsonl"):
        stream = read_rows(data / "streams" / f"{problem['stream']}.jsonl.gz")
        own = [r for r in stream if r.get("text") and r["product_id"] == problem["product_id"]]
        sentences = problem["sentences"] * PLANTINGS
        for host, sentence in zip(rng.sample(own[:1500], len(sentences)), sentences, strict=True):
            rows.append({"text": f"{host['text']} {sentence}", "rating": rng.choice(PLANTED_STARS)})
            starts.append(len(host["text"]))
    return 100 * fmean(
        any(each["polarity"] == "negative" and each["end"] > start for each in mentions)
        for start, mentions in zip(starts, tag(rows, options), strict=True)
    )


def cases_right(rows: list[Row], options: list[str]) -> int:
    return sum(
        any(each["polarity"] == "negative" for each in mentions) == row["complains"]
        for row, mentions in zip(rows, tag(rows, options), strict=True)
    )


def print_row(name: str, figures: tuple[float, ...]) -> None:
    print(f"| {name} |", " | ".join(f"{figure:.1f}" for figure in figures), "|", flush=True)


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--model", help="a model folder of your own")
    args = parser.parse_args()
    options = ["--model", args.model] if args.model else []
    print(f"Planted complaints caught: {planted_caught(args.data, options):.0f}%")
    cases = list(read_rows(args.data / "complaint-cases.jsonl"))
    print(f"Complaint cases right: {cases_right(cases, options)} of {len(cases)}")
    print("\n| Set | Precision | Recall | F1 |\n|---|--:|--:|--:|")
    for pattern, measure in (("cebab.*", cebab), ("oposum-*", oposum)):
        paths = sorted(args.data.glob(f"gold/{pattern}"))
        found = {path.name[:-9]: measure(list(read_rows(path)), options) for path in paths}
        if len(found) > 1:
            found["mean"] = tuple(map(fmean, zip(*found.values(), strict=True)))
        for name, figures in found.items():
            print_row(name, figures)
    for streams in (("tablets", "hotels", "household"), ("zh-shop",), ("ko-shop",)):
        print_row(", ".join(streams), clauses(list(labelled_reviews(args.data, streams)), options))


if __name__ == "__main__":
    main()
