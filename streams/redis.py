"""Keep users' profiles and products' tags in Redis, for a storefront to read.

It holds nothing that the database lacks. Each write to it raises a counter, whose value the
database records. So a Redis that was emptied, or that lost its last writes, is noticed: it is not
read from until it has been emptied and its refilling has begun.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

import msgspec
from redis import Redis, RedisError, WatchError
from redis.backoff import NoBackoff
from redis.retry import Retry
from sqlalchemy import Connection

from ..models.errors import UnavailableError, UserError
from ..models.iterables import in_lists
from ..processors import corpora, outbox, times
from ..processors.database import properties
from ..processors.database.engine import Database
from ..processors.decoding.pseudonyms import aliases
from ..processors.outbox import Destination, Entry, Kind
from ..processors.queries import profiles
from ..processors.queries.aspects import ProductView, scored_product
from ..processors.queries.counts import CorpusCounts, ProductCounts, corpus_counts, product_counts
from ..processors.queries.profiles import Profile
from ..processors.queries.selection import Selection
from .settings import Settings

T = TypeVar("T")
_WRITES = "redis_writes"
_TIMEOUT_SECONDS = 2
_KINDS = ("profile", "product", "category")


def redis_client(url: str) -> Redis:
    """Make a Redis client for a URL, or raise `UserError` if the URL is malformed."""
    try:
        client = Redis.from_url(
            url,
            protocol=2,
            socket_connect_timeout=_TIMEOUT_SECONDS,
            socket_timeout=_TIMEOUT_SECONDS,
            retry=Retry(NoBackoff(), 0),
        )
        pool = client.connection_pool
        pool.connection_class(**pool.connection_kwargs)  # It checks the URL's options.
    except (ValueError, TypeError, RedisError):
        # The library's message may quote a part of the password.
        raise UserError(
            "--redis must be a URL such as redis://host:6379/0, or rediss://… for TLS, "
            "with any symbol in its password percent-encoded."
        ) from None
    return client


@contextmanager
def reaching_redis() -> Iterator[None]:
    """Turn any Redis error within the block into an `UnavailableError`."""
    try:
        yield
    except RedisError as error:
        raise UnavailableError(
            f"Could not use Redis: {str(error).rstrip('.')}. Check --redis and the server."
        ) from error


def key_root(settings: Settings) -> str:
    """Return the prefix of all of this shop's Redis keys."""
    return f"aspectstream:{settings.prefix}:"


def has_format_1_state(settings: Settings) -> bool:
    """Tell whether Redis still holds the state of a format 1 cluster."""
    with reaching_redis(), redis_client(settings.redis or "") as client:
        return bool(client.exists(key_root(settings) + "about"))


