"""Decode records in Confluent's framing: a zero byte, a schema's id, and then the data."""

import io
import json
import ssl
import time
from base64 import b64encode
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache, partial
from typing import Any
from urllib.parse import quote

import httpx
import msgspec

from ...models.errors import UnavailableError, UserError
from ...processors.decoding import BadRecord
from ...processors.decoding.limits import MAX_RECORD_BYTES, TOO_LONG
from ..records.envelopes import decimal
from ..settings import Settings, is_loopback

Decoder = Callable[[bytes], bytes]
"""A decoder converts the bytes that follow the frame to JSON."""
_FRAME = 5
_LONG_INTEGER = 8
_SCHEMAS_KEPT, _MOST_REFERENCES = 1000, 100
_TIMEOUT_SECONDS, _UNKNOWN_SECONDS = 5, 10
_NOT_FOUND = (40401, 40402, 40403)
"""These are the registry's codes for a missing subject, version and schema."""


class SchemaRegistry:
    """A client of a schema registry, which converts framed records to JSON."""

    def __init__(self, settings: Settings) -> None:
        self._url = _registry_url(settings.schema_registry) if settings.schema_registry else None
        self._authority = settings.kafka_ca
        self._decoder = lru_cache(_SCHEMAS_KEPT)(self._fetch_decoder)
        self._unknown: dict[int, tuple[float, str]] = {}

    def unframed(self, data: bytes) -> bytes:
        """Convert a framed record to JSON. A record with no frame is returned as it is."""
        if not _is_framed(data):
            return data
        if len(data) > MAX_RECORD_BYTES:
            raise BadRecord(TOO_LONG)
        if not self._url:
            raise BadRecord("the record is in Confluent's framing; give --schema-registry URL")
        return self._decoder_for(int.from_bytes(data[1:_FRAME]))(data[_FRAME:])

    def unframed_key(self, key: bytes, *, is_needed: bool) -> bytes:
        """Convert a framed key to JSON, or return it unchanged if it only looks framed.

        A long integer can look framed. Any other unreadable key is an error if it `is_needed`.
        """
        try:
            return self.unframed(key)
        except BadRecord as error:
            if is_needed and len(key) != _LONG_INTEGER:
                raise BadRecord(f"its key cannot be read: {error}") from None
            return key

    def _decoder_for(self, schema_id: int) -> Decoder:
        """Return a schema's decoder. A failure is cached briefly, to spare the registry."""
        until, reason = self._unknown.get(schema_id, (0, ""))
        if time.monotonic() < until:
            raise BadRecord(reason)
        try:
            return self._decoder(schema_id)
        except BadRecord as error:
            if len(self._unknown) >= _SCHEMAS_KEPT:
                self._unknown.clear()
            self._unknown[schema_id] = time.monotonic() + _UNKNOWN_SECONDS, str(error)
            raise

    def _fetch_decoder(self, schema_id: int) -> Decoder:
        found = self._get(f"schemas/ids/{schema_id}", f"schema {schema_id}")
        if (kind := found.get("schemaType", "AVRO")) == "JSON":
            return bytes
        if kind != "AVRO":
            name = str(kind).title()
            raise BadRecord(f"the record is {name}, which is not read; send Avro or JSON")
        return avro_decoder(self._with_references(found, set()))

    def _with_references(self, found: dict[str, Any], seen: set[str]) -> list[str]:
        """Return the texts of the schemas that a schema refers to, followed by its own."""
        texts = []
        for each in found.get("references") or ():
            path = f"subjects/{quote(each['subject'], safe='')}/versions/{int(each['version'])}"
            if path not in seen:
                seen.add(path)
                if len(seen) > _MOST_REFERENCES:
                    raise BadRecord(f"its schema refers to over {_MOST_REFERENCES} others")
                texts += self._with_references(self._get(f"{path}?deleted=true", path), seen)
        return [*texts, found["schema"]]

    def _get(self, path: str, what: str) -> dict[str, Any]:
        assert self._url
        where = f"The schema registry at {self._url.host}"
        trusted = ssl.create_default_context()
        if self._authority:
            trusted.load_verify_locations(self._authority)
        try:
            response = httpx.get(
                f"{str(self._url).rstrip('/')}/{path}",
                timeout=_TIMEOUT_SECONDS,
                verify=trusted,
                # A proxy would see the secret in a plain request.
                trust_env=self._url.scheme == "https",
            )
        except httpx.HTTPError as error:
            if "CERTIFICATE_VERIFY_FAILED" in str(error):
                raise UserError(
                    f"{where} is not trusted. Give its authority as --kafka-ca."
                ) from None
            raise UnavailableError(f"{where} is out of reach ({type(error).__name__}).") from None
        if response.is_server_error or response.status_code in (408, 429):
            raise UnavailableError(f"{where} answered {response.status_code}.")
        if response.status_code in (401, 403):
            raise UserError(f"{where} refused the login. Give it as https://KEY:SECRET@HOST.")
        with suppress(ValueError, AttributeError):
            answer: dict[str, Any] = response.json()
            if answer.get("error_code") in _NOT_FOUND:
                raise BadRecord(f"the schema registry has no {what}")
            if isinstance(answer.get("schema"), str):
                return answer
        raise UserError(
            f"{where} answered {response.status_code} with no schema. Check --schema-registry."
        )


