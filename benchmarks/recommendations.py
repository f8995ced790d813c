"""Measure how well `recommend` predicts each user's last 30% of reviews, and how quickly.

Every product that a user has not reviewed is a candidate. Reviews of one day keep their order in
the file, which is by product id. Intervals are 95%, over users; a difference is paired.
"""

import random
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from string import ascii_lowercase

import numpy as np
from common import Row, arguments, aspectstream, read_rows, write_rows

from aspectstream.models.iterables import in_lists
from aspectstream.models.lexicon.lexicon import Aspect, Lexicon
from aspectstream.models.papers.rcm.predictor import RatingPearson, mean_ratings
from aspectstream.models.recommendation.blend import Blend
from aspectstream.models.recommendation.matrices import best_first, chunks
from aspectstream.models.tagger.reading import Finding, Reading
from aspectstream.processors import curation
from aspectstream.processors.database.engine import Database
from aspectstream.processors.events import Review
from aspectstream.processors.ingest.admit import Submission
from aspectstream.processors.ingest.extract import EncodedExtraction, Extraction, encode_extraction
from aspectstream.processors.ingest.store import ingest
from aspectstream.processors.queries.selection import Selection
from aspectstream.processors.users.catalogue import Catalogue
from aspectstream.processors.users.fitting import parts_of, refit
from aspectstream.processors.users.recommendations import Recommender
from aspectstream.streams.runtime.state import connect
from aspectstream.streams.settings import Settings

Lists = dict[str, list[str]]
Invented = tuple[Submission, EncodedExtraction]
STREAMS = ("musical-instruments", "hotel-regulars")
PEARSON = ("Pearson on stars", "the same, positive only")
TOP = 10


def split(rows: list[Row]) -> tuple[list[Row], list[Row]]:
    """Split each user's reviews by time into the first 70% and the rest."""
    rows = sorted(rows, key=lambda row: row["created_at"])
    sizes, met = Counter(row["user_id"] for row in rows), Counter[str]()
    earlier, later = [], []
    for row in rows:
        size = sizes[user := row["user_id"]]
        met[user] += 1
        (later if size > 1 and met[user] > size - max(round(0.3 * size), 1) else earlier).append(
            row
        )
    return earlier, later


def measures(lists: Lists, wanted: dict[str, set[str]]) -> tuple[np.ndarray, np.ndarray]:
    """Return each user's NDCG@10, and their mean of the F-measures at 3, 5, 7 and 9."""
    hits = np.zeros((len(wanted), TOP))
    for row, (user, products) in enumerate(wanted.items()):
        hits[row, : len(lists[user])] = [product in products for product in lists[user]]
    sizes = np.array(list(map(len, wanted.values())))
    discount = 1 / np.log2(np.arange(TOP) + 2)
    f = np.mean([2 * hits[:, :n].sum(axis=1) / (n + sizes) for n in (3, 5, 7, 9)], axis=0)
    return hits @ discount / discount.cumsum()[np.minimum(sizes, TOP) - 1], f


def interval(values: np.ndarray) -> str:
    return f"{values.mean():.4f} ± {1.96 * values.std() / np.sqrt(len(values)):.4f}"


def comparisons(state: Path, ablate: bool) -> dict[str, Lists]:
    """Return the lists of the baselines that the command does not offer, from the same reviews."""
    with connect(Settings(state=state)) as database, database.read() as db:
        everything = Selection.of(db)
        catalogue = Catalogue.of(everything)
        history, users = catalogue.whole_history(everything)
    stars, reviewed = mean_ratings(history, history.stars), history.authors() @ history.product
    pearson, popularity = RatingPearson(stars), reviewed.sum(axis=0)
    scorers = {
        "most reviewed": lambda some: np.tile(popularity, (len(some), 1)),
        PEARSON[0]: lambda some: pearson(stars[some]) @ stars + 1e-6 * popularity,
        PEARSON[1]: lambda some: pearson(stars[some]).clip(0) @ stars + 1e-6 * popularity,
    }
    if ablate:
        plain = Blend.fit(history, without=["priorities"])
        scorers["blend without priorities"] = lambda some: plain.scores(history.of_users(some))
    lists: dict[str, Lists] = defaultdict(dict)
    for name, scorer in scorers.items():
        for some in chunks(np.arange(len(users)), 4 * max(len(users), history.products)):
            scores = np.where(reviewed[some].toarray(), -np.inf, scorer(some))
            for user, row in zip(some, scores, strict=True):
                lists[name][users[user]] = [
                    catalogue.product_ids[at] for at in best_first(row, TOP)
                ]
    return lists


