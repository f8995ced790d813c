"""Redis as a view of Kafka: it knows whether it is whole, and what it has yet to send there."""

import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import msgspec
from redis.exceptions import NoPermissionError, RedisError

from ...models.errors import UserError
from ...models.iterables import in_lists
from ...processors.events import TaggedReview
from ...processors.store.interface import FORMAT, Change, StoreError
from ...processors.store.redis import Command, RedisStore, Step
from .unsent import Unsent, unsent_in

_WHOLE = b"%d" % FORMAT
_LEASE_SECONDS = 6
_decode_unsent = msgspec.json.Decoder(list[Unsent]).decode


class NotWholeError(StoreError):
    """Redis lacks what the topics hold. Totals begun afresh would look whole, and be wrong."""

    def __str__(self) -> str:
        return (
            "Redis does not hold what the topics do: it was emptied, or its rebuilding has not "
            "finished. Check --redis, or run `aspectstream rebuild`."
        )


class MovedError(Exception):
    """Another worker has applied these records, or Redis has gone back to an earlier state."""


class ClusterStore(RedisStore):
    """Every read and every commit checks a seal, which goes when Redis is emptied.

    Every commit also notes in an outbox what Kafka must be told, so features know nothing of Kafka.
    """

    def __init__(self, url: str, prefix: str) -> None:
        super().__init__(url, prefix)
        self._about, self._positions, self._outbox, self._parts = (
            self._root + name for name in ("about", "positions", "outbox", "parts")
        )
        self._seal = _WHOLE
        self.has_written = False

    def commit(
        self,
        change: Change,
        *,
        logged: Sequence[TaggedReview] = (),
        moves: Mapping[int, tuple[int, int]] | None = None,
    ) -> bool:
        """`logged` were read from the log, and `moves` take its partitions from and to offsets.

        The positions are part of the change, so a Redis that loses its last writes asks for the
        same records again.
        """
        checks: list[Step] = []
        steps = self._steps(change)
        for partition, (start, end) in (moves or {}).items():
            at = self._positions, str(partition)
            checks.append(("equal", *at, b"%d" % start) if start else ("absent", *at, ""))
            steps.append(("put", *at, b"%d" % end))
        if unsent := unsent_in(change, logged):
            steps.append(self._note(unsent))
            self.has_written = True
        failed = self._sealed(checks + steps)
        if 0 < failed <= len(checks):
            raise MovedError
        return not failed

    def positions(self) -> dict[int, int]:
        """For each partition of the log, the offset that is to be applied next."""
        [stored] = self._read([("HGETALL", self._positions)])
        return {int(partition): int(offset) for partition, offset in stored.items()}

    def seal(self) -> bytes | None:
        [seal] = super()._read([("HGET", self._about, "seal")])
        if seal and seal.isdigit() and int(seal) > FORMAT:
            raise UserError(
                f"This Redis was written by a newer aspectstream (format {int(seal)}; "
                f"this release reads up to {FORMAT}). Upgrade."
            )
        return bytes(seal) if seal else None

    def is_whole(self) -> bool:
        return self.seal() == _WHOLE

    def check(self) -> None:
        self._read([])

    def refuse_eviction(self) -> None:
        # An account may be denied INFO.
        with self._reaching(), suppress(NoPermissionError):
            memory = self._redis.info("memory")
            if memory.get("maxmemory") and "allkeys" in (policy := memory["maxmemory_policy"]):
                raise UserError(
                    f"With maxmemory-policy {policy}, a full Redis would drop totals and tell "
                    "nobody. Set it to noeviction."
                )

    def begin(self) -> None:
        """Seal the empty store of a new cluster."""
        self._run([("absent", self._about, "seal", ""), ("put", self._about, "seal", _WHOLE)])

    @contextmanager
    def locked(self, token: bytes) -> Iterator[None]:
        """Keep everyone else out, until the block has ended well. A later lock breaks this one."""
        self._seal = token
        try:
            self._run([("put", self._about, "seal", token)])
            yield
            self._sealed([("put", self._about, "seal", _WHOLE)])
        finally:
            self._seal = _WHOLE

    def empty(self) -> None:
        with self._reaching():
            keys = self._redis.scan_iter(f"{self._root}*", 1000)
            for page in in_lists(keys, 1000):
                doomed = (key for key in page if key != self._about.encode())
                self._sealed([("remove", key.decode(), "", "") for key in doomed])

    def restore(self, change: Change) -> None:
        """Write what Kafka already holds."""
        self._sealed(self._steps(change))

    def outbox(self, limit: int, until: bytes = b"+") -> dict[bytes, list[Unsent]]:
        """The oldest notes, by id."""
        [notes] = self._read([("XRANGE", self._outbox, "-", until, "COUNT", limit)])
        return {note: _decode_unsent(fields[b"unsent"]) for note, fields in notes}

    def last_note(self) -> bytes | None:
        [notes] = self._read([("XREVRANGE", self._outbox, "+", "-", "COUNT", 1)])
        return notes[0][0] if notes else None

    def notes_waiting(self) -> int:
        return int(self._read([("XLEN", self._outbox)])[0])

    def settle(self, notes: Mapping[bytes, list[Unsent]]) -> None:
        """Forget notes that have been sent."""
        with self._reaching():
            removed = self._redis.xdel(self._outbox, *notes)
        if removed != len(notes):
            # We outlived our lease, so our records may have landed after newer ones.
            self._sealed([self._note(unsent) for unsent in notes.values()])

    @contextmanager
    def relay_lease(self) -> Iterator[bool]:
        """Whether it is our turn to send. Two at once could put an older value last."""
        lock = self._redis.lock(f"{self._root}relay", _LEASE_SECONDS, thread_local=False)
        with self._reaching():
            held = lock.acquire(blocking=False)
        if not held:
            yield False
            return
        done = threading.Event()

        def renew() -> None:
            with suppress(RedisError):
                while not done.wait(_LEASE_SECONDS / 4):
                    lock.reacquire()

        threading.Thread(target=renew, name="lease", daemon=True).start()
        try:
            yield True
        finally:
            done.set()
            with suppress(RedisError):
                lock.release()

    def parts(self, keys: Sequence[str]) -> dict[str, list[str]]:
        """For those records that were sent in parts, the parts' keys."""
        [stored] = self._read([("HMGET", self._parts, *keys)]) if keys else [[]]
        found = zip(keys, stored, strict=True)
        return {key: msgspec.json.decode(parts) for key, parts in found if parts}

    def keep_parts(self, parts: Mapping[str, list[str]]) -> None:
        if parts:
            self._sealed(
                [
                    ("put" if keys else "delete", self._parts, key, msgspec.json.encode(keys))
                    for key, keys in parts.items()
                ]
            )

    def _note(self, unsent: list[Unsent]) -> Step:
        return ("append", self._outbox, "unsent", msgspec.json.encode(unsent))

    def _sealed(self, steps: list[Step]) -> int:
        failed = self._run([("equal", self._about, "seal", self._seal), *steps])
        if failed == 1:
            raise NotWholeError
        return max(0, failed - 1)

    def _read(self, commands: Sequence[Command]) -> list[Any]:
        *replies, seal = super()._read([*commands, ("HGET", self._about, "seal")])
        if seal != self._seal:
            raise NotWholeError
        return replies
