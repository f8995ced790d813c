"""Measure the server's latency and ingestion rate, beside `run` on the same state.

Filling a state with 300,000 reviews takes minutes, so name a --state to keep it for next time.
Each run adds its own reviews to it.
"""

import json
import random
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import count, cycle, islice
from pathlib import Path
from threading import Event
from urllib.parse import quote

import numpy as np
from common import Client, Row, arguments, aspectstream, read_rows, serving, write_rows

STREAMS = ("hotels", "tablets")
BATCH = 1000


def copies(rows: list[Row]) -> Iterator[Row]:
    """Yield the rows over and over, each time as new reviews by new users."""
    run = time.time_ns()
    for turn in count():
        for row in rows:
            user = row.get("user_id") and f"{row['user_id']}-{turn}"
            yield row | {"review_id": f"{row['review_id']}-{run}-{turn}", "user_id": user}


def batches(rows: Iterator[Row], reviews: int) -> list[bytes]:
    return [json.dumps(list(islice(rows, BATCH))).encode() for _ in range(reviews // BATCH)]


def rate_of_run(state: Path, rows: Iterator[Row], reviews: int, folder: Path) -> float:
    """Return `run`'s reviews a second, less the time that it takes on a file of one review."""
    seconds = [
        aspectstream("run", write_rows(folder / "new.jsonl", islice(rows, n)), "--state", state)
        for n in (1, reviews + 1)
    ]
    return reviews / (seconds[1].seconds - seconds[0].seconds)


def rate_of_posts(address: str, bodies: list[bytes], clients: int) -> float:
    started = time.perf_counter()
    with ThreadPoolExecutor(clients) as pool:
        replies = list(pool.map(lambda body: Client(address).call("reviews", body)[1], bodies))
    return sum(reply["accepted"] for reply in replies) / (time.perf_counter() - started)


def reads(client: Client, rows: list[Row]) -> Iterator[tuple[str, str]]:
    """Yield every kind of read in turn. A product is asked about as often as it is reviewed."""
    aspects = {
        category: [
            a["aspect_id"] for a in client.call(f"categories/{category}/aspects")[1]["aspects"]
        ]
        for category in {row["category"] for row in rows}
    }
    shared = ["aspects", "trends", "drivers", "reviews?aspect={aspect}&polarity=negative"]
    routes = [f"products/{{product}}/{each}" for each in (*shared, "highlights", "pros-and-cons")]
    routes += [f"categories/{{category}}/{each}" for each in (*shared, "products", "lexicon")]
    routes += ["users/{user}/profile", "users/{user}/recommendations"]
    routes += ["alerts", "categories", "reviews"]
    english = [row for row in rows if " the " in row.get("text", "") and row.get("user_id")]
    for route in cycle(routes):
        row = random.choice(english)
        names = {
            "product": quote(row["product_id"], safe=""),
            "user": quote(f"{row['user_id']}-0", safe=""),
            "category": row["category"],
            "aspect": random.choice(aspects[row["category"]]),
        }
        yield route, route.format(**names)


def time_reads(address: str, rows: list[Row], fresh: Iterator[Row], seconds: float) -> None:
    client, done = Client(address), Event()
    asked = reads(client, rows)
    for _, path in islice(asked, 50):
        client.call(path)
    template = [
        row | {"review_id": f"@turn@{row['review_id']}"} for row in islice(fresh, 5 * BATCH)
    ]
    bodies = batches(iter(template), len(template))

    def ingest() -> int:
        poster = Client(address)
        for turn, body in enumerate(cycle(bodies)):
            if done.is_set():
                break
            poster.call("reviews", body.replace(b"@turn@", b"%d-" % turn))
        return turn * BATCH

    times = defaultdict(list)
    with ThreadPoolExecutor(1) as pool:
        posted, end = pool.submit(ingest), time.monotonic() + seconds
        try:
            while time.monotonic() < end:
                route, path = next(asked)
                times[route].append(client.call(path)[0])
        finally:
            done.set()
    print(f"\nReads, while {posted.result() / seconds:,.0f} reviews a second were posted:")
    for route, taken in times.items():
        report(route.partition("&")[0], taken)
    report("all reads", [each for taken in times.values() for each in taken])


def report(name: str, milliseconds: list[float]) -> None:
    median, p99 = np.percentile(milliseconds, [50, 99])
    print(f"{name:48} median {median:5.1f} ms   p99 {p99:5.1f} ms   ({len(milliseconds):,} calls)")


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--state", type=Path, help="Filled first, if it does not exist.")
    parser.add_argument("--stored", type=int, default=300_000)
    parser.add_argument("--posted", type=int, default=20_000, help="Reviews to post for each rate.")
    parser.add_argument("--seconds", type=float, default=30, help="How long to time reads for.")
    options = parser.parse_args()
    random.seed(0)
    rows = [row for name in STREAMS for row in read_rows(options.data / f"streams/{name}.jsonl.gz")]
    random.shuffle(rows)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        state = options.state or folder / "state"
        if not state.exists():
            history = write_rows(folder / "history.jsonl", islice(copies(rows), options.stored))
            aspectstream("run", history, "--state", state)
        fresh = copies(rows)
        by_run = rate_of_run(state, fresh, options.posted, folder)
        with serving(state) as address:
            client = Client(address)
            stored = sum(row["reviews"] for row in client.call("categories")[1])
            print(f"{stored:,} reviews are stored.")
            client.call("users/nobody/recommendations")  # Waits for the recommender's first fit.
            single = [client.call("tag", json.dumps(row).encode())[0] for row in rows[:2100]]
            report("tag, one review", single[100:])
            print(f"\nrun: {by_run:,.0f} reviews a second")
            for clients in (1, 4):
                rate = rate_of_posts(address, batches(fresh, options.posted), clients)
                print(f"posts of {BATCH:,}, {clients} at a time: {rate:,.0f} ({rate / by_run:.0%})")
            time_reads(address, rows, fresh, options.seconds)


if __name__ == "__main__":
    main()
