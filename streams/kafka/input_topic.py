"""Encode and decode the records of the input topic.

Any client may write reviews to it in its own shape, with or without a key.
"""

from collections.abc import Sequence

import msgspec
from msgspec.structs import replace

from ...processors.dead_letters import DeadLetter
from ...processors.decoding import BadRecord, parse_object, review_from
from ...processors.ingest.admit import Revision, Submission
from ..files.options import RecordOptions
from ..records.reader import RecordReader
from ..settings import Settings
from .broker import Outgoing
from .schema_registry import SchemaRegistry

ORIGIN_HEADER = "aspectstream-origin"
_HISTORY, _CONFIRMED_HISTORY = "history", "history, ids confirmed"


def history_records(submissions: Sequence[Submission]) -> list[Outgoing]:
    """Encode a file's rows as records, each with the revision that orders its versions.

    The revision's time is written in milliseconds.
    """
    records = []
    for each in submissions:
        assert each.revision
        received_at, position = each.revision
        fields = msgspec.to_builtins(each.review) | {"revision": [received_at / 1000, position]}
        origin = _CONFIRMED_HISTORY if each.ids_confirmed else _HISTORY
        headers = [(ORIGIN_HEADER, origin.encode())]
        records.append(Outgoing(each.review.review_id, msgspec.json.encode(fields), headers))
    return records


class InputDecoder:
    """A decoder from the input topic's records to submissions for the ingest step.

    Each record is decoded alone, so a replayed record gives the same version of its review.
    """

    def __init__(self, settings: Settings, options: RecordOptions) -> None:
        self._registry = SchemaRegistry(settings)
        self._reader = RecordReader(options)
        self.user_column = self._reader.user_column

    def as_json(self, record: DeadLetter) -> DeadLetter:
        """Convert a record in Confluent's framing to plain JSON, and leave any other as it is.

        If it then becomes a dead letter, a person can read and correct it.
        """
        value = self._registry.unframed(record.original)
        is_needed = record.is_tombstone or value is not record.original
        key = record.key and self._registry.unframed_key(record.key, is_needed=is_needed)
        if value is record.original and key is record.key:
            return record
        return replace(record, original=value, key=key)

    def submission_in(self, record: DeadLetter) -> Submission:
        """Decode a JSON record into a review and its revision, or raise `BadRecord`."""
        if record.is_tombstone and not record.key:
            raise BadRecord("the record has no value, and no key to say which review to delete")
        if record.origin in (_HISTORY, _CONFIRMED_HISTORY):
            # `send` has mapped its columns already.
            fields = parse_object(record.original)
            if place := fields.pop("revision", None):
                revision = Revision(round(place[-2] * 1000), int(place[-1]))
                review = review_from(fields, record.review_id)
                confirmed = record.origin == _CONFIRMED_HISTORY
                return Submission(review, revision, from_file=True, ids_confirmed=confirmed)
        review = self._reader.read(None if record.is_tombstone else record.original, record.key)
        if not review.review_id:
            # With the time, a topic that is made again does not reuse ids.
            partition = record.source.rpartition("/")[2]
            review.review_id = f"{partition}-{record.position}-{record.time}"
        sent_at = min(record.time * 1000, record.received_at) if record.time > 0 else None
        return Submission(review, Revision(record.received_at, record.position), sent_at=sent_at)
