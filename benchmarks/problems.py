"""Measure how well planted problems are grouped, searched for and followed, or how quickly."""

import json
import random
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from statistics import mean, median
from urllib.parse import quote

import numpy as np
from common import (
    Client,
    Row,
    arguments,
    aspectstream,
    endless_shop,
    read_rows,
    serving,
    write_rows,
)
from model_labels import labelled_problems

STARS = (1, 2, 2, 3, 3, 4, 5)
EXAMPLES = 3
ECHO = "B00L9EPT8O"
SEARCHES = (
    "the charging port is loose",
    "battery does not last",
    "smells of smoke",
    "arrived broken",
    "easy to set up",
    "strings went out of tune",
    "bed bugs",
    "runs small",
    "it was a gift and she loves it",
)


def planted_shops(
    data: Path, cases: Path, seed: int, size: int = 1500
) -> Iterator[tuple[list[Row], list[Row]]]:
    """Yield real reviews with sentences added, and the problems with their reviews' `ids`."""
    by_source: dict[tuple[str, str | None], list[Row]] = defaultdict(list)
    for problem in read_rows(cases):
        by_source[problem["stream"], problem["product_id"]].append(problem)
    for (stream, product), problems in by_source.items():
        rows = read_rows(data / "streams" / f"{stream}.jsonl.gz")
        own = (row for row in rows if row.get("text") and product in (None, row.get("product_id")))
        own = (row for row in own if problems[0].get("category") in (None, row["category"]))
        reviews, chance = list(islice(own, size)), random.Random(seed)
        free = chance.sample(reviews, sum(len(problem["sentences"]) for problem in problems))
        for problem in problems:
            problem["ids"] = []
            for sentence in problem["sentences"]:
                review = free.pop()
                review.update(text=f"{review['text']} {sentence}", rating=chance.choice(STARS))
                problem["ids"].append(review["review_id"])
        yield reviews, problems


def f1(found: set[str], gold: set[str]) -> float:
    return 2 * len(found & gold) / (len(found) + len(gold))


def planted(data: Path, cases: Path, seed: int, size: int) -> None:
    print("| Problem | Grouping F1 | Search | Words alone | New aspect's F1 | Named |")
    table = []
    for reviews, problems in planted_shops(data, cases, seed, size):
        with tempfile.TemporaryDirectory() as folder:
            state = "--state", Path(folder, "state")
            aspectstream("run", write_rows(Path(folder, "reviews.jsonl"), reviews), *state)
            listed = aspectstream("problems", "--top", 30, *state).rows()
            for problem in problems:
                name, gold = problem["problem"], set(problem["ids"])
                best = max(listed, key=lambda row: f1(set(row["review_ids"]), gold))
                hits = aspectstream("search", name, "--top", len(gold), *state).rows()
                literal = by_words(reviews, name)[: len(gold)]
                scores = [
                    f1(set(best["review_ids"]), gold),
                    len({hit["review_id"] for hit in hits} & gold) / len(gold),
                    len(gold.intersection(literal)) / len(gold),
                    followed(problem, reviews[0]["category"], state),
                ]
                table.append(scores)
                print(f"| {name} |", *(f"{each:.2f} |" for each in scores), best["name"], "|")
    print("| Mean |", *(f"{mean(column):.3f} |" for column in zip(*table, strict=True)))


def by_words(reviews: list[Row], name: str) -> list[str]:
    """Return the reviews' ids in order of their TF-IDF cosine to the name."""
    from sklearn.feature_extraction.text import TfidfVectorizer

    words = TfidfVectorizer(stop_words="english")
    texts = words.fit_transform(f"{row.get('title') or ''} {row['text']}" for row in reviews)
    alike = (texts @ words.transform([name]).T).toarray()[:, 0]
    return [reviews[at]["review_id"] for at in (-alike).argsort(kind="stable")]


