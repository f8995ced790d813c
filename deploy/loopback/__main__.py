"""Run Kafka, PostgreSQL, Redis, workers, the retrainer and the API on loopback, until Ctrl-C."""

import argparse
import signal
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

from filelock import FileLock, Timeout

from .servers import HOST, Kafka, Postgres, Redis, UnavailableError, free_port

_PROGRAM = Path(sys.executable).with_name("aspectstream")
_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
"""SIGHUP comes when the terminal is closed, and does not reach the servers."""


def main() -> None:
    """Start the cluster, and keep it running until Ctrl-C or until one of its roles ends."""
    parser = argparse.ArgumentParser("make cluster ARGS=…", description=__doc__)
    parser.add_argument(
        "--folder", type=Path, default=Path(".cache/cluster"), help="where the data is kept"
    )
    parser.add_argument("--workers", type=int, default=1, help="how many workers to start")
    parser.add_argument("--kafka-port", type=int, default=9092)
    parser.add_argument("--postgres-port", type=int, default=5490)
    parser.add_argument("--redis-port", type=int, default=6390)
    parser.add_argument("--port", type=int, default=8000, help="the API's port")
    given = parser.parse_args()
    for each in _STOP_SIGNALS:
        signal.signal(each, _begin_to_stop)
    try:
        with ExitStack() as stack:
            roles = _start(stack, given)
            while all(role.poll() is None for role in roles):
                time.sleep(0.5)
            sys.exit("One of the roles has ended, so the rest are being stopped.")
    except KeyboardInterrupt:
        _say("The cluster has stopped.")
    except Timeout:
        sys.exit(f"A cluster is already running in {given.folder}.")
    except (UnavailableError, RuntimeError) as error:
        sys.exit(str(error))


def _begin_to_stop(*_: object) -> None:
    """Begin to stop, and ignore later signals, which would leave servers running."""
    for each in _STOP_SIGNALS:
        signal.signal(each, lambda *_: None)
    raise KeyboardInterrupt


def _start(stack: ExitStack, given: argparse.Namespace) -> list[subprocess.Popen[bytes]]:
    folder = given.folder.resolve()
    folder.mkdir(parents=True, exist_ok=True)
    stack.enter_context(FileLock(folder / "lock", timeout=0))
    for flag in ("kafka_port", "postgres_port", "redis_port", "port"):
        try:
            free_port(getattr(given, flag))
        except OSError:
            sys.exit(
                f"Port {getattr(given, flag)} is in use. "
                f"Choose another: make cluster ARGS='--{flag.replace('_', '-')} N'"
            )
    _say(f"Starting the servers in {folder}. The first time, Maven fetches Kafka.")
    redis = stack.enter_context(Redis(folder / "redis", given.redis_port))
    postgres = stack.enter_context(Postgres(folder / "postgres", given.postgres_port))
    kafka = stack.enter_context(Kafka(folder / "kafka", given.kafka_port))
    cluster = ["--kafka", kafka.address, "--database", postgres.url, "--redis", redis.url]
    cluster += ["--state", str(folder / "state")]
    roles: list[subprocess.Popen[bytes]] = []
    stack.callback(_stop, roles)
    for role in [*["worker"] * given.workers, "retrainer", "serve"]:
        port = given.port if role == "serve" else free_port()
        listen = "--port" if role == "serve" else "--metrics-port"
        command = [str(_PROGRAM), role, *cluster, listen, str(port)]
        roles.append(subprocess.Popen(command, start_new_session=True))
        _say(f"{role:>9}: http://{HOST}:{port}/{'' if role == 'serve' else 'metrics'}")
    _say(
        f"In another shell:\n"
        f"  export ASPECTSTREAM_KAFKA={kafka.address} ASPECTSTREAM_REDIS={redis.url}\n"
        f"  export ASPECTSTREAM_DATABASE={postgres.url}\n"
        f"  {_PROGRAM} send streams/demo/reviews.jsonl\n"
        "Its reviews have aspects half a minute later, once the retrainer has learnt them."
    )
    return roles


def _stop(roles: list[subprocess.Popen[bytes]]) -> None:
    for role in roles:
        role.terminate()
    for role in roles:
        role.wait()


def _say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


main()
