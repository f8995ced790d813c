"""The installed command as a server on loopback, and a shop for it to serve."""

import os
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from threading import Thread
from urllib.parse import quote

import httpx

TOKEN, READ_TOKEN = "full-0123456789abcdef", "read-0123456789abcdef"
TOKENS = {"ASPECTSTREAM_TOKEN": TOKEN, "ASPECTSTREAM_READ_TOKEN": READ_TOKEN}
COMMAND = Path(sys.executable).with_name("aspectstream")
TIMEOUT = 90
PRODUCT = "tavrin-pulse-anc"


class Served:
    def __init__(self, process):
        self.process, self.said = process, []
        for line in process.stderr:
            self.said.append(line)
            if "http://" in line:
                break
        assert "http://" in "".join(self.said), self.said
        self.url = "http://" + self.said[-1].split("//")[1].split()[0]
        Thread(target=lambda: self.said.extend(process.stderr), daemon=True).start()

    def client(self, token=None):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        return httpx.Client(base_url=self.url, headers=headers, timeout=TIMEOUT, trust_env=False)


@contextmanager
def served(*words, cwd=None, stdout=None, **variables):
    process = subprocess.Popen(
        [COMMAND, *map(str, words), "--port", "0"],
        stdin=subprocess.DEVNULL,
        stdout=stdout,
        stderr=subprocess.PIPE,
        encoding="utf-8",
        cwd=cwd,
        env=os.environ | variables,
    )
    try:
        server = Served(process)
        yield server
    finally:
        process.terminate()
        process.wait(TIMEOUT)
    _, found, rest = "".join(server.said).partition("Traceback")
    assert not found, rest[:20_000]


def eventually(check):
    end = time.monotonic() + TIMEOUT
    while not (result := check()):
        assert time.monotonic() < end, "It never came true."
        time.sleep(0.1)
    return result


def ok(reply):
    assert reply.status_code == 200, reply.text
    return reply.json()


def encoded(name):
    return quote(name, safe="")


def lexicon_for(category):
    """Written here, so that no test waits for learning or downloads an encoder."""
    terms = {
        "battery": ["battery", "battery life", "charge"],
        "sound": ["sound", "bass", "audio"],
        "price": ["price", "value"],
        "comfort": ["comfort", "ear pad", "fit"],
        "taste": ["taste", "coffee"],
    }
    aspects = [{"name": name, "terms": own} for name, own in terms.items()]
    aspects[1]["sub_aspects"] = [{"name": "bass", "terms": ["bass"]}]
    return {"category": category, "aspects": aspects}


def new_category(api, category):
    ok(api.put(f"/v1/categories/{encoded(category)}/lexicon", json=lexicon_for(category)))
    return category


def metric(client, name):
    lines = client.get("/metrics").text.splitlines()
    return sum(float(line.split()[1]) for line in lines if line.startswith(f"aspectstream_{name} "))


def all_pages(client, path, **query):
    """The reviews of every page, none of which may be empty if another follows."""
    reviews, cursor = [], ""
    while cursor is not None:
        page = ok(client.get(path, params=query | {"cursor": cursor}))
        assert page["reviews"] or not page["next"]
        reviews, cursor = reviews + page["reviews"], page["next"]
    return reviews


def post_in_two_categories(api, product):
    """Three reviews as a speaker and two as a tablet. The id a1 is sound or apps, by category."""
    texts = {
        "speakers": ["The sound is great.", "The sound is superb.", "The price is great."],
        "tablets": ["The apps are awful.", "The apps are terrible and the sound is awful."],
    }
    for kind, names in (("speakers", ["sound", "price"]), ("tablets", ["apps", "sound"])):
        category = f"{product}-{kind}"
        lexicon = {"category": category, "aspects": [{"name": name} for name in names]}
        ok(api.put(f"/v1/categories/{category}/lexicon", json=lexicon))
        about = {"product_id": product, "category": category, "rating": 4.5}
        ok(api.post("/v1/reviews", json=[about | {"text": text} for text in texts[kind]]))
