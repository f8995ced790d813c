import json
import shutil
import subprocess
import sys
from contextlib import ExitStack, closing
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import NamedTuple

import pytest
from rig import SECRET, Rig, Site, write_lines
from servers import Kafka, Redis, free_port, running

COPIES = 6
TERMS = {
    "sound": ["sound", "bass", "noise", "sound quality"],
    "price": ["price", "value", "money"],
    "build": ["quality", "hinge", "plastic", "design"],
    "comfort": ["fit", "comfort", "ear pads", "headband"],
    "cable": ["cable", "cord", "connector"],
    "battery": ["battery", "battery life", "charge"],
}


class Certificate(NamedTuple):
    authority: Path
    with_key: Path


class Stream(NamedTuple):
    rows: list[dict]
    file: Path
    lexicon: Path
    exports: dict
    """What the embedded `run` makes of them."""


def lexicon_file(folder, category, terms=TERMS):
    aspects = [
        {"id": f"a{number}", "name": name, "terms": words}
        for number, (name, words) in enumerate(terms.items(), 1)
    ]
    path = folder / f"lexicon-{len(list(folder.glob('lexicon-*')))}.json"
    lexicon = {"format": 1, "category": category, "language": "en", "version": 1}
    path.write_text(json.dumps(lexicon | {"aspects": aspects}))
    return path


@pytest.fixture(scope="session", autouse=True)
def cached_bytecode(tmp_path_factory):
    """Where Python may not write bytecode, compiling is most of the start of every role."""
    with pytest.MonkeyPatch.context() as patch:
        if sys.dont_write_bytecode:
            patch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
            patch.setenv("PYTHONPYCACHEPREFIX", str(tmp_path_factory.mktemp("bytecode")))
        yield


@pytest.fixture
def make_lexicon(tmp_path):
    return lambda category, *terms: lexicon_file(tmp_path, category, *terms)


@pytest.fixture(scope="session")
def headphones(demo_reviews):
    rows = map(json.loads, demo_reviews.read_text("utf-8").splitlines())
    return [row for row in rows if row["category"] == "headphones"]


@pytest.fixture(scope="session")
def stream(headphones, tmp_path_factory):
    """The demo's reviews of headphones, repeated under new ids of reviews and users."""
    embedded = Site(tmp_path_factory.mktemp("embedded"))
    rows = [
        row | {name: f"{row[name]}-{copy}" for name in ("review_id", "user_id")}
        for copy in range(COPIES)
        for row in headphones
    ]
    file = write_lines(embedded.folder / "stream.jsonl", rows)
    lexicon = lexicon_file(embedded.folder, "headphones")
    embedded.run("lexicon", "publish", lexicon)
    embedded.run("run", file)
    exports = embedded.exports()
    assert len(exports["reviews"]) == len(rows) and all(exports.values())
    return Stream(rows, file, lexicon, exports)


@pytest.fixture
def make_rig(cluster_settings, tmp_path):
    """Makes rigs, each with a folder of its own, and with these changes to the test's settings."""
    numbers = count()

    def make(**changes):
        rig = Rig(tmp_path / f"cluster-{next(numbers)}", replace(cluster_settings, **changes))
        return stack.enter_context(closing(rig))

    with ExitStack() as stack:
        yield make


@pytest.fixture
def rig(make_rig):
    return make_rig()


@pytest.fixture
def own_redis(tmp_path):
    """For a test to stop, or to flush."""
    with running(Redis, tmp_path / "redis") as redis:
        yield redis


@pytest.fixture(scope="session")
def certificate(tmp_path_factory):
    """Self-signed, with its key. It is the authority, the servers' and the client's, all in one."""
    if not shutil.which("openssl"):
        pytest.skip("openssl is not installed")
    folder = tmp_path_factory.mktemp("tls")
    request = "req -x509 -newkey rsa:2048 -nodes -days 2 -keyout key.pem -out authority.pem"
    subject = "-subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    words = f"openssl {request} {subject}".split()
    subprocess.run(words, cwd=folder, check=True, capture_output=True)
    both = (folder / "key.pem").read_text() + (folder / "authority.pem").read_text()
    (folder / "both.pem").write_text(both)
    return Certificate(folder / "authority.pem", folder / "both.pem")


@pytest.fixture(scope="session")
def own_kafka(tmp_path_factory, certificate):
    """For a test to restart. Its `guarded` address needs TLS, a certificate and a password."""
    guarded = f"127.0.0.1:{free_port()}"
    listener = "listener.name.sasl_ssl"
    login = "org.apache.kafka.common.security"
    properties = {
        "listeners": f"SASL_SSL://{guarded}",
        "listener.security.protocol.map": (
            "PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,SASL_SSL:SASL_SSL"
        ),
        "ssl.keystore.type": "PEM",
        "ssl.keystore.location": certificate.with_key,
        "ssl.truststore.type": "PEM",
        "ssl.truststore.location": certificate.authority,
        f"{listener}.ssl.client.auth": "required",
        "sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-512",
        f"{listener}.plain.sasl.jaas.config": (
            f'{login}.plain.PlainLoginModule required user_shop="{SECRET}";'
        ),
        f"{listener}.scram-sha-512.sasl.jaas.config": f"{login}.scram.ScramLoginModule required;",
    }
    scram = ["--add-scram", f"SCRAM-SHA-512=[name=shop,password={SECRET}]"]
    folder = tmp_path_factory.mktemp("own-kafka")
    with running(Kafka, folder, properties=properties, format_options=scram) as kafka:
        kafka.guarded = guarded
        yield kafka
