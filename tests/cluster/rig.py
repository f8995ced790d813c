"""A cluster under test: real workers, the real commands, and a plain producer."""

import asyncio
import json
import signal
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import httpx
from aiokafka import AIOKafkaProducer
from prometheus_client.parser import text_string_to_metric_families
from servers import free_port

from aspectstream.processors.queries.shelves import shelves
from aspectstream.streams.cli import app
from aspectstream.streams.cluster.backend import Cluster
from aspectstream.streams.cluster.topics import Topic

PROGRAM = Path(sys.executable).with_name("aspectstream")
EXPORTS = ("reviews", "aspects", "weekly", "profiles")
PATIENCE = 240
SECRET = "opensesame42"


def until(condition, what):
    deadline = time.monotonic() + PATIENCE
    while not (found := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.05)
    return found


def write_lines(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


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


class Role:
    """A worker or a retrainer, in a process of its own."""

    def __init__(self, words, log):
        self.url = f"http://127.0.0.1:{free_port()}"
        self.log, self.ended = log, False
        command = [PROGRAM, *map(str, words), "--metrics-port", self.url.rpartition(":")[2]]
        with log.open("wb") as file:
            self.process = subprocess.Popen(command, stdout=file, stderr=file, cwd=log.parent)

    def status(self, path):
        assert self.process.poll() is None, self.log.read_text()
        try:
            return httpx.get(self.url + path, timeout=60).status_code
        except httpx.ConnectError:
            return None

    def ready(self):
        until(lambda: self.status("/readyz") == 200, "a role to be ready")
        return self

    def metric(self, name, **labels):
        page = httpx.get(f"{self.url}/metrics", timeout=60).text
        samples = (s for family in text_string_to_metric_families(page) for s in family.samples)
        return sum(
            sample.value
            for sample in samples
            if sample.name == f"aspectstream_{name}" and labels.items() <= sample.labels.items()
        )

    def kill(self):
        self.ended = True
        self.process.kill()
        self.process.wait()

    def stop(self):
        self.ended = True
        self.process.send_signal(signal.SIGTERM)
        assert self.process.wait(PATIENCE) == 0, self.log.read_text()
        assert "Traceback" not in self.log.read_text(), self.log.read_text()


class Rig(Site):
    def __init__(self, folder, settings):
        flags = ["--kafka", settings.kafka, "--redis", settings.redis, "--prefix", settings.prefix]
        super().__init__(folder, [*flags, "--partitions", str(settings.partitions)])
        self.settings = replace(settings, state=folder / "state")
        self.cluster = Cluster(settings)
        self.cluster.check()
        self.store, self.broker = self.cluster.store, self.cluster.broker
        self.roles = []

    def start(self, role="worker", *flags):
        log = self.folder / f"{role}-{len(self.roles)}.log"
        self.roles.append(Role([role, *self.flags, *flags], log))
        return self.roles[-1]

    def produce(self, values, keys=None, topic=Topic.REVIEWS, partition=None):
        """As any other client would. A value is a dict, raw bytes, or None for a tombstone."""

        async def produce():
            async with AIOKafkaProducer(
                bootstrap_servers=self.settings.kafka, acks="all"
            ) as client:
                deliveries = []
                for value, key in zip(values, keys or [None] * len(values), strict=True):
                    raw = json.dumps(value).encode() if isinstance(value, dict) else value
                    raw_key = key.encode() if isinstance(key, str) else key
                    name = self.broker.name(topic)
                    deliveries.append(await client.send(name, raw, raw_key, partition))
                await asyncio.gather(*deliveries)

        asyncio.run(produce())

    def records(self, topic):
        return [record for batch in self.broker.read(topic) for record in batch]

    def latest(self, topic):
        """What compaction will leave of a topic."""
        last = {(record.partition, record.key): record.value for record in self.records(topic)}
        return {key.decode(): value for (_, key), value in last.items() if value is not None}

    def stored(self):
        return sum(shelves(self.store).values())

    def lag(self, topic):
        return sum(self.broker.lags(topic).values())

    def settle(self):
        """Wait until the workers have nothing left to do."""

        def idle():
            for role in self.roles:
                assert role.ended or role.process.poll() is None, role.log.read_text()
            topics = (Topic.REVIEWS, Topic.FEEDBACK, Topic.TAGGED)
            busy = any(map(self.lag, topics)) or self.store.notes_waiting()
            return not (busy or self.lag(Topic.TAGGED))

        until(idle, "the workers to catch up")

    def close(self):
        for role in self.roles:
            role.kill()
        self.cluster.close()
