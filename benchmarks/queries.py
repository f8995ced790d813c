"""What storing and judging cost a review, and how long each query takes in a full store.

A few thousand real reviews are tagged, and copied under new ids, products and dates over five
years. One product has 10,000 of the copies, and 2,000 others share the rest.
"""

import random
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from datetime import UTC, date, datetime, timedelta
from itertools import islice
from pathlib import Path

import msgspec
import numpy as np
from common import arguments, aspectstream, read_rows, write_rows

from aspectstream.models.lexicon.lexicon import Lexicon
from aspectstream.processors import curation
from aspectstream.processors.alerts.judging import judge_history
from aspectstream.processors.applying import apply
from aspectstream.processors.events import TaggedReview
from aspectstream.processors.queries.alerts import alert_page
from aspectstream.processors.queries.aspects import category_view, product_grid, product_view
from aspectstream.processors.queries.drivers import star_drivers
from aspectstream.processors.queries.highlights import highlights
from aspectstream.processors.queries.pros_and_cons import pros_and_cons
from aspectstream.processors.queries.reviews import review_page
from aspectstream.processors.queries.scope import Scope, product_scope
from aspectstream.processors.queries.trends import trends
from aspectstream.processors.reviews import decode
from aspectstream.processors.store.interface import Store
from aspectstream.processors.store.redis import RedisStore
from aspectstream.processors.store.sqlite import SqliteStore

sys.path.append(str(Path(__file__).parents[1] / "deploy"))
from loopback.servers import Redis

ORIGINALS, ON_ONE_PRODUCT, PRODUCTS, BATCH = 3000, 10_000, 2000, 1000
START, YEARS = datetime(2021, 1, 1, tzinfo=UTC), timedelta(5 * 365)


def fill(store: Store, originals: list[TaggedReview], reviews: int) -> None:
    rng, seconds = random.Random(0), 0.0
    large = set(rng.sample(range(reviews), ON_ONE_PRODUCT))
    for start in range(0, reviews, BATCH):
        batch = []
        for number in range(start, min(start + BATCH, reviews)):
            review = msgspec.structs.replace(
                rng.choice(originals),
                review_id=f"r{number}",
                product_id="large" if number in large else f"p{rng.randrange(PRODUCTS)}",
                created_at=START + YEARS * number / reviews,
            )
            review.receive(0, number)
            batch.append(review)
        seconds += timed(lambda: apply(store, batch, live=False))[1]  # noqa: B023
    print(f"CPU a review: storing {seconds / reviews * 1e6:.0f} µs, ", end="")
    print(f"judging {timed(lambda: judge_history(store))[1] / reviews * 1e6:.0f} µs")


def timed(work: Callable[[], object]) -> tuple[float, float]:
    """Seconds on the clock, and of this process's CPU."""
    started = time.perf_counter(), time.process_time()
    work()
    return time.perf_counter() - started[0], time.process_time() - started[1]


def report(store: Store) -> None:
    product = product_scope(store, "large")
    shelf, category = product.shelf, Scope(product.shelf)
    common, *_, rare = (each.aspect_id for each in category_view(store, shelf).aspects)
    queries: dict[str, Callable[[], object]] = {
        "product: aspects": lambda: product_view(store, product),
        "product: trends": lambda: trends(store, product),
        "product: complaints": lambda: review_page(
            store, product, aspect=common, polarity="negative"
        ),
        "product: a week's reviews": lambda: review_page(store, product, week=date(2022, 3, 1)),
        "product: highlights": lambda: highlights(store, product),
        "product: highlights, 400 words": lambda: highlights(store, product, words=400),
        "product: pros and cons": lambda: pros_and_cons(store, product),
        "product: drivers": lambda: star_drivers(store, product),
        "category: aspects": lambda: category_view(store, shelf),
        "category: trends": lambda: trends(store, category),
        "category: products": lambda: product_grid(store, shelf),
        "category: ranking": lambda: product_grid(store, shelf, best_at=common),
        "category: rare verdicts": lambda: review_page(
            store, category, aspect=rare, polarity="neutral"
        ),
        "open alerts": lambda: alert_page(store, only_open=True),
    }
    print(f"{'milliseconds':32}{'median':>8}{'slowest':>9}{'CPU':>6}")
    for name, query in queries.items():
        query()
        clock, cpu = 1000 * np.array([timed(query) for _ in range(30)]).T
        print(
            f"{name:32}{np.median(clock):8.1f}{clock.max():9.1f}{np.median(cpu):6.1f}", flush=True
        )


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--stream", default="womens-clothing")
    parser.add_argument("--reviews", type=int, default=300_000)
    parser.add_argument("--redis", action="store_true", help="Start a server, in place of SQLite.")
    options = parser.parse_args()
    rows = islice(read_rows(options.data / "streams" / f"{options.stream}.jsonl.gz"), ORIGINALS)
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        sample = write_rows(Path(folder, "in.jsonl"), (row | {"category": "shop"} for row in rows))
        aspectstream("lexicon", "build", sample, "-o", lexicon := Path(folder, "lexicon.json"))
        tagged = aspectstream("tag", sample, "--lexicon", lexicon).output.splitlines()
        if options.redis:
            store = RedisStore(stack.enter_context(Redis(Path(folder))).url, "")
        else:
            store = SqliteStore(Path(folder, "state.sqlite"))
        stack.callback(store.close)
        curation.load(store, Lexicon.from_json(lexicon.read_bytes()))
        fill(store, list(map(decode, tagged)), options.reviews)
        report(store)


if __name__ == "__main__":
    main()
