import gzip
import json
from contextlib import closing
from itertools import islice
from typing import NamedTuple

import pytest
from rig import Rig, Site, write_lines
from servers import Kafka, Redis, fresh_prefix, running

from aspectstream.streams.settings import Settings

STREAM_SIZE = 2400
TERMS = {
    "sound": ["sound", "tone", "noise", "sound quality"],
    "price": ["price", "value", "money"],
    "build": ["quality", "construction", "plastic", "design"],
    "strings": ["strings", "string"],
    "cable": ["cable", "cord", "connector"],
    "battery": ["battery", "battery life", "charge"],
}


class Stream(NamedTuple):
    rows: list[dict]
    file: object
    lexicon: object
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


@pytest.fixture
def make_lexicon(tmp_path):
    return lambda category, *terms: lexicon_file(tmp_path, category, *terms)


@pytest.fixture(scope="session")
def stream(shared_data, tmp_path_factory):
    """Real reviews, which have every field."""
    embedded = Site(tmp_path_factory.mktemp("embedded"))
    with gzip.open(shared_data / "streams" / "musical-instruments.jsonl.gz") as lines:
        rows = list(map(json.loads, islice(lines, STREAM_SIZE)))
    file = write_lines(embedded.folder / "stream.jsonl", rows)
    lexicon = lexicon_file(embedded.folder, rows[0]["category"])
    embedded.run("lexicon", "publish", lexicon)
    embedded.run("run", file)
    exports = embedded.exports()
    assert len(exports["reviews"]) == STREAM_SIZE and all(exports.values())
    return Stream(rows, file, lexicon, exports)


@pytest.fixture
def rig(cluster_settings, tmp_path):
    with closing(Rig(tmp_path / "cluster", cluster_settings)) as rig:
        yield rig


@pytest.fixture
def own_redis(tmp_path):
    """For a test to stop, or to flush."""
    with running(Redis, tmp_path / "redis") as redis:
        yield redis


@pytest.fixture
def rig_on_own_redis(kafka_hosts, own_redis, tmp_path):
    settings = Settings(kafka=kafka_hosts, redis=own_redis.url, prefix=fresh_prefix(), partitions=3)
    with closing(Rig(tmp_path / "cluster", settings)) as rig:
        yield rig


@pytest.fixture
def own_kafka(tmp_path):
    with running(Kafka, tmp_path / "kafka") as kafka:
        yield kafka
