"""Both dashboards on a real cluster: Grafana's queries in Prometheus, and ours in a browser."""

import json
import math
import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from pathlib import Path

import httpx
import pytest
import yaml
from browsing import card, chromium, press, watched_page
from playwright.sync_api import expect
from rig import review, until
from servers import Server, free_port

from aspectstream.processors.feedback.learning import learn
from aspectstream.streams.kafka.topics import Topic

pytestmark = pytest.mark.cluster

DEPLOY = Path(__file__).parents[2] / "deploy"


def prometheus(folder, address, target):
    if not shutil.which("prometheus"):
        pytest.skip("prometheus is not installed")
    config = {
        "global": {"scrape_interval": "1s"},
        "rule_files": [str(DEPLOY / "prometheus" / "alerts.yml")],
        "scrape_configs": [{"job_name": "worker", "static_configs": [{"targets": [target]}]}],
    }
    (folder / "prometheus.yml").write_text(yaml.safe_dump(config))
    command = ["prometheus", f"--config.file={folder}/prometheus.yml"]
    command += [f"--storage.tsdb.path={folder}/data", f"--web.listen-address={address}"]
    return Server(command, folder / "prometheus.log", "Server is ready")


def test_every_query_has_an_answer(rig, make_lexicon, tmp_path):
    dashboard = json.loads((DEPLOY / "grafana" / "dashboards" / "aspectstream.json").read_text())
    queries = [target["expr"] for panel in dashboard["panels"] for target in panel["targets"]]
    alerting = set(
        re.findall(r"aspectstream_\w+", (DEPLOY / "prometheus" / "alerts.yml").read_text())
    )
    unanswered = {query.replace("$__rate_interval", "1m") for query in queries} | alerting
    address, ids = f"127.0.0.1:{free_port()}", count()

    def send_a_review():
        rig.produce([{"review_id": next(ids), "category": "amps", "text": "The sound is great."}])

    def is_answered(query):
        reply = httpx.get(f"http://{address}/api/v1/query", params={"query": query}, timeout=60)
        assert reply.status_code == 200, reply.text
        return any(
            math.isfinite(float(each["value"][1])) for each in reply.json()["data"]["result"]
        )

    def all_are_answered():
        send_a_review()
        unanswered.difference_update(list(filter(is_answered, unanswered)))
        return not unanswered

    rig.run("lexicon", "publish", make_lexicon("amps"))
    worker = rig.start()
    send_a_review()
    rig.produce(
        [{"review_id": 0, "start": 4, "end": 9, "polarity": "neutral"}], topic=Topic.FEEDBACK
    )
    rig.settle()
    learn(rig.database)
    with prometheus(tmp_path, address, worker.url.removeprefix("http://")):
        until(all_are_answered, unanswered)


def test_reviews_from_kafka_reach_the_feed_a_products_page_and_its_problems(
    rig, make_lexicon, downloaded_encoder
):
    def produce(reviews):
        with ThreadPoolExecutor(1) as thread:  # The browser's event loop runs in this one.
            thread.submit(rig.produce, reviews).result()

    def of_amp(review_id, text, month):
        written = {"created_at": f"2025-{month:02}-10", "product_name": "Tube Amp"}
        return review(review_id, text, category="amps", product_id="amp", **written)

    rig.run("lexicon", "publish", make_lexicon("amps"))
    rig.start()
    server = rig.start("serve").ready()
    rig.produce([of_amp(f"old-{at}", "The price is too high.", at + 1) for at in range(3)])
    rig.settle()
    with chromium() as browser, watched_page(browser) as page:
        page.goto(server.url)
        expect(page.locator(".connection")).to_have_text("Live")
        produce([of_amp(f"new-{at}", "The cable frayed badly.", 6) for at in range(10)])
        expect(page.locator(".feed [data-id^=new-]")).to_have_count(10)

        page.get_by_role("searchbox").fill("tube")
        page.locator(".matches a", has_text="Tube Amp").click()
        card(page, "Problems").locator(".opener", has_text="frayed").click()
        expect(page.get_by_role("dialog").locator(".review")).to_have_count(10)
        press(page, "Close")
        expect(page.locator(".readout")).to_contain_text("10 complaints")

        merge = {"edit": "merge", "aspect": "price", "into": "cable"}
        assert server.http.post("/v1/categories/amps/lexicon/edits", json=merge).is_success
        expect(page.locator(".updating")).to_be_visible()  # No retrainer is running yet.
        rig.start("retrainer")
        expect(page.get_by_role("button", name="Complaint of cable: 13")).to_be_visible()
        expect(page.locator(".updating")).to_be_hidden()
