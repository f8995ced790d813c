"""A cluster under test: real workers, the real commands, and a plain producer."""

import asyncio
import json
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import httpx
import msgspec
import redis
from aiokafka import AIOKafkaProducer
from prometheus_client.parser import text_string_to_metric_families
from servers import free_port

from aspectstream.processors import corpora, dead_letters, outbox
from aspectstream.processors.database.engine import Database
from aspectstream.processors.queries.counts import product_counts
from aspectstream.processors.queries.selection import Selection
from aspectstream.streams.cli import app
from aspectstream.streams.kafka.broker import Broker
from aspectstream.streams.kafka.topics import INPUTS, Topic
from aspectstream.streams.runtime.state import SQLITE_FILE

PROGRAM = Path(sys.executable).with_name("aspectstream")
EXPORTS = ("reviews", "aspects", "weekly", "profiles")
WAIT_SECONDS = 120
SECRET = "opensesame42"
_FLAGS = ("database", "kafka", "redis", "prefix", "topic", "group", "partitions")
_FLAGS += ("kafka_user", "kafka_password")


def until(condition, what):
    deadline = time.monotonic() + WAIT_SECONDS
    while not (found := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.05)
    return found


def write_lines(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def review(review_id, text="The sound is wonderful.", **fields):
    return {"review_id": review_id, "category": "amps", "text": text, **fields}


def slices(rows, count):
    size = -(-len(rows) // count)
    return [rows[at : at + size] for at in range(0, len(rows), size)]


@contextmanager
def frozen(server):
    server.process.send_signal(signal.SIGSTOP)
    try:
        yield
    finally:
        server.process.send_signal(signal.SIGCONT)


def unlabelled(reviews):
    """By id. A review that a new lexicon leaves as it was is not published again."""
    return {each["review_id"]: each | {"lexicon": None} for each in reviews}


def unweighted(profiles):
    """By user. A profile's weights are those of the moment when it was last written."""
    return {
        each["user_id"]: each
        | {"priorities": {(p["category"], p["aspect"]): p["mentions"] for p in each["priorities"]}}
        for each in profiles
    }


def flags_of(settings):
    given = ((name.replace("_", "-"), getattr(settings, name)) for name in _FLAGS)
    return [word for name, value in given if value for word in (f"--{name}", str(value))]


class Site:
    """Runs commands in this process, on the state that `flags` name."""

    def __init__(self, folder, flags=()):
        folder.mkdir(exist_ok=True)
        self.folder = folder
        self.flags = ["--state", str(folder / "state"), *flags]

    def run(self, *words):
        app([*map(str, words), *self.flags], standalone_mode=False)

    def export(self, name):
        file = self.folder / f"{name}.export.jsonl"
        self.run("export", name, "-o", file)
        return [json.loads(line) for line in file.read_bytes().splitlines()]

    def exports(self):
        return {name: self.export(name) for name in EXPORTS}

    def reviews(self):
        return {row["review_id"]: row for row in self.export("reviews")}


class Role:
    """A worker, a retrainer or a server, in a process of its own."""

    def __init__(self, words, log):
        port = free_port()
        self.url = f"http://127.0.0.1:{port}"
        self.log, self.ended = log, False
        listen = "--port" if words[0] == "serve" else "--metrics-port"
        command = [PROGRAM, *map(str, words), listen, str(port)]
        with log.open("wb") as file:
            self.process = subprocess.Popen(command, stdout=file, stderr=file, cwd=log.parent)
        self.http = httpx.Client(base_url=self.url, timeout=WAIT_SECONDS)

    def status(self, path):
        assert self.process.poll() is None, self.log.read_text()
        try:
            return self.http.get(path).status_code
        except httpx.TransportError:
            return None

    def ready(self):
        until(lambda: self.status("/readyz") == 200, "a role to be ready")
        return self

    def metric(self, name, **labels):
        page = self.http.get("/metrics").text
        samples = (s for family in text_string_to_metric_families(page) for s in family.samples)
        return sum(
            sample.value
            for sample in samples
            if sample.name == f"aspectstream_{name}" and labels.items() <= sample.labels.items()
        )

    def refusal(self):
        """Wait for it to end with a message for the user, and return the message."""
        self.ended = True
        status, said = self.process.wait(WAIT_SECONDS), self.log.read_text()
        assert status == 2 and "Traceback" not in said, said
        return said.splitlines()[-1]

    def kill(self):
        self.ended = True
        self.process.kill()
        self.process.wait()
        self.http.close()

    def stop(self):
        self.ended = True
        self.process.send_signal(signal.SIGTERM)
        assert self.process.wait(WAIT_SECONDS) == 0, self.log.read_text()
        assert "Traceback" not in self.log.read_text(), self.log.read_text()


class Rig(Site):
    """It creates nothing: the database and the topics come from the commands that a test runs."""

    def __init__(self, folder, settings):
        super().__init__(folder, flags_of(settings))
        self.settings = replace(settings, state=folder / "state")
        self.database = Database(settings.database or self.settings.state / SQLITE_FILE)
        self.broker = Broker(settings) if settings.kafka else None
        self.redis = redis.Redis.from_url(settings.redis) if settings.redis else None
        self.roles = []

    def start(self, role="worker", *flags):
        log = self.folder / f"{role}-{len(self.roles)}.log"
        self.roles.append(Role([role, *self.flags, *flags], log))
        return self.roles[-1]

    def produce(self, values, keys=None, topic=Topic.REVIEWS, partition=None, times=None):
        """As any other client would. A value is a dict, raw bytes, or None for a tombstone."""

        async def produce():
            async with AIOKafkaProducer(
                bootstrap_servers=self.settings.kafka, acks="all"
            ) as client:
                deliveries, blank = [], [None] * len(values)
                for value, key, at in zip(values, keys or blank, times or blank, strict=True):
                    raw = json.dumps(value).encode() if isinstance(value, dict) else value
                    raw_key = key.encode() if isinstance(key, str) else key
                    name = self.broker.name(topic)
                    deliveries.append(await client.send(name, raw, raw_key, partition, at))
                await asyncio.gather(*deliveries)

        if topic in INPUTS:
            self.broker.create([topic])
        asyncio.run(produce())

    def records(self, topic):
        return [record for batch in self.broker.read(topic) for record in batch]

    def latest(self, topic):
        """What compaction will leave of a topic."""
        last = {(record.partition, record.key): record.value for record in self.records(topic)}
        return {key.decode(): value for (_, key), value in last.items() if value is not None}

    def served(self, kind):
        """What Redis holds of one kind, by the rest of each key."""
        root = f"aspectstream:{self.settings.prefix}:{kind}:"
        keys = sorted(self.redis.scan_iter(f"{root}*", 1000))
        held = zip(keys, self.redis.mget(keys) if keys else [], strict=True)
        return {key.decode().removeprefix(root): json.loads(it) for key, it in held if it}

    def query(self, function, *arguments):
        with self.database.read() as db:
            return function(db, *arguments)

    def stored(self):
        return sum(self.query(corpora.sizes).values())

    def letters(self):
        return self.query(lambda db: list(dead_letters.all_letters(db)))

    def lag(self, topic=Topic.REVIEWS):
        return sum(self.broker.lags(topic).values())

    def settle(self):
        """Wait until the roles have stored every record, and sent all that follows from them."""

        def idle():
            for role in self.roles:
                assert role.ended or role.process.poll() is None, role.log.read_text()
            queued = self.broker and any(map(self.lag, INPUTS))
            return not queued and not self.query(outbox.waiting)

        until(idle, "the workers to catch up")

    def check_outputs(self):
        """The topics and Redis hold what the database does, and nothing else."""
        stored, profiles = self.reviews(), unweighted(self.export("profiles"))
        if self.broker:
            tagged = map(json.loads, self.latest(Topic.TAGGED).values())
            current = (each for each in tagged if not each.get("deleted"))
            assert unlabelled(current) == unlabelled(stored.values())
            assert unweighted(map(json.loads, self.latest(Topic.PROFILES).values())) == profiles
        if self.redis:
            assert unweighted(self.served("profile").values()) == profiles
            ids = list({row.get("product_id") for row in stored.values()} - {None})
            counts = self.query(lambda db: product_counts(Selection.of(db).holding(ids)))
            assert self.served("product") == msgspec.to_builtins(counts)

    def close(self):
        for role in self.roles:
            role.kill()
            print(f"--- {role.log.name}\n{role.log.read_text()}")  # Shown if the test failed.
        for client in filter(None, (self.database, self.broker, self.redis)):
            client.close()
