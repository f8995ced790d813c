"""Measure one worker's CPU time, latency and memory, on real Kafka, PostgreSQL and Redis."""

import asyncio
import json
import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from itertools import count, islice
from pathlib import Path
from statistics import quantiles
from urllib.request import urlopen

import redis
from aiokafka import AIOKafkaConsumer, AIOKafkaProducer
from common import COMMAND, Row, arguments, aspectstream, read_rows, server_cpu_seconds, write_rows

sys.path.append(str(Path(__file__).parents[1] / "deploy"))
from loopback.servers import HOST, Kafka, Postgres, Redis, free_port

WARM_UP, WAVE, LATENCY_SECONDS = 2000, 20_000, 15


class Bench:
    def __init__(self, kafka: str, prefix: str, metrics_port: int, rows: list[Row]) -> None:
        self.kafka, self.prefix, self.port = kafka, prefix, metrics_port
        self.sent = self.postgres_pid = 0
        self._events = self._endless(rows)

    @staticmethod
    def _endless(rows: list[Row]) -> Iterator[tuple[str, bytes]]:
        """Yield the stream again and again, under new ids."""
        for lap in count():
            for row in rows:
                review_id = f"{row['review_id']}-{lap}"
                yield review_id, json.dumps(row | {"review_id": review_id}).encode()

    def metric(self, name: str) -> float:
        with urlopen(f"http://{HOST}:{self.port}/metrics") as page:
            found = (line for line in page.read().decode().splitlines() if line.startswith(name))
            return sum(float(line.rpartition(" ")[2]) for line in found)

    def wait(self) -> None:
        """Wait until every review is stored, and Kafka and Redis have been told of it."""
        while self.metric("aspectstream_stored_reviews") < self.sent or self.metric(
            "aspectstream_outbox_commits"
        ):
            time.sleep(0.5)

    async def flood(self, reviews: int) -> None:
        async with AIOKafkaProducer(bootstrap_servers=self.kafka, linger_ms=20) as producer:
            for _, event in islice(self._events, reviews):
                await producer.send(f"{self.prefix}reviews", event)
        self.sent += reviews
        self.wait()

    async def latencies(self, rate: float) -> list[float]:
        """Return the seconds from when each review was due to be sent until its tagged event."""
        total = int(rate * LATENCY_SECONDS)
        due: dict[str, float] = {}
        waits: list[float] = []
        tagged = AIOKafkaConsumer(f"{self.prefix}reviews.tagged", bootstrap_servers=self.kafka)

        async def listen() -> None:
            while len(waits) < total:
                for records in (await tagged.getmany(timeout_ms=100)).values():
                    now = time.perf_counter()
                    waits.extend(now - due[json.loads(each.value)["review_id"]] for each in records)

        async with tagged, AIOKafkaProducer(bootstrap_servers=self.kafka, linger_ms=5) as producer:
            await tagged.seek_to_end()
            listening, start = asyncio.create_task(listen()), time.perf_counter()
            for number, (review_id, event) in enumerate(islice(self._events, total)):
                due[review_id] = start + number / rate
                await asyncio.sleep(due[review_id] - time.perf_counter())
                await producer.send(f"{self.prefix}reviews", event)
            await listening
        self.sent += total
        self.wait()
        return waits


def start(stack: ExitStack, rows: list[Row], kafka: str | None) -> tuple[Bench, redis.Redis]:
    folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
    lexicon = folder / "lexicon.json"
    aspectstream("lexicon", "build", write_rows(folder / "some.jsonl", rows[:3000]), "-o", lexicon)
    url = stack.enter_context(Redis(folder / "redis")).url
    postgres = stack.enter_context(Postgres(folder / "postgres"))
    kafka = kafka or stack.enter_context(Kafka(folder / "kafka")).address
    bench = Bench(kafka, f"bench-{uuid.uuid4().hex[:8]}.", free_port(), rows)
    bench.postgres_pid = postgres.process.pid
    cluster = ["--kafka", kafka, "--redis", url, "--database", postgres.url]
    cluster += ["--prefix", bench.prefix]
    aspectstream("lexicon", "publish", lexicon, *cluster)
    command = [COMMAND, "worker", *cluster, "--metrics-port", str(bench.port)]
    worker = stack.enter_context(subprocess.Popen(command))
    stack.callback(worker.terminate)
    while worker.poll() is None:
        with suppress(OSError), urlopen(f"http://{HOST}:{bench.port}/readyz"):
            return bench, stack.enter_context(redis.Redis.from_url(url))
        time.sleep(0.2)
    sys.exit("The worker did not start.")


def measure_speed(bench: Bench, store: redis.Redis, reviews: int) -> None:
    def readings() -> tuple[float, ...]:
        info = store.info()
        redis_cpu = info["used_cpu_user"] + info["used_cpu_sys"]
        spent = bench.metric("process_cpu_seconds"), server_cpu_seconds(bench.postgres_pid)
        return *spent, redis_cpu, time.time()

    before = readings()
    asyncio.run(bench.flood(reviews))
    cpu, postgres_cpu, redis_cpu, wall = (
        (b - a) / reviews for a, b in zip(before, readings(), strict=True)
    )
    print(f"worker: {cpu * 1000:.2f} ms of CPU a review; {1 / wall:,.0f} reviews/s")
    print(f"PostgreSQL: {postgres_cpu * 1000:.2f} ms, and Redis {redis_cpu * 1000:.2f} ms")
    print(f"Redis holds {store.info()['used_memory'] / 1e6:.1f} MB")
    rate = 0.5 / max(cpu, wall)
    spent = bench.metric("process_cpu_seconds")
    waits = asyncio.run(bench.latencies(rate))
    spent = (bench.metric("process_cpu_seconds") - spent) / len(waits)
    centiles = quantiles(waits, n=100)
    print(
        f"at half that, {rate:,.0f} reviews/s: p50 {centiles[49] * 1000:.0f} ms, "
        f"p99 {centiles[98] * 1000:.0f} ms from produce to tagged event; "
        f"{spent * 1000:.2f} ms of CPU a review"
    )


def measure_memory(bench: Bench, store: redis.Redis, reviews: int) -> None:
    print("reviews, the worker's resident MB, its CPU seconds, Redis's MB")
    while bench.sent < reviews:
        asyncio.run(bench.flood(min(WAVE, reviews - bench.sent)))
        resident, cpu = map(bench.metric, ("process_resident_memory", "process_cpu_seconds"))
        used = store.info()["used_memory"]
        print(f"{bench.sent:,} {resident / 2**20:.0f} {cpu:.0f} {used / 2**20:,.0f}", flush=True)


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--stream", default="womens-clothing")
    parser.add_argument("--memory", type=int, metavar="REVIEWS", help="watch memory instead")
    parser.add_argument("--kafka", help="a broker that is running already")
    given = parser.parse_args()
    rows = list(read_rows(given.data / "streams" / f"{given.stream}.jsonl.gz"))
    with ExitStack() as stack:
        bench, store = start(stack, rows, given.kafka)
        asyncio.run(bench.flood(WARM_UP))
        if given.memory:
            measure_memory(bench, store, given.memory)
        else:
            measure_speed(bench, store, WAVE)


if __name__ == "__main__":
    main()
