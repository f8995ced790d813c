"""A real Prometheus, scraping a real worker, answers every query in the Grafana dashboard."""

import json
import math
import re
import shutil
from itertools import count
from pathlib import Path

import httpx
import pytest
import yaml
from rig import until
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
