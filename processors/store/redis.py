"""The cluster's back end: hashes for documents and counters, and sorted sets for indexes."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import msgspec
from redis import Redis, RedisError
from redis.backoff import NoBackoff
from redis.retry import Retry

from ...models.errors import UserError
from .interface import Change, Collection, StoreError

Step = tuple[str, str, str, bytes | str]
"""One step of `commit.lua`. An amount is a string, as Lua would round a large number."""
Command = tuple[str | bytes | int, ...]

_COMMIT = Path(__file__).with_name("commit.lua").read_text()
_SCAN_SIZE = 500
_CONNECT_SECONDS = 5
_REPLY_SECONDS = 30


class RedisStore:
    """All its keys begin with `aspectstream:<prefix>:`, so several stores can share a server."""

    def __init__(self, url: str, prefix: str = "") -> None:
        try:
            self._redis = Redis.from_url(
                url,
                protocol=2,
                socket_connect_timeout=_CONNECT_SECONDS,
                socket_timeout=_REPLY_SECONDS,
                # A commit whose reply was lost may have been made. Only its caller can repeat it.
                retry=Retry(NoBackoff(), 0),
            )
            pool = self._redis.connection_pool
            pool.connection_class(**pool.connection_kwargs)  # It checks the URL's options.
        except (ValueError, TypeError, RedisError):
            # The library's message may quote a part of the password.
            raise UserError(
                "--redis must be a URL such as redis://host:6379/0, or rediss://… for TLS, "
                "with any symbol in its password percent-encoded."
            ) from None
        self._root = f"aspectstream:{prefix}:"
        self._script = self._redis.register_script(_COMMIT)

    def commit(self, change: Change) -> bool:
        return not self._run(self._steps(change))

    def get(self, collection: Collection, keys: Sequence[str]) -> list[bytes | None]:
        return self._read([("HMGET", self._hash(collection), *keys)])[0] if keys else []

    def documents(self, collection: Collection) -> Iterator[tuple[str, bytes]]:
        cursor = 0
        seen: set[bytes] = set()  # A scan repeats fields if the hash shrinks meanwhile.
        while True:
            scan = ("HSCAN", self._hash(collection), cursor, "COUNT", _SCAN_SIZE)
            [(cursor, page)] = self._read([scan])
            yield from ((key.decode(), value) for key, value in page.items() if key not in seen)
            seen.update(page)
            if not cursor:
                return

    def counts(self, counters: Sequence[str]) -> list[dict[str, int]]:
        replies = self._read([("HGETALL", f"{self._root}counter:{name}") for name in counters])
        return [{field.decode(): int(n) for field, n in reply.items()} for reply in replies]

    def entries(
        self, index: str, *, after: str | None = None, limit: int, descending: bool = False
    ) -> list[str]:
        return self._pages([index], after, limit, descending)[0]

    def last_entries(self, indexes: Sequence[str], limit: int) -> list[list[str]]:
        return self._pages(indexes, None, limit, descending=True)

    def close(self) -> None:
        self._redis.close()

    def _pages(
        self, indexes: Sequence[str], after: str | None, limit: int, descending: bool
    ) -> list[list[str]]:
        # Members of equal score sort by their bytes, and UTF-8 keeps code point order.
        command, first, last = ("ZREVRANGEBYLEX", *"+-") if descending else ("ZRANGEBYLEX", *"-+")
        bounds = (first if after is None else f"({after}", last, "LIMIT", 0, limit)
        pages = self._read([(command, f"{self._root}index:{name}", *bounds) for name in indexes])
        return [[entry.decode() for entry in page] for page in pages]

    def _hash(self, collection: Collection) -> str:
        return f"{self._root}documents:{collection}"

    def _steps(self, change: Change) -> list[Step]:
        root = self._root
        steps: list[Step] = [
            ("absent", self._hash(collection), key, "")
            if value is None
            else ("equal", self._hash(collection), key, value)
            for collection, documents in change.expected.items()
            for key, value in documents.items()
        ]
        steps += [
            ("delete", self._hash(collection), key, "")
            if value is None
            else ("put", self._hash(collection), key, value)
            for collection, documents in change.documents.items()
            for key, value in documents.items()
        ]
        steps += [
            ("add", f"{root}counter:{counter}", field, str(amount))
            for counter, fields in change.counts.items()
            for field, amount in fields.items()
            if amount
        ]
        steps += [
            ("list" if kept else "unlist", f"{root}index:{index}", entry, "")
            for index, entries in change.entries.items()
            for entry, kept in entries.items()
        ]
        return steps

    def _run(self, steps: Iterable[Step]) -> int:
        """Zero, or the number of the step whose check failed."""
        # The client spends a microsecond on each argument, so only the values are sent as such.
        values: list[bytes] = []
        packed: list[tuple[str, str, str, object]] = list(steps)
        for at, (action, key, field, value) in enumerate(packed):
            if isinstance(value, bytes):
                values.append(value)
                packed[at] = action, key, field, len(values) + 1
        with self._reaching():
            return int(self._script(args=[msgspec.msgpack.encode(packed), *values]))

    def _read(self, commands: Sequence[Command]) -> list[Any]:
        """Each command's reply, in one round trip."""
        with self._reaching(), self._redis.pipeline(transaction=False) as pipeline:
            for command in commands:
                pipeline.execute_command(*command)  # type: ignore[no-untyped-call]
            return pipeline.execute()

    @contextmanager
    def _reaching(self) -> Iterator[None]:
        try:
            yield
        except RedisError as error:
            raise StoreError(
                f"Could not use Redis: {str(error).rstrip('.')}. Check --redis and the server."
            ) from error
