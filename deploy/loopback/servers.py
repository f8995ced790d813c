"""Start and stop Kafka, PostgreSQL and Redis. Each keeps its data in a folder, across restarts."""

import hashlib
import os
import pwd
import shutil
import signal
import socket
import subprocess
import time
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

from filelock import FileLock
from platformdirs import user_cache_path

HOST = "127.0.0.1"
_POM = Path(__file__).with_name("pom.xml")
_START_SECONDS = 240
_CREATE_DATABASE = "CREATE DATABASE aspectstream\n"
_SMALL_JVM = ("-Xmx512m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData")


class UnavailableError(Exception):
    """A program that a server needs is missing, or Kafka could not be fetched."""


def free_port(wanted: int = 0) -> int:
    """Return a free loopback port. If `wanted` is given and is in use, raise `OSError`."""
    with socket.create_server((HOST, wanted)) as listener:
        return int(listener.getsockname()[1])


class Server:
    """A child process, which is ready once its log says so."""

    def __init__(self, command: Sequence[str], log: Path, ready: str) -> None:
        self._command, self._log, self._ready = command, log, ready

    def start(self, **process_options: Any) -> None:
        """Start the process, and wait until its log says that it is ready."""
        with self._log.open("wb") as log:
            # In a session of its own, Ctrl-C does not stop it before those that need it.
            self.process = subprocess.Popen(
                self._command,
                stdout=log,
                stderr=subprocess.STDOUT,
                start_new_session=True,
                **process_options,
            )
        deadline = time.monotonic() + _START_SECONDS
        try:
            while self._ready not in (said := self._log.read_text(errors="replace")):
                if self.process.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError(f"{self._log} tells why it did not start:\n{said[-2000:]}")
                time.sleep(0.05)
        except BaseException:
            self.kill()
            raise

    def stop(self) -> None:
        """Ask the process to stop, and wait until it has."""
        self.process.terminate()
        self.process.wait()

    def kill(self) -> None:
        """End the process at once, as a crash would."""
        self.process.kill()
        self.process.wait()

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()


class Redis(Server):
    """A Redis server at `url`, which keeps its data in an append-only file."""

    def __init__(self, folder: Path, port: int = 0, options: Sequence[str] = ()) -> None:
        self.port = port or free_port()
        self.url = f"redis://{HOST}:{self.port}/0"
        folder.mkdir(parents=True, exist_ok=True)
        command = [_program("redis-server"), "--bind", HOST, "--port", str(self.port)]
        command += ["--dir", str(folder), "--save", "", "--appendonly", "yes"]
        command += ["--maxmemory-policy", "noeviction", *options]
        super().__init__(command, folder / "redis.log", "Ready to accept connections")


class Postgres(Server):
    """A PostgreSQL server at `url`. It asks for no password, and listens on loopback only."""

    def __init__(self, folder: Path, port: int = 0, options: Sequence[str] = ()) -> None:
        self.port = port or free_port()
        self.url = f"postgresql://aspectstream@{HOST}:{self.port}/aspectstream"
        # Debian keeps them off the path.
        debian = Path("/usr/lib/postgresql").glob("*/bin/initdb")
        newest = max(debian, key=lambda path: float(path.parts[-3]), default=None)
        initdb = newest or Path(_program("initdb")).resolve()
        postgres = str(initdb.with_name("postgres"))
        self._data = folder.absolute() / "data"
        self._data.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not (self._data / "PG_VERSION").exists():
            with _postgres_process(self._data) as process:
                layout = ["--encoding=UTF8", "--no-locale", "--no-sync"]
                _call([str(initdb), "-U", "aspectstream", "-A", "trust", *layout], **process)
                _call([postgres, "--single", "postgres"], input=_CREATE_DATABASE, **process)
        command = [postgres, "-h", HOST, "-p", str(self.port), "-k", "", *options]
        super().__init__(command, folder / "postgres.log", "ready to accept connections")

    def start(self, **process_options: Any) -> None:
        with _postgres_process(self._data) as process:
            super().start(**process, **process_options)

    def stop(self) -> None:
        # On SIGTERM it would wait for every client to leave.
        self.process.send_signal(signal.SIGINT)
        self.process.wait()

    def kill(self) -> None:
        # Unlike SIGKILL, this ends its child processes too. The next start recovers from a crash.
        self.process.send_signal(signal.SIGQUIT)
        self.process.wait()


