"""Route requests to brokers, over aiokafka's connections and protocol classes.

aiokafka's producer and admin client are not used. Their metadata requests let a broker create
topics, they only log why a login failed, and one frozen broker holds up their requests to the rest.
"""

import asyncio
import random
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterable
from typing import Any, TypeVar

from aiokafka import TopicPartition, errors
from aiokafka.protocol.api import Request
from aiokafka.protocol.commit import OffsetFetchRequest
from aiokafka.protocol.coordination import FindCoordinatorRequest
from aiokafka.protocol.metadata import MetadataRequest
from aiokafka.protocol.offset import OffsetRequest

from .connection import Address, Connection, bootstrap_addresses, refuse_cleartext
from .errors import FAILURES, check, describe, is_retriable
from .topic_ids import TopicIdRequest

T = TypeVar("T")
Offsets = dict[TopicPartition, int]
EARLIEST, LATEST = -2, -1
RETRY_SECONDS = 30
"""This is longer than Kafka takes, by default, to replace a leader that has stopped."""
_SLOW_SECONDS = 1
_IDLE_MS = 240_000


class NoBrokerError(errors.KafkaConnectionError):  # type: ignore[misc]
    """Every known broker failed to answer."""


async def gather_all(work: Iterable[Awaitable[T]]) -> list[T]:
    """Await all the work as `asyncio.gather` does, but leave nothing running if one fails."""
    results = []
    for outcome in await asyncio.gather(*work, return_exceptions=True):
        if isinstance(outcome, BaseException):
            raise outcome
        results.append(outcome)
    return results


class Client:
    """A client for one event loop. Each method makes one attempt, so wrap it in `retrying`."""

    def __init__(self, options: dict[str, Any]) -> None:
        self._options = options
        self._bootstrap = bootstrap_addresses(options)
        self._brokers: dict[int, Address] = {}
        self._preferred = self._bootstrap[0]
        self._idle: dict[Address, list[Connection]] = defaultdict(list)

    async def retrying(self, attempt: Callable[..., Awaitable[T]], *arguments: object) -> T:
        """Repeat while the error is transient and some broker answers, up to `RETRY_SECONDS`."""
        deadline, pause = time.monotonic() + RETRY_SECONDS, 0.02
        while True:
            try:
                return await attempt(*arguments)
            except FAILURES as error:
                hopeless = isinstance(error, NoBrokerError) or not is_retriable(error)
                if hopeless or time.monotonic() > deadline:
                    raise
            # A broker that is cut off from the controller keeps answering, with stale metadata.
            self._preferred = random.choice([*self._brokers.values()] or self._bootstrap)
            await asyncio.sleep(pause := min(2 * pause, 0.5))

    async def metadata(self, topics: list[str] | None) -> Any:
        """Fetch the live brokers and these topics, or all topics for None. It creates no topic."""
        response = await self._ask_any(MetadataRequest(topics, allow_auto_topic_creation=False))
        brokers = {node: (host, port) for node, host, port, *_ in response.brokers}
        refuse_cleartext(self._options, brokers.values())
        self._brokers = brokers
        return response

    async def leaders(self, topic: str) -> dict[int, int]:
        """Return each partition's leader, or -1 while it has none. A missing topic gives {}."""
        [(code, _, _, partitions)] = (await self.metadata([topic])).topics
        if code == errors.UnknownTopicOrPartitionError.errno:
            return {}
        check(code, topic, "Describe")
        return dict(sorted((number, leader) for _, number, leader, *_ in partitions))

    async def topic_id(self, topic: str) -> str | None:
        """Return a topic's id, or None if it is missing or the brokers give topics no ids."""
        try:
            found: str | None = (await self._ask_any(TopicIdRequest(topic))).topic_id()
        except NotImplementedError:
            return None
        return found

    async def offsets(self, topic: str, which: int, stable: bool = True) -> Offsets:
        """Return each partition's `EARLIEST` or `LATEST` offset.

        With `stable`, a partition's end is before any open transaction.
        """
        wanted = defaultdict(list)
        for number, leader in (await self.leaders(topic)).items():
            wanted[leader].append((number, which))
        offsets = {}
        for response in await gather_all(
            self.ask(leader, OffsetRequest(-1, int(stable), [(topic, partitions)]))
            for leader, partitions in wanted.items()
        ):
            for number, code, _, offset in response.topics[0][1]:
                check(code, topic, "Describe")
                offsets[TopicPartition(topic, number)] = offset
        return dict(sorted(offsets.items()))

    async def committed(self, topic: str, group: str) -> Offsets:
        """Return the offsets that a group has committed, by partition."""
        if not (partitions := list(await self.leaders(topic))):
            return {}
        found = await self._ask_any(FindCoordinatorRequest(group, 0))
        check(found.error_code, group, "Read")
        request = OffsetFetchRequest(group, [(topic, partitions)])
        response = await self.ask(found.coordinator_id, request)
        check(response.error_code, group, "Read")
        offsets = {}
        for number, offset, _, code in response.topics[0][1]:
            check(code, topic, "Describe")
            if offset >= 0:
                offsets[TopicPartition(topic, number)] = offset
        return offsets

    async def ask(self, node: int, request: Request) -> Any:
        """Ask one broker, and stop waiting as soon as the others say that it is gone."""
        if node not in self._brokers:
            raise errors.LeaderNotAvailableError("a partition has no live leader")
        answer = asyncio.create_task(self._request(self._brokers[node], request))
        try:
            while not (await asyncio.wait([answer], timeout=_SLOW_SECONDS))[0]:
                await self.metadata([])
                if node not in self._brokers and not answer.done():
                    raise errors.NodeNotReadyError(f"broker {node} stopped answering")
            return answer.result()
        finally:
            await _cancel([answer])

    def close(self) -> None:
        """Close the idle connections."""
        while self._idle:
            for connection in self._idle.popitem()[1]:
                connection.close()

    async def _ask_any(self, request: Request) -> Any:
        """Ask the broker that last answered, and one more each time that one fails or is slow."""
        untried = list(dict.fromkeys([self._preferred, *self._brokers.values(), *self._bootstrap]))
        asked: dict[asyncio.Task[Any], Address] = {}
        try:
            while untried or asked:
                if untried:
                    address = untried.pop(0)
                    asked[asyncio.create_task(self._request(address, request))] = address
                done, _ = await asyncio.wait(
                    asked, timeout=_SLOW_SECONDS, return_when=asyncio.FIRST_COMPLETED
                )
                for task in done:
                    address = asked.pop(task)
                    if not (error := task.exception()):
                        self._preferred = address
                        return task.result()
                    if not is_retriable(error):
                        raise error
                    cause = describe(error)
        finally:
            await _cancel(asked)
        raise NoBrokerError(cause)

    async def _request(self, address: Address, request: Request) -> Any:
        # A broker answers a connection's requests in turn, so each in flight gets its own.
        while idle := self._idle[address]:
            try:
                return await self._exchange(idle.pop(), address, request)
            except errors.KafkaConnectionError:
                # Brokers close connections that are idle, or whose token has expired.
                continue
        options = {name: it for name, it in self._options.items() if name != "bootstrap_servers"}
        connection = Connection(*address, **options, max_idle_ms=_IDLE_MS)
        await connection.connect()
        return await self._exchange(connection, address, request)

    async def _exchange(self, connection: Connection, address: Address, request: Request) -> Any:
        try:
            response = await connection.send(request)
        except BaseException:
            connection.close()
            raise
        self._idle[address].append(connection)
        return response


async def _cancel(tasks: Iterable[asyncio.Task[Any]]) -> None:
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)
