"""Join the model-made labels in `labels/` with the public text that they point to.

Run alone, it writes the clause files for `aspectstream train`, or learns the seed facets or
the encoder's adapter.
A clause's letter is c for a complaint, p for praise, m for both, e for something said of another
thing, and n for neither. A `row` counts sentences in `distill/en.parquet`.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from pathlib import Path

import pyarrow.parquet as pq
from common import Row, arguments, read_rows, write_rows

LABELS = Path(__file__).with_name("labels")
CALIBRATION = ("womens-clothing", "musical-instruments", "apparel", "hotel-regulars", "mixed-shop")
RESTRICTED = ("restaurants", "local-businesses", "tablets", "household", "hotels")
"""These are Yelp's and Datafiniti's sentences, from which nothing that is bundled learns."""
TRAINING_PROBLEMS = (
    *("regulars", "apparel", "instruments", "mixed", "electronics", "goods", "gold-train"),
)
"""The other sets of `problems.jsonl.gz` only measure grouping."""
_POLARITY = {"c": "negative", "p": "positive", "m": "conflict", "e": "neutral", "n": "neutral"}
_FEWEST_USES = 5


def with_clauses(text: str, clauses: list[list], rating: float | None = None) -> Row:
    labels = [{"start": a, "end": b, "polarity": _POLARITY[letter]} for a, b, letter in clauses]
    return {"text": text, "rating": rating, "clauses": labels}


def labelled_reviews(data: Path, streams: Collection[str]) -> Iterator[Row]:
    labels = {row["review_id"]: row["clauses"] for row in read_rows(LABELS / "reviews.jsonl.gz")}
    for stream in streams:
        for row in read_rows(data / "streams" / f"{stream}.jsonl.gz"):
            if row["review_id"] in labels:
                yield with_clauses(row["text"], labels[row["review_id"]], row.get("rating"))


def labelled_sentences(sentences: list[str]) -> Iterator[Row]:
    for row in read_rows(LABELS / "stances.jsonl.gz"):
        yield with_clauses(sentences[row["row"]], row["clauses"])
    for line in (LABELS / "written-stances.txt").read_text("utf-8").splitlines():
        text, clauses = "", []
        for letter, clause in re.findall(r"\{(\w)\}([^{]+)", line):
            clauses.append([len(text), len(text + clause.rstrip()), letter])
            text += clause
        yield with_clauses(text, clauses)


def write_facets(sentences: list[str], sources: list[str], path: Path) -> None:
    from aspectstream.models.discovery.default.seed_aspects import seed_list_for
    from aspectstream.models.lexicon.forms import normal_words
    from aspectstream.models.training.facets import learn_facets

    rows = read_rows(LABELS / "facets.jsonl.gz")
    examples = [(sentences[row["row"]][slice(*row["span"])], row["aspects"]) for row in rows]
    for line in (LABELS / "written-facets.txt").read_text("utf-8").splitlines():
        aspect, clause = line.split(": ", 1)
        examples.append((clause, [aspect]))
    for seed in seed_list_for("en").aspects:
        words = [*seed.terms, *seed.all_terms, *seed.opinions]
        examples += [(word, [seed.key]) for word in words]
    free = (s for s, source in zip(sentences, sources, strict=True) if source not in RESTRICTED)
    uses = Counter(word for sentence in free for word in normal_words(sentence))
    vocabulary = (word for word, count in uses.items() if count >= _FEWEST_USES and word.isalpha())
    learn_facets(*zip(*examples, strict=True), vocabulary).save(path)


def labelled_problems(data: Path, sentences: list[str], sets: Collection[str]) -> Iterator[Row]:
    """Yield the clauses of those sets, each with its `text` and its `problem` or None."""
    rows = [row for row in read_rows(LABELS / "problems.jsonl.gz") if row["set"] in sets]
    reviews = {
        (stream, review["review_id"]): review
        for stream in {row["stream"] for row in rows if "stream" in row}
        for review in read_rows(data / "streams" / f"{stream}.jsonl.gz")
    }
    for row in rows:
        if "row" in row:
            text = sentences[row["row"]]
        else:
            text = reviews[row["stream"], row["review_id"]][row["field"]]
        yield row | {"text": text[slice(*row["span"])]}


def write_adapter(data: Path, sentences: list[str], path: Path) -> None:
    from aspectstream.models.problems.wording import Gist
    from aspectstream.models.training.adapter import Example, learn_adapter

    gist, domains = Gist(), defaultdict(list)
    for row in labelled_problems(data, sentences, TRAINING_PROBLEMS):
        domains[row["set"]].append(Example(gist(row["text"]), row["problem"]))
    for section in (LABELS / "written-problems.txt").read_text("utf-8").split("# ")[1:]:
        heading, *lines = section.splitlines()
        for problem, wordings in (line.split(": ", 1) for line in lines):
            domains[f"# {heading}"] += [Example(gist(w), problem) for w in wordings.split(" | ")]
    learn_adapter(list(domains.values())).save(path)


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("what", choices=["clauses", "facets", "adapter"])
    given = parser.parse_args()
    table = pq.read_table(given.data / "distill" / "en.parquet", columns=["text", "source"])
    sentences = table["text"].to_pylist()
    if given.what == "facets":
        write_facets(sentences, table["source"].to_pylist(), Path("familiar-facets.npz"))
    elif given.what == "adapter":
        write_adapter(given.data, sentences, Path("adapter-en.npz"))
    else:
        write_rows(Path("clauses.jsonl"), labelled_sentences(sentences))
        write_rows(Path("clauses-dev.jsonl"), labelled_reviews(given.data, CALIBRATION))


if __name__ == "__main__":
    main()