@contextmanager
def _postgres_process(data: Path) -> Iterator[dict[str, Any]]:
    """Provide the `subprocess` options with which PostgreSQL's programs run on a data folder."""
    if os.geteuid():
        yield {"env": os.environ | {"PGDATA": str(data)}}
        return
    # It refuses to run as root. Another user may be barred from the folder's parents, but can
    # reach the folder itself through an open descriptor.
    user = pwd.getpwnam("nobody")
    os.chown(data, user.pw_uid, user.pw_gid)
    descriptor = os.open(data, os.O_RDONLY)
    try:
        yield {
            "env": os.environ | {"PGDATA": f"/proc/self/fd/{descriptor}"},
            "pass_fds": [descriptor],
            "cwd": "/",
            "user": user.pw_uid,
            "group": user.pw_gid,
            "extra_groups": [],
        }
    finally:
        os.close(descriptor)


class Kafka(Server):
    """One node that is both broker and controller. `properties` add to its own, or replace them."""

    def __init__(
        self,
        folder: Path,
        port: int = 0,
        properties: Mapping[str, object] | None = None,
        format_options: Sequence[str] = (),
    ) -> None:
        self.address = f"{HOST}:{port or free_port()}"
        controller = f"{HOST}:{free_port()}"
        config = {
            "process.roles": "broker,controller",
            "node.id": 1,
            "controller.quorum.voters": f"1@{controller}",
            "controller.listener.names": "CONTROLLER",
            "log.dirs": folder / "data",
            "offsets.topic.replication.factor": 1,
            "offsets.topic.num.partitions": 1,
            "transaction.state.log.replication.factor": 1,
            "transaction.state.log.min.isr": 1,
            "transaction.state.log.num.partitions": 1,
            "group.initial.rebalance.delay.ms": 0,
            "broker.heartbeat.interval.ms": 500,
            "log.cleaner.dedupe.buffer.size": 32 << 20,
            **(properties or {}),
        }
        self.voters = str(config["controller.quorum.voters"])
        own = f"PLAINTEXT://{self.address}"
        if "controller" in str(config["process.roles"]):
            own += f",CONTROLLER://{controller}"
        config["listeners"] = f"{own},{config.get('listeners', '')}".rstrip(",")
        folder.mkdir(parents=True, exist_ok=True)
        file = folder / "server.properties"
        file.write_text("".join(f"{name}={value}\n" for name, value in config.items()))
        java = [_program("java"), *_SMALL_JVM, "-cp", f"{_kafka_jars()}/*"]
        if not (folder / "data" / "meta.properties").exists():
            formatting = ["format", "--config", str(file), "--cluster-id", "aspectstream-loopbackA"]
            _call([*java, "kafka.tools.StorageTool", *formatting, *format_options])
        command = [*java, "kafka.Kafka", str(file)]
        super().__init__(command, folder / "kafka.log", "Kafka Server started")


class KafkaCluster:
    """A cluster of three brokers, in which `brokers[n]` has the id n + 1.

    The first is also the only controller.

    So either of the others may be stopped or frozen, and the cluster carries on without it.
    """

    def __init__(self, folder: Path, properties: Mapping[str, object] | None = None) -> None:
        shared = {"offsets.topic.replication.factor": 3, **(properties or {})}
        first = Kafka(folder / "1", properties=shared)
        shared |= {"process.roles": "broker", "controller.quorum.voters": first.voters}
        with ThreadPoolExecutor() as pool:
            others = pool.map(
                lambda node: Kafka(folder / str(node), properties=shared | {"node.id": node}),
                (2, 3),
            )
        self.brokers = [first, *others]
        self.address = ",".join(broker.address for broker in self.brokers)

    def __enter__(self) -> Self:
        try:
            with ThreadPoolExecutor() as pool:
                list(pool.map(Kafka.start, self.brokers))
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        # Killed, because a frozen broker would ignore a request to stop.
        for broker in self.brokers:
            if hasattr(broker, "process"):
                broker.kill()


def _kafka_jars() -> Path:
    """Return the folder of Kafka's jars, which Maven fetches once into the user's cache."""
    name = f"kafka-{hashlib.sha256(_POM.read_bytes()).hexdigest()[:12]}"
    jars = user_cache_path("aspectstream", ensure_exists=True) / name
    with FileLock(jars.with_suffix(".lock")):
        if not jars.exists():
            partial = jars.with_suffix(".partial")
            goal = ["dependency:copy-dependencies", f"-DoutputDirectory={partial}"]
            _call([_program("mvn"), "-q", "-B", "-f", str(_POM), *goal], UnavailableError)
            partial.rename(jars)
    return jars


def _call(command: Sequence[str], failure: type[Exception] = RuntimeError, **options: Any) -> None:
    done = subprocess.run(command, capture_output=True, text=True, **options)
    if done.returncode:
        raise failure(f"{command[0]} failed:\n{(done.stdout + done.stderr)[-2000:]}")


def _program(name: str) -> str:
    if found := shutil.which(name):
        return found
    raise UnavailableError(
        f"{name} is not installed. "
        "On Debian: apt install default-jre-headless maven postgresql redis-server"
    )