def followed(problem: Row, category: str, state: tuple[str, Path]) -> float:
    """Make it an aspect from its first sentences, and score its complaints on the rest."""
    name, shown = problem["problem"], set(problem["ids"][:EXAMPLES])
    examples = [word for each in problem["sentences"][:EXAMPLES] for word in ("--example", each)]
    aspectstream("lexicon", "add-aspect", category, name, *examples, *state)
    found = {
        review["review_id"]
        for review in aspectstream("export", "reviews", *state).rows()
        if any(m["aspect"] == name and m["polarity"] == "negative" for m in review["mentions"])
    }
    return f1(found - shown, set(problem["ids"]) - shown)


def neighbours(data: Path) -> None:
    """Print how many of a clause's nearest neighbours have its problem, as R-precision."""
    from aspectstream.models.discovery.encoder import load_encoder
    from aspectstream.models.problems.wording import Gist

    print("| Clauses | The published encoder | With the adapter |")
    for name in ("hotels", "echo", "clothing"):
        rows, gist = list(labelled_problems(data, [], [name])), Gist()
        labels = np.array([row["problem"] or "" for row in rows])
        same = (labels[:, None] == labels) & (labels != "") & ~np.eye(len(rows), dtype=bool)
        scores = []
        for adapted in (False, True):
            vectors = load_encoder(adapted=adapted).embed([gist(row["text"]) for row in rows])
            order = (3 * np.eye(len(rows)) - vectors @ vectors.T).argsort(axis=1)
            pairs = zip(same, order, strict=True)
            scores.append(mean(own[at[: own.sum()]].mean() for own, at in pairs if own.sum() > 1))
        print(f"| {name} |", *(f"{each:.2f} |" for each in scores))


def speed(data: Path, size: int) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder, tablets = Path(name), read_rows(data / "streams" / "tablets.jsonl.gz")
        state, lexicon = folder / "state", folder / "lexicon.json"
        echo = list(islice((row for row in tablets if row.get("product_id") == ECHO), 5000))
        clothes = islice(read_rows(data / "streams" / "womens-clothing.jsonl.gz"), 5000)
        products = {"echo": echo, "clothes": list(clothes)}
        rows = [
            row | {"review_id": f"{product}-{at}", "product_id": product, "category": "shop"}
            for product, own in products.items()
            for at, row in enumerate(own)
        ]
        rows += islice(endless_shop(data), size - len(rows))
        sample = write_rows(folder / "sample.jsonl", rows[:: len(rows) // 5000])
        aspectstream("lexicon", "build", sample, "-o", lexicon)
        aspectstream("lexicon", "publish", lexicon, "--state", state)
        aspectstream("run", write_rows(folder / "shop.jsonl", rows), "--state", state)
        time_queries(state, list(products))


def time_queries(state: Path, products: list[str]) -> None:
    for words in (*(f"problems --product {each}" for each in products), "search wobbly"):
        for turn in ("first", "again"):
            run = aspectstream(*words.split(), "--state", state, cores=2)
            figures = (
                f"{run.seconds:.2f} s, {run.cpu_seconds:.2f} s of CPU, {run.megabytes:,.0f} MB"
            )
            print(f"{words}, {turn}: {figures}", flush=True)
    with serving(state) as address:
        client = Client(address)
        for product in products:
            taken = [client.call(f"problems?product={product}")[0] for _ in range(5)]
            print(f"server, problems of {product} again: {median(taken):,.0f} ms")
        first, *taken = (client.call(f"search?text={quote(text)}")[0] for text in SEARCHES)
        later = json.dumps([round(each) for each in taken])
        print(
            f"server, search: first {first:,.0f} ms, then a median of {median(taken):,.0f}", later
        )


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--cases", type=Path, help="default: the data's planted-problems.jsonl")
    parser.add_argument("--seed", type=int, default=0, help="chooses the reviews and their stars")
    parser.add_argument("--reviews", type=int, default=1500, help="how many to plant them among")
    parser.add_argument("--speed", type=int, metavar="REVIEWS", help="in a category of this many")
    parser.add_argument("--neighbours", action="store_true", help="measure the adapter alone")
    given = parser.parse_args()
    if given.speed:
        speed(given.data, given.speed)
    elif given.neighbours:
        neighbours(given.data)
    else:
        cases = given.cases or given.data / "planted-problems.jsonl"
        planted(given.data, cases, given.seed, given.reviews)


if __name__ == "__main__":
    main()
