import os
import signal
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import count
from pathlib import Path

import httpx
import pytest
from web_server import COMMAND, eventually, ok, served

from aspectstream.processors.queries.reviews import all_reviews
from aspectstream.streams.settings import Settings
from aspectstream.streams.state.backend import connect
from aspectstream.streams.web.options import Serving


def helpers_of(pid):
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
        writer = helpers_of(server.process.pid)[0]
        os.kill(writer, signal.SIGKILL)
        eventually(lambda: any("restarting it" in line for line in server.said))
        wait_for_more()
        helpers = helpers_of(server.process.pid)
        server.process.kill()
        eventually(lambda: not any(map(command_line, helpers)))
    for sender in senders:
        sender.result()
    with connect(Settings(state=tmp_path)) as backend:
        assert {review.review_id for review in all_reviews(backend.store)} >= set(acknowledged)


@pytest.mark.skipif(os.cpu_count() < 2, reason="one core has no use for helpers")
def test_large_posts_outlive_a_tagging_process_and_none_outlives_the_server(tmp_path):
    def post(name):
        batch = [{"review_id": f"{name}{at}", "text": "The sound is great."} for at in range(300)]
        return client.post("/v1/reviews", json=batch).is_success

    with served("serve", "--state", tmp_path) as server, server.client() as client:
        assert post("a")
        writer = helpers_of(server.process.pid)[0]
        os.kill(helpers_of(writer)[0], signal.SIGKILL)
        eventually(lambda: post("b"))
        assert ok(client.get("/v1/categories"))[0]["reviews"] == 600
        assert ok(client.get("/v1/reviews/b299"))["mentions"][0]["polarity"] == "positive"
        taggers = helpers_of(writer)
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
def test_on_a_cluster_a_post_reaches_a_worker_and_comes_back_as_an_event(cluster_settings):
    given = cluster_settings
    flags = ["--kafka", given.kafka, "--redis", given.redis, "--prefix", given.prefix]
    flags += ["--partitions", "2"]
    review = {"review_id": "r1", "product_id": "p1", "text": "The sound is great."}
    with served("serve", *flags) as server, server.client() as client:
        assert client.get("/readyz").is_success
        with client.stream("GET", "/v1/events") as stream:
            ok(client.post("/v1/reviews", json=review))
            eventually(lambda: ok(client.get("/v1/activity"))["backlog"] == 1)
            worker = subprocess.Popen([COMMAND, "worker", *flags])
            try:
                eventually(lambda: client.get("/v1/reviews/r1").is_success)
            finally:
                worker.terminate()
                worker.wait(60)
            assert '"r1"' in next(line for line in stream.iter_lines() if line.startswith("data:"))
        assert ok(client.get("/v1/products/p1/aspects"))["reviews"] == 1


def test_connections_send_small_replies_at_once():
    with Serving(port=0).listen() as listener, socket.create_connection(listener.getsockname()):
        accepted, _ = listener.accept()
        with accepted:
            assert accepted.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)
