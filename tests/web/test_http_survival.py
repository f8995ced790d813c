import os
import resource
import signal
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import count
from pathlib import Path

import httpx
import pytest
from ingesting import stored
from web_server import eventually, ok, served

from aspectstream.streams.runtime.state import connect
from aspectstream.streams.settings import Settings
from aspectstream.streams.web.options import Serving


def children_of(pid):
    """In the order in which they started. A server's are its writer and its agent."""
    listed = Path(f"/proc/{pid}/task").glob("*/children")
    children = [int(pid) for file in listed for pid in file.read_text().split()]
    return sorted(pid for pid in children if b"spawn_main" in command_line(pid))


def command_line(pid):
    """Empty once the process has ended."""
    with suppress(OSError):
        return Path(f"/proc/{pid}/cmdline").read_bytes()
    return b""


def test_every_acknowledged_review_outlives_kill_9(tmp_path):
    acknowledged = []

    def post_until_it_is_gone(sender):
        with server.client() as client, suppress(httpx.TransportError):
            for number in count():
                ids = [f"{sender}-{number}-{at}" for at in range(1 + 10 * sender)]
                batch = [{"review_id": each, "text": "The sound is great."} for each in ids]
                if client.post("/v1/reviews", json=batch).is_success:
                    acknowledged.extend(ids)

    def wait_for_more():
        before = len(acknowledged)
        eventually(lambda: len(acknowledged) > before + 100)

    with ThreadPoolExecutor(3) as pool, served("serve", "--state", tmp_path) as server:
        senders = [pool.submit(post_until_it_is_gone, sender) for sender in range(3)]
        wait_for_more()
        writer = children_of(server.process.pid)[0]
        os.kill(writer, signal.SIGKILL)
        eventually(lambda: len(set(children_of(server.process.pid)) - {writer}) == 2)
        wait_for_more()
        children = children_of(server.process.pid)
        server.process.kill()
        eventually(lambda: not any(map(command_line, children)))
    for sender in senders:
        sender.result()
    with connect(Settings(state=tmp_path)) as database:
        assert stored(database).keys() >= set(acknowledged)


def test_readiness_fails_while_the_disk_is_full_and_then_recovers(tmp_path):
    """A limit on the size of the writer's files stands in for the disk."""

    def post(name):
        batch = [{"review_id": f"{name}{at}", "rating": 5, "note": "x" * 4000} for at in range(150)]
        return client.post("/v1/reviews", json=batch)

    with served("serve", "--state", tmp_path) as server, server.client() as client:
        ok(post("kept"))
        assert client.get("/readyz").is_success
        writer = children_of(server.process.pid)[0]
        room = (tmp_path / "state.sqlite-wal").stat().st_size + 100_000
        usual = resource.prlimit(writer, resource.RLIMIT_FSIZE)
        resource.prlimit(writer, resource.RLIMIT_FSIZE, (room, usual[1]))
        assert post("refused").status_code == 503
        for _ in range(2):
            unready = client.get("/readyz")
            assert (unready.status_code, str(tmp_path) in unready.text) == (503, False)
        assert client.get("/healthz").is_success
        assert ok(client.get("/v1/categories"))[0]["reviews"] == 150
        resource.prlimit(writer, resource.RLIMIT_FSIZE, usual)
        assert client.get("/readyz").is_success
        assert ok(post("refused"))["accepted"] == 150


def test_a_review_can_be_deleted_when_there_is_no_room_for_another_category(tmp_path):
    rows = [{"review_id": at, "category": f"c{at}", "rating": 5} for at in range(1001)]
    with served("serve", "--state", tmp_path) as server, server.client() as client:
        receipt = ok(client.post("/v1/reviews", json=rows))
        assert (receipt["accepted"], receipt["review_ids"][-1]) == (1000, None)
        assert len(ok(client.get("/v1/categories"))) == 1000
        ok(client.delete("/v1/reviews/7"))
        assert client.get("/v1/reviews/7").status_code == 404
        assert ok(client.post("/v1/reviews", json=rows[-1]))["accepted"] == 1


@pytest.mark.skipif(os.cpu_count() < 2, reason="one core has no use for a pool")
def test_large_posts_outlive_a_tagging_process_and_none_outlives_the_server(tmp_path):
    def post(name):
        batch = [{"review_id": f"{name}{at}", "text": "The sound is great."} for at in range(300)]
        return client.post("/v1/reviews", json=batch).is_success

    with served("serve", "--state", tmp_path) as server, server.client() as client:
        assert post("a")
        writer = children_of(server.process.pid)[0]
        os.kill(children_of(writer)[0], signal.SIGKILL)
        eventually(lambda: post("b"))
        assert ok(client.get("/v1/categories"))[0]["reviews"] == 600
        assert ok(client.get("/v1/reviews/b299"))["mentions"][0]["polarity"] == "positive"
        taggers = children_of(writer)
        server.process.terminate()
        assert taggers and server.process.wait(60) == 0
        eventually(lambda: not any(map(command_line, taggers)))


def test_sigterm_ends_open_streams_and_the_server_cleanly(tmp_path):
    with served("serve", "--state", tmp_path) as server, server.client() as client:
        with client.stream("GET", "/v1/events") as stream:
            lines = stream.iter_lines()
            assert next(lines) == ": listening"
            server.process.terminate()
            assert list(lines) == [""]
        assert server.process.wait(60) == 0


@pytest.mark.cluster
def test_with_kafka_a_post_needs_no_worker_and_comes_back_as_an_event(
    cluster_settings, postgres_url
):
    given = cluster_settings
    flags = ["--kafka", given.kafka, "--redis", given.redis, "--prefix", given.prefix]
    flags += ["--partitions", "2", "--database", postgres_url]
    review = {"review_id": "r1", "product_id": "p1", "text": "The sound is great."}
    with served("serve", *flags) as server, server.client() as client:
        assert client.get("/readyz").is_success
        with client.stream("GET", "/v1/events") as stream:
            ok(client.post("/v1/reviews", json=review))
            assert ok(client.get("/v1/products/p1/aspects"))["reviews"] == 1
            assert '"r1"' in next(line for line in stream.iter_lines() if line.startswith("data:"))
        assert ok(client.get("/v1/activity"))["backlog"] == 0


def test_connections_send_small_replies_at_once():
    with Serving(port=0).listen() as listener, socket.create_connection(listener.getsockname()):
        accepted, _ = listener.accept()
        with accepted:
            assert accepted.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)
