"""Ask for a topic's id, which tells it from an earlier topic of the same name.

That takes version 10 of the metadata request, from Kafka 2.8. aiokafka stops at version 5.
"""

from aiokafka.protocol.api import Request, RequestStruct, Response
from aiokafka.protocol.types import (
    Boolean,
    CompactArray,
    CompactString,
    Int16,
    Int32,
    Int64,
    Schema,
    TaggedFields,
)

_METADATA, _VERSION = 3, 10
_TEXT, _TAGS = CompactString("utf-8"), ("tags", TaggedFields)
_UUID = ("id", Schema(("high", Int64), ("low", Int64)))
_NO_ID = (0, 0)


class _Response(Response):  # type: ignore[misc]
    """A metadata response, which is parsed only as far as the first topic's id."""

    API_KEY, API_VERSION = _METADATA, _VERSION
    _BROKER = (("node", Int32), ("host", _TEXT), ("port", Int32), ("rack", _TEXT), _TAGS)
    SCHEMA = Schema(
        ("throttle_time_ms", Int32),
        ("brokers", CompactArray(*_BROKER)),
        ("cluster_id", _TEXT),
        ("controller_id", Int32),
        ("topics", CompactArray(("error_code", Int16), ("name", _TEXT), _UUID)),
    )

    def topic_id(self) -> str | None:
        [(_, _, halves)] = self.topics
        return None if halves == _NO_ID else "".join(f"{half % 2**64:016x}" for half in halves)


class _Request(RequestStruct):  # type: ignore[misc]
    API_KEY, API_VERSION = _METADATA, _VERSION
    FLEXIBLE_VERSION = True
    RESPONSE_TYPE = _Response
    SCHEMA = Schema(
        ("topics", CompactArray(_UUID, ("name", _TEXT), _TAGS)),
        ("allow_auto_topic_creation", Boolean),
        ("include_cluster_authorized_operations", Boolean),
        ("include_topic_authorized_operations", Boolean),
        _TAGS,
    )


class TopicIdRequest(Request[_Request]):  # type: ignore[misc]
    """A request for one topic's id. Sending it to an older broker raises `NotImplementedError`."""

    API_KEY = _METADATA

    def __init__(self, topic: str) -> None:
        self._topic = topic

    def build(self, request_struct_class: type[_Request]) -> _Request:
        return request_struct_class([(_NO_ID, self._topic, {})], False, False, False, {})
