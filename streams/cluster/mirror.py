"""The store's documents as records on compacted topics, and back again."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Mapping
from urllib.parse import quote, unquote

from aiokafka import ConsumerRecord

from ...models.errors import UserError
from ...processors.store.interface import FORMAT, SEPARATOR, Collection, StoreError
from .broker import Broker, Outgoing, header
from .store import ClusterStore
from .topics import Topic

Address = tuple[Collection, str]
PART_BYTES = 4 << 20
_FORMAT = "aspectstream-format"
_OURS = [(_FORMAT, b"%d" % FORMAT)]
_PARTS = "aspectstream-parts"
_PART_MARK = "#"
"""Quoting keeps it out of every other key."""
_OWN_TOPICS = {Collection.LEXICONS: Topic.LEXICONS, Collection.ALERTS: Topic.ALERTS}
_COLLECTIONS = {topic: collection for collection, topic in _OWN_TOPICS.items()}
MIRRORS = (*_COLLECTIONS, Topic.STATE)


def send_documents(
    broker: Broker, store: ClusterStore, documents: Mapping[Address, bytes | None]
) -> None:
    by_topic: dict[Topic, dict[str, bytes | None]] = defaultdict(dict)
    for (collection, key), value in documents.items():
        path = "/".join(quote(part, safe="") for part in key.split(SEPARATOR))
        if topic := _OWN_TOPICS.get(collection):
            by_topic[topic][path] = value
        else:
            by_topic[Topic.STATE][f"{collection}/{path}"] = value
    for topic, values in by_topic.items():
        _send(broker, store, topic, values)


def _send(
    broker: Broker, store: ClusterStore, topic: Topic, values: dict[str, bytes | None]
) -> None:
    """A large value goes in parts named by its digest, then a record that lists them. The earlier
    value's parts are removed last, so wherever this stops the topic holds one whole value.
    """
    earlier = store.parts([f"{topic}/{key}" for key in values])
    records, unused = [], []
    before: dict[str, list[str]] = {}
    after: dict[str, list[str]] = {}
    for key, value in values.items():
        parts = _split(key, value or b"")
        records += [Outgoing(name, part, key, _OURS) for name, part in parts.items()]
        listed = [(_PARTS, " ".join(parts).encode())] if parts else []
        records.append(Outgoing(key, b"" if parts else value, headers=_OURS + listed))
        old = [name for name in earlier.get(f"{topic}/{key}", []) if name not in parts]
        unused += [Outgoing(name, None, key, _OURS) for name in old]
        if parts or old:
            before[f"{topic}/{key}"], after[f"{topic}/{key}"] = [*old, *parts], list(parts)
    store.keep_parts(before)
    broker.send(topic, records)
    broker.send(topic, unused)
    store.keep_parts(after)


def _split(key: str, value: bytes) -> dict[str, bytes]:
    if len(value) <= PART_BYTES:
        return {}
    stem = f"{key}{_PART_MARK}{hashlib.sha256(value).hexdigest()[:16]}"
    starts = range(0, len(value), PART_BYTES)
    return {f"{stem}.{n}": value[at : at + PART_BYTES] for n, at in enumerate(starts)}


def read_documents(
    broker: Broker, store: ClusterStore, topic: Topic
) -> Iterator[tuple[Address, bytes]]:
    """Each document's last value. The store learns which parts the topic holds."""
    last: dict[str, ConsumerRecord] = {}
    for records in broker.read(topic):
        for record in filter(_is_ours, records):
            if record.value is None:
                last.pop(record.key.decode(), None)
            else:
                last[record.key.decode()] = record
    parts: dict[str, list[str]] = defaultdict(list)
    for key, record in last.items():
        whole, mark, _ = key.partition(_PART_MARK)
        if mark:
            parts[f"{topic}/{whole}"].append(key)
        elif listed := header(record, _PARTS):
            names = listed.decode().split()
            if not last.keys() >= set(names):
                raise StoreError(f"A part of {key} is missing from {broker.name(topic)}.")
            yield _address(topic, key), b"".join(last[name].value for name in names)
        else:
            yield _address(topic, key), record.value
    store.keep_parts(parts)


def _is_ours(record: ConsumerRecord) -> bool:
    """What another client writes to these topics was never in the store, and stays out of it."""
    written_in = header(record, _FORMAT)
    if written_in and int(written_in) > FORMAT:
        raise UserError(
            f"{record.topic} was written by a newer aspectstream (format {int(written_in)}; "
            f"this release reads up to {FORMAT}). Upgrade, and rebuild again."
        )
    return bool(written_in)


def _address(topic: Topic, key: str) -> Address:
    path = [unquote(part) for part in key.split("/")]
    collection = _COLLECTIONS.get(topic) or Collection(path.pop(0))
    return collection, SEPARATOR.join(path)
