"""Read request bodies within their limits, and split them into records."""

import json
from collections.abc import AsyncIterator
from itertools import islice
from typing import NamedTuple, TypeVar

import msgspec
from fastapi import Request
from msgspec import Struct

from ...processors.decoding import BadRecord, parse_object
from ...processors.decoding.limits import MAX_RECORD_BYTES, TOO_DEEP
from .errors import TooLargeError

T = TypeVar("T")
MEGABYTE = 1024 * 1024
MAX_BATCH_BYTES = 16 * MEGABYTE
MAX_UPLOAD_BYTES = 512 * MEGABYTE
MAX_RECORDS = 20_000


class Refused(Struct):
    """A posted record that was not accepted, with the reason."""

    position: int
    """This is its line, or its place in the array, counted from 1."""
    reason: str
    review_id: str | None = None


class Posted(NamedTuple):
    """One record of a request's body, not yet decoded."""

    position: int
    json: bytes


def declared_size(request: Request, limit: int) -> int:
    """Return the most bytes that the body can hold, and refuse it if that is over the limit."""
    size = int(request.headers.get("content-length", limit))
    _check_size(size, limit)
    return size


async def chunks(request: Request, limit: int) -> AsyncIterator[bytes]:
    """Yield the body as it arrives, and refuse it once it passes the limit."""
    declared_size(request, limit)
    size = 0
    async for chunk in request.stream():
        size += len(chunk)
        _check_size(size, limit)
        yield chunk


async def read_body(request: Request, limit: int = MAX_RECORD_BYTES) -> bytes:
    """Read the whole body, up to a limit, without any byte-order mark."""
    body = b"".join([chunk async for chunk in chunks(request, limit)])
    return body.removeprefix(b"\xef\xbb\xbf")


def decoded(body: bytes, kind: type[T]) -> T:
    """Decode a JSON body as `kind`. An empty body counts as an empty object."""
    try:
        return msgspec.json.decode(body or b"{}", type=kind)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise BadRecord(f"The body cannot be used: {error}.") from None


def is_one_object(body: bytes) -> bool:
    """Tell whether the body is a single JSON object."""
    try:
        parse_object(body)
    except BadRecord:
        return False
    return True


def records_in(body: bytes) -> list[Posted]:
    r"""Split a body into records, whether it is one object, an array or JSON Lines.

    >>> records_in(b'{"rating": 5}\n\n{"rating": 1}')
    [Posted(position=1, json=b'{"rating": 5}'), Posted(position=3, json=b'{"rating": 1}')]
    """
    if body.lstrip().startswith(b"["):
        parts = _elements(body)
    else:
        parts = [body] if is_one_object(body) else body.split(b"\n")
    numbered = (Posted(at, part) for at, part in enumerate(parts, 1) if part.strip())
    records = list(islice(numbered, MAX_RECORDS + 1))
    if len(records) > MAX_RECORDS:
        raise TooLargeError(f"A request may hold {MAX_RECORDS:,} records. Split it.")
    if not records:
        raise BadRecord("The body holds no records. Send a JSON object, an array or JSON Lines.")
    return records


def _elements(array: bytes) -> list[bytes]:
    most = MAX_RECORDS + 1
    try:
        try:
            return list(map(bytes, msgspec.json.decode(array, type=list[msgspec.Raw])[:most]))
        except msgspec.DecodeError:
            # One element's NaN or lone surrogate must not cost the others their place.
            return [json.dumps(each).encode() for each in json.loads(array, strict=False)[:most]]
    except RecursionError:
        raise BadRecord(f"The array cannot be read: {TOO_DEEP}.") from None
    except ValueError as error:
        raise BadRecord(f"The array is not JSON ({error}), so none of it was used.") from None


def _check_size(size: int, limit: int) -> None:
    if size > limit:
        raise TooLargeError(f"The body is over this route's {limit // MEGABYTE} MB. Split it.")