def quality(rows: list[Row], state: Path, ablate: bool) -> None:
    earlier, later = split(rows)
    wanted = defaultdict(set)
    for row in later:
        wanted[row["user_id"]].add(row["product_id"])
    aspectstream("run", write_rows(state.with_suffix(".jsonl"), earlier), "--state", state)
    lists = comparisons(state, ablate)
    for method in ("rcm", "blend"):
        found = aspectstream("recommend", "--all", "--method", method, "--state", state).rows()
        lists[method] = {r["user_id"]: [p["product_id"] for p in r["products"]] for r in found}

    scored = {name: measures(each, wanted) for name, each in lists.items()}
    print(f"{state.name}, {len(wanted):,} users\n{'':26}{'NDCG@10':19}F at 3, 5, 7, 9")
    for name, (ndcg, f) in scored.items():
        print(f"{name:26}{interval(ndcg):19}{interval(f)}")
    rcm = scored["rcm"][1]
    draws = np.random.default_rng(0).integers(len(rcm), size=(1000, len(rcm)))
    for name in PEARSON:
        other = scored[name][1]
        low, high = np.quantile(rcm[draws].mean(1) / other[draws].mean(1), [0.025, 0.975])
        print(f"RCM's F over {name}: {rcm.mean() / other.mean():.2f} ({low:.2f} to {high:.2f})")
    if ablate:
        gain = scored["blend"][0] - scored["blend without priorities"][0]
        print(f"Priorities add to NDCG@10: {interval(gain)}")


def invented_reviews(users: int, products: int, aspects: list[Aspect]) -> Iterator[Invented]:
    """Yield 30-word reviews, about five a user, with long tails of users, products and words."""
    draw, vector = random.Random(0), np.random.default_rng(0)
    authors = np.repeat(
        np.arange(users), np.minimum(1.9 * vector.pareto(1.5, users) + 2, 500).astype(int)
    )
    chosen = (products * vector.random(len(authors)) ** 3).astype(int)
    for at, (user, product) in enumerate(zip(authors.tolist(), chosen.tolist(), strict=True)):
        words = [f"w{int(30_000 * draw.random() ** 4)}" for _ in range(25)]
        words += [f"kind{product % 400}x{draw.randrange(12)}" for _ in range(5)]
        findings = [
            Finding(0, 2, aspect.name, None, False, *say, 1.0, 0.0, (0, 2))
            for aspect in draw.sample(aspects, 3)
            for say in draw.choices([("positive", 1.0), ("negative", -1.0)], [3, 1])
        ]
        review = Review(
            review_id=str(at),
            product_id=f"p{product}",
            user_id=f"u{user}",
            category="shop",
            rating=draw.choice([1, 3, 4, 5, 5]),
            text=" ".join(words),
            region=f"r{product % 50}",
            created_at=datetime.fromtimestamp(1.5e9 + draw.randrange(10**8), UTC),
        )
        found = Extraction("en", "en@1", text=Reading(findings, [(0, 2)], draw.uniform(-1, 1)))
        yield Submission(review, from_file=True), EncodedExtraction(encode_extraction(found), "w")


def fill(database: Database, users: int, products: int) -> None:
    lexicon = Lexicon(category="shop", aspects=[Aspect(name=f"part{c}") for c in ascii_lowercase])
    with database.write() as db:
        curation.load(db, lexicon)
    stored = 0
    for batch in in_lists(invented_reviews(users, products, lexicon.aspects), 20_000):
        with database.write() as db:
            stored += len(ingest(db, *zip(*batch, strict=True)).changed)
    print(f"{stored:,} invented reviews, {users:,} users, {products:,} products")


def latency(folder: Path, users: int = 100_000, products: int = 20_000) -> None:
    is_new = not (folder / "latency").exists()
    with connect(Settings(state=folder / "latency"), create=True) as database:
        if is_new:
            fill(database, users, products)
        started = time.process_time()
        refit(database)
        with database.read() as db:
            size = sum(map(len, parts_of(db).values()))
        print(f"Fitting: {time.process_time() - started:.0f} s of CPU, {size / 1e6:.0f} MB")
        recommender = Recommender(database)
        for method in ("blend", "rcm"):
            list(recommender.recommend(["u0"], method=method))
            wall, cpu = [], []
            for user in random.Random(1).sample(range(users), 1000):
                before = time.perf_counter(), time.thread_time()
                list(recommender.recommend([f"u{user}"], method=method))
                wall.append(time.perf_counter() - before[0])
                cpu.append(time.thread_time() - before[1])
            for clock, seconds in (("wall", wall), ("CPU", cpu)):
                median, tail = 1000 * np.quantile(seconds, [0.5, 0.99])
                print(f"{method}, {clock}: median {median:.1f} ms, p99 {tail:.1f} ms")


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--validation", action="store_true", help="Split twice, for tuning.")
    parser.add_argument("--shuffle", action="store_true", help="Order a day's reviews by lot.")
    parser.add_argument("--ablate", action="store_true", help="Also fit without priorities.")
    parser.add_argument("--latency", action="store_true", help="Time 100,000 users instead.")
    parser.add_argument("--keep", type=Path, help="A folder in which to keep and reuse the states.")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.keep or Path(scratch)
        if options.latency:
            return latency(folder)
        for name in STREAMS:
            rows = list(read_rows(options.data / "streams" / f"{name}.jsonl.gz"))
            if options.shuffle:
                rows, name = random.Random(0).sample(rows, len(rows)), f"{name}-shuffled"
            if options.validation:
                rows, name = split(rows)[0], f"{name}-validation"
            quality(rows, folder / name, options.ablate)
    return None


if __name__ == "__main__":
    main()
