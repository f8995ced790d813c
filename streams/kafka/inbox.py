"""The input topic. Any client may write plain JSON to it, with or without a key."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

import msgspec

from ...processors.dead_letters import DeadLetter
from ...processors.decoding import BadRecord, parse_object, review_from
from ...processors.decoding.values import identifier
from ...processors.ingest.admit import Revision, Submission
from ..files.columns import flattened
from ..files.names import field_of
from .broker import Outgoing

ORIGIN_HEADER = "aspectstream-origin"
_HISTORY, _CONFIRMED_HISTORY = "history", "history, ids confirmed"
_SHARED_FIELDS = ("product_id", "product_name", "user_id", "category", "region", "language")
"""Many reviews have the same value in each of these, so none of them is a review's id."""
_BINARY = re.compile(r"[\x00-\x1f\ufffd]")


def history_records(submissions: Sequence[Submission]) -> list[Outgoing]:
    """A file's rows, each with its place among its review's versions, in milliseconds."""
    records = []
    for each in submissions:
        assert each.revision
        received_at, position = each.revision
        fields = msgspec.to_builtins(each.review) | {"revision": [received_at / 1000, position]}
        origin = _CONFIRMED_HISTORY if each.ids_confirmed else _HISTORY
        headers = [(ORIGIN_HEADER, origin.encode())]
        records.append(Outgoing(each.review.review_id, msgspec.json.encode(fields), headers))
    return records


def submission_in(record: DeadLetter, *, is_tombstone: bool = False) -> Submission:
    """It depends only on the record, so a dead letter that is replayed is the same version."""
    if is_tombstone and not record.key:
        raise BadRecord("the record has no value, and no key to say which review to delete")
    fields: dict[str, Any] = {"deleted": True} if is_tombstone else parse_object(record.original)
    place = fields.pop("revision", None) if record.origin else None
    has_id = fields.get("review_id") is not None and identifier_or_none(fields["review_id"])
    review = review_from(fields, "" if has_id else _fallback_id(record, fields))
    if record.origin in (_HISTORY, _CONFIRMED_HISTORY) and place:
        revision = Revision(round(place[-2] * 1000), int(place[-1]))
        return Submission(review, revision, True, record.origin == _CONFIRMED_HISTORY)
    sent_at = min(record.time * 1000, record.received_at) if record.time > 0 else None
    return Submission(review, Revision(record.received_at, record.position), sent_at=sent_at)


def identifier_or_none(value: object) -> str | None:
    with suppress(BadRecord):
        return identifier(value)
    return None


def _fallback_id(record: DeadLetter, fields: Mapping[str, Any]) -> str:
    """The key, unless other reviews share it; else a field called `id`; else the position."""
    shared = {
        identifier_or_none(value)
        for name, value in flattened(fields).items()
        if field_of(name) in _SHARED_FIELDS or field_of(name.rpartition(".")[2]) in _SHARED_FIELDS
    } - {None}
    if record.key and shared.isdisjoint(_readings(record.key)):
        text = record.key.decode(errors="replace")
        return record.key.hex() if _BINARY.search(text) else text
    if own := identifier_or_none(fields.get("id")):
        return own
    # With the time, a topic that is made again does not reuse ids.
    return f"{record.source.rpartition('/')[2]}-{record.position}-{record.time}"


def _readings(key: bytes) -> Iterator[str | None]:
    """What a key may say: as text, as Kafka's serialisers write a number, or as JSON."""
    yield key.decode(errors="replace").strip()
    if len(key) in (4, 8):
        yield str(int.from_bytes(key, signed=True))
    with suppress(msgspec.DecodeError, UnicodeError, RecursionError):
        parsed = msgspec.json.decode(key)
        values = list(parsed.values()) if isinstance(parsed, dict) else [parsed]
        if len(values) == 1:
            yield identifier_or_none(values[0])