class ServingStore:
    """The copy of profiles and products' tags in Redis, which the outbox keeps current."""

    destination = Destination.REDIS

    def __init__(self, database: Database, settings: Settings) -> None:
        self._database = database
        self._redis: Any = redis_client(settings.redis or "")
        self._root = key_root(settings)
        self._sync = self._root + "sync"

    def profile(self, user: str) -> Profile | None:
        """Return a user's profile, or None if Redis lacks the current one.

        Then ask the database.
        """
        ids = aliases(user)
        with suppress(UnavailableError, KeyError):
            found = next(filter(None, self._current(Profile, "profile", ids)), None)
            if found:
                names = list({(each.category, each.language) for each in found.priorities})
                rare = dict(
                    zip(names, map(profiles.rarities_in, self._categories(names)), strict=True)
                )
                return profiles.weighted(found, lambda *name: rare[name])
        return None

    def product(self, product_id: str) -> ProductView | None:
        """Return a product's tags, or None if Redis lacks the current ones.

        Then ask the database.
        """
        with suppress(UnavailableError, KeyError):
            if found := next(iter(self._current(ProductCounts, "product", [product_id])), None):
                names = [(own.category, own.language) for own in found.categories]
                return scored_product(found, self._categories(names))
        return None

    def attach(self) -> None:
        """Check that Redis is in step with this database, and start refilling it if it is not."""
        with self._database.read() as db:
            if self._count_in_step(db, self._redis):
                return
        # A relay may have written between our two reads. None can record a write during our turn.
        with self._database.write() as db:
            if self._count_in_step(db, self._redis):
                return
            with reaching_redis():
                found = self._redis.hgetall(self._sync)
            if found.get(b"database") not in (None, properties.get(db, "id").encode()):
                raise UserError(
                    "This Redis serves another database under the same --prefix. Choose another, "
                    "or run `aspectstream rebuild` to make it serve this one."
                )
        with reaching_redis(), suppress(WatchError):
            self._start_again(found)

    def refill(self) -> None:
        """Empty Redis and queue everything again, even if it is in step or another database's."""
        with reaching_redis():
            self._redis.delete(self._sync)
        self.attach()

    def send(self, entries: Sequence[Entry]) -> None:
        """Write the current value of each profile, product and corpus that has changed."""
        while not (writes := self._write(entries)):
            self.attach()
        self._record(writes)

    def close(self) -> None:
        """Disconnect from Redis."""
        self._redis.close()

    def _start_again(self, found: dict[bytes, bytes]) -> None:
        """Remove our keys from Redis, and queue everything in the outbox again.

        Every process may try at once. The first to finish changes the counter that they `found`,
        and that stops the others.
        """
        for kind in _KINDS:
            for keys in in_lists(self._redis.scan_iter(f"{self._root}{kind}:*", 1000), 1000):
                with self._redis.pipeline() as atomic:
                    atomic.watch(self._sync)
                    if atomic.hgetall(self._sync) != found:
                        return
                    atomic.multi()
                    atomic.unlink(*keys).execute()
        with self._database.write() as db:
            if self._redis.hgetall(self._sync) == found:
                # Far from any count before it, so that no earlier state of Redis is in step.
                writes = max(times.now(), properties.get(db, _WRITES, 0) + 2)
                properties.put(db, _WRITES, writes)
                outbox.attach(db, self.destination)
                sync = {"database": properties.get(db, "id"), "writes": writes}
                self._redis.hset(self._sync, mapping=sync)

    def _write(self, entries: Sequence[Entry]) -> int | None:
        """Write the changed values atomically, and return Redis's new count of writes.

        It returns None instead if Redis is out of step or was written to meanwhile. So a relay that
        was frozen cannot put back what has since been changed or erased.
        """
        with reaching_redis(), suppress(WatchError), self._redis.pipeline() as atomic:
            atomic.watch(self._sync)
            with self._database.read() as db:
                if not (writes := self._count_in_step(db, atomic)):
                    return None
                is_recorded = writes == properties.get(db, _WRITES)
                values = self._values(db, entries)
            if not is_recorded:
                self._record(writes)  # For a relay that ended just after it wrote.
            atomic.multi()
            if kept := {key: value for key, value in values.items() if value}:
                atomic.mset({key: msgspec.json.encode(value) for key, value in kept.items()})
            if gone := values.keys() - kept.keys():
                atomic.delete(*gone)
            return int(atomic.hincrby(self._sync, "writes").execute()[-1])
        return None

    def _record(self, writes: int) -> None:
        with self._database.write() as db:
            if writes == properties.get(db, _WRITES) + 1:
                properties.put(db, _WRITES, writes)

    def _values(self, db: Connection, entries: Sequence[Entry]) -> dict[str, object]:
        subjects = {kind: [n.subject for n in entries if n.kind == kind] for kind in Kind}
        everything, values = Selection.of(db), dict[str, object]()
        for user_id, profile in profiles.profiles(everything, subjects[Kind.PROFILE]):
            values[self._key("profile", user_id)] = profile
        products = product_counts(everything.holding(subjects[Kind.PRODUCT]))
        for product_id, counts in products.items():
            values[self._key("product", product_id)] = counts if counts.categories else None
        known = corpora.by_key(db)
        for corpus in (known[int(key)] for key in subjects[Kind.CORPUS]):
            key = self._key("category", corpus.language, corpus.category)
            values[key] = corpus_counts(Selection(db, (corpus,)))
        return values

    def _key(self, *parts: str) -> str:
        return self._root + ":".join(parts)

    def _count_in_step(self, db: Connection, redis: Any) -> int | None:
        """Return Redis's count of writes if it agrees with the database's, or else None.

        It may be one ahead while a relay has yet to record its write and to settle its entries.
        """
        recorded = properties.get(db, _WRITES)
        with reaching_redis():
            owner, writes = redis.hmget(self._sync, "database", "writes")
        is_ours = owner == properties.get(db, "id").encode()
        if not (is_ours and recorded and self.destination in outbox.attached(db)):
            return None
        ahead = int(writes) - recorded
        in_step = ahead == 0 or (ahead == 1 and outbox.waiting(db, self.destination))
        return int(writes) if in_step else None

    def _current(self, kind: type[T], name: str, subjects: list[str]) -> list[T | None]:
        """Read values from Redis, unless it is out of step or a change to one is queued."""
        with self._database.read() as db:
            is_due = any(outbox.may_hold(db, self.destination, each) for each in subjects)
            if is_due or not self._count_in_step(db, self._redis):
                return []
        return self._read(kind, [self._key(name, subject) for subject in subjects])

    def _categories(self, names: list[tuple[str, str]]) -> list[CorpusCounts]:
        keys = [self._key("category", language, category) for category, language in names]
        if len(found := list(filter(None, self._read(CorpusCounts, keys)))) < len(keys):
            raise KeyError(names)
        return found

    def _read(self, kind: type[T], keys: list[str]) -> list[T | None]:
        with reaching_redis():
            stored = self._redis.mget(keys) if keys else []
        return [value and msgspec.json.decode(value, type=kind) for value in stored]