def avro_decoder(schemas: list[str]) -> Decoder:
    """Make a decoder for the last of these Avro schemas, which may refer to the earlier ones."""
    import fastavro

    readers: dict[str, Any] = fastavro.read.LOGICAL_READERS
    readers.update({"bytes-decimal": _decimal, "fixed-decimal": _decimal})
    named: dict[str, Any] = {}
    try:
        for text in schemas:
            schema = fastavro.parse_schema(json.loads(text), named)
        _least_size(schema, named, {})
    except BadRecord:
        raise
    except Exception as error:  # fastavro raises built-in errors of many kinds.
        raise BadRecord(f"its Avro schema cannot be used ({error!r:.100})") from None
    return partial(_from_avro, partial(fastavro.schemaless_reader, writer_schema=schema))


def _from_avro(read: Callable[[io.BytesIO], object], data: bytes) -> bytes:
    stream = io.BytesIO(data)
    try:
        found = msgspec.json.encode(read(stream), enc_hook=str)
    except Exception as error:
        raise BadRecord(f"the record does not fit its Avro schema ({error!r:.100})") from None
    if stream.tell() != len(data):
        raise BadRecord("the record is longer than its Avro schema allows")
    return found


def _decimal(data: bytes, schema: dict[str, Any], _: object) -> str:
    """Decode an Avro decimal with a limit on size. fastavro's own takes minutes over a megabyte."""
    return decimal(b64encode(data).decode(), schema.get("scale", 0))


def _least_size(schema: Any, named: dict[str, Any], sizes: dict[str, int | None]) -> int:
    """Return the fewest bytes that a value of a schema takes.

    It refuses the schemas under which a few bytes could exhaust the stack or the memory.
    """
    if isinstance(schema, list):
        return 1 + min((_least_size(each, named, sizes) for each in schema), default=0)
    if isinstance(schema, str):
        if schema not in named:
            return int(schema != "null")
        return _least_size(named[schema], named, sizes)
    if schema["type"] in ("record", "error"):
        if (name := schema["name"]) not in sizes:
            sizes[name] = None
            sizes[name] = sum(_least_size(part["type"], named, sizes) for part in schema["fields"])
        if (size := sizes[name]) is None:
            raise BadRecord(f"its Avro schema is not read, since {name} holds itself")
        if not size and schema["fields"]:
            raise BadRecord(f"its Avro schema is not read, since {name} holds only nulls")
        return size
    if schema["type"] == "array" and not _least_size(schema["items"], named, sizes):
        raise BadRecord("its Avro schema is not read, since it has a list of nothing")
    if schema["type"] == "map":
        _least_size(schema["values"], named, sizes)
    return int(schema["size"] > 0 if schema["type"] == "fixed" else schema["type"] != "null")


def _is_framed(data: bytes) -> bool:
    """Tell whether data is framed. No schema has the id 0, which rules out small long integers."""
    return len(data) > _FRAME and data[0] == 0 and any(data[1:_FRAME])


def _registry_url(text: str) -> httpx.URL:
    try:
        url = httpx.URL(text)
    except httpx.InvalidURL:
        url = httpx.URL()
    if url.scheme not in ("http", "https") or not url.host or url.query or url.fragment:
        raise UserError("--schema-registry takes an address such as https://registry.example.com.")
    if url.userinfo and url.scheme == "http" and not is_loopback(url.host):
        raise UserError("--schema-registry needs https:// to send a password beyond loopback.")
    return url
