"""Unwrap a row from Kafka Connect's envelope, Debezium's change event or a CloudEvent."""

import re
from base64 import b64decode
from contextlib import suppress
from decimal import Decimal
from typing import Any, NamedTuple

from ...processors.decoding import BadRecord, parse_object
from ...processors.decoding.limits import TOO_DEEP, abbreviated
from ...processors.decoding.values import flag, is_blank

_MOST_ENVELOPES = 4
_MARKS = frozenset(["payload", "op", "after", "before", "specversion", "__deleted", "__op"])
_DECIMAL = "org.apache.kafka.connect.data.Decimal"
_LONGEST_DECIMAL = 60
_DELETION = re.compile(
    r"(?:\b|_)(?:delete|remove)d?(?:[._-]v\d+)?$|(?:Delet|Remov)ed$", re.IGNORECASE
)
UNAVAILABLE = "__debezium_unavailable_value"
"""Debezium writes this for a long text that an update of a PostgreSQL row left alone."""


class Contents(NamedTuple):
    """The row inside a record's envelopes, and whether they mark it as deleted."""

    row: dict[str, Any]
    deleted: bool = False
    subject: str | None = None
    """This is what a CloudEvent is about. It serves as a key."""


def unwrap(fields: dict[str, Any]) -> Contents:
    """Return the row inside any envelopes. A plain record is its own row.

    >>> unwrap({"schema": None, "payload": {"op": "d", "before": {"id": 7}, "after": None}})
    Contents(row={'id': 7}, deleted=True, subject=None)
    """
    deleted, subject = False, None
    for _ in range(_MOST_ENVELOPES + 1):
        if _MARKS.isdisjoint(fields):
            return Contents(fields, deleted, subject)
        if fields.keys() == {"schema", "payload"}:
            deleted |= fields["payload"] is None
            fields = _object(payload_of(fields), "payload")
        elif "specversion" in fields and "type" in fields:
            deleted |= bool(_DELETION.search(str(fields["type"])[-100:]))
            subject = fields["subject"] if isinstance(fields.get("subject"), str) else None
            fields = _data_of(fields)
        elif _is_change_event(fields):
            row, is_gone = _changed_row(fields)
            return Contents(row, deleted or is_gone, subject)
        else:
            return Contents(own_fields(fields), deleted or _is_marked_deleted(fields), subject)
    raise BadRecord(TOO_DEEP)


def payload_of(envelope: dict[str, Any]) -> Any:
    """Return the payload of Kafka Connect's envelope, with its decimals decoded."""
    try:
        return _with_decimals(envelope["payload"], envelope["schema"])
    except RecursionError:
        raise BadRecord(TOO_DEEP) from None


def own_fields(row: dict[str, Any]) -> dict[str, Any]:
    """Return a row without the fields that Debezium adds, such as `__op` and `__source_ts_ms`."""
    return {name: value for name, value in row.items() if not name.startswith("__")}


def with_variable_scale_decimals(row: dict[str, Any]) -> dict[str, Any]:
    """Decode the decimals of no fixed scale, which Debezium writes as {scale, value} objects."""
    numbers = {}
    for name, value in row.items():
        if type(value) is dict and value.keys() == {"scale", "value"}:
            # A rating such as {"scale": 10, "value": "8"} is no Base64, and stays as it is.
            with suppress(BadRecord):
                numbers[name] = decimal(value["value"], value["scale"])
    return row | numbers if numbers else row


def decimal(unscaled: object, scale: object) -> str:
    """Decode a decimal that Kafka Connect has written as bytes in Base64.

    >>> decimal("LQ==", 1)
    '4.5'
    """
    try:
        if not isinstance(unscaled, str) or len(unscaled) > _LONGEST_DECIMAL:
            raise ValueError
        if abs(places := int(str(scale))) > _LONGEST_DECIMAL:
            raise ValueError
        number = int.from_bytes(b64decode(unscaled, validate=True), signed=True)
    except ValueError:
        raise BadRecord(
            f"{abbreviated(unscaled)} is not a decimal as Kafka Connect writes it"
        ) from None
    return format(Decimal(f"{number}e{-places}"), "f")


def _with_decimals(value: Any, schema: Any) -> Any:
    if not isinstance(schema, dict):
        return value
    if isinstance(value, str) and schema.get("name") == _DECIMAL:
        parameters = schema.get("parameters")
        return decimal(value, parameters.get("scale") if isinstance(parameters, dict) else 0)
    if isinstance(value, dict) and isinstance(parts := schema.get("fields"), list):
        for part in parts:
            name = part.get("field") if isinstance(part, dict) else None
            if isinstance(name, str) and name in value and (part.get("name") or "fields" in part):
                value[name] = _with_decimals(value[name], part)
    return value


def _data_of(event: dict[str, Any]) -> dict[str, Any]:
    data = event.get("data")
    if isinstance(encoded := event.get("data_base64"), str):
        try:
            data = b64decode(encoded).decode()
        except ValueError:
            raise BadRecord("the CloudEvent's data_base64 is not JSON in Base64") from None
    fields = _object(data, "CloudEvent's data")
    # Debezium's own CloudEvents keep the operation outside their data.
    if "iodebeziumop" in event:
        if fields.keys() == {"schema", "payload"}:
            fields = _object(payload_of(fields), "payload")
        return {"after": None, **fields, "op": event["iodebeziumop"]}
    return fields


def _is_change_event(fields: dict[str, Any]) -> bool:
    has_image = "after" in fields or "before" in fields
    return isinstance(fields.get("op"), str) and (
        has_image or ("source" in fields and "ts_ms" in fields)
    )


def _changed_row(event: dict[str, Any]) -> tuple[dict[str, Any], bool]:
    """Return the row after a change, or before it if it is a deletion, and whether it is one."""
    operation, before = event["op"], _object(event.get("before"), "change event's before")
    if operation == "d":
        return before, True
    if operation == "t":
        raise BadRecord("the table was truncated, but no review is deleted without its id")
    if operation not in ("c", "r", "u") or event.get("after") is None:
        raise BadRecord(f"the change event, of the kind {abbreviated(operation)}, holds no row")
    after = _object(event["after"], "change event's after")
    kept = {name: before.get(name) or UNAVAILABLE for name in after if after[name] == UNAVAILABLE}
    return after | kept, False


def _is_marked_deleted(row: dict[str, Any]) -> bool:
    try:
        return flag(row.get("__deleted")) or row.get("__op") == "d"
    except BadRecord as error:
        raise BadRecord(f"__deleted {error}") from None


def _object(value: object, what: str) -> dict[str, Any]:
    """Return a value as an object, parsing it if it is JSON in a string.

    MongoDB's connector, and Connect's schema for a string, write objects in that way.
    """
    if isinstance(value, dict):
        return value
    if isinstance(value, str) and value.lstrip().startswith("{"):
        return parse_object(value.encode(errors="replace"))
    if is_blank(value):
        return {}
    raise BadRecord(f"the {what} should be a JSON object")
