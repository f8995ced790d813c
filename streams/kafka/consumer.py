"""Adapt aiokafka's consumer, so that it creates no topic and raises what it would only log."""

import asyncio
import logging
from collections.abc import Iterable
from typing import Any

from aiokafka import AIOKafkaClient, AIOKafkaConsumer
from aiokafka.cluster import ClusterMetadata
from aiokafka.coordinator.assignors.roundrobin import RoundRobinPartitionAssignor
from aiokafka.errors import TopicAuthorizationFailedError

from ...models.errors import UserError
from .client import Client
from .errors import FAILURES, is_retriable

# It logs every failed attempt, and at debug level the credentials. What matters is raised.
logging.getLogger("aiokafka").addHandler(logging.NullHandler())
logging.getLogger("aiokafka").propagate = False

_METADATA_MS = 3000
"""A consumer notices a new partition or a new leader within this time."""


class Consumer(AIOKafkaConsumer):  # type: ignore[misc]
    """A consumer that reads committed records only, and commits offsets only when told to.

    Create it on the event loop that will run it.
    """

    def __init__(self, options: dict[str, Any], **group_options: Any) -> None:
        super().__init__(
            **options,
            **group_options,
            enable_auto_commit=False,
            auto_offset_reset="earliest",
            isolation_level="read_committed",
            # While it waits on idle partitions the client fetches nothing for the busy ones.
            fetch_max_wait_ms=100,
        )
        self._client = _ConsumerClient(options)

    async def getmany(self, *partitions: Any, **limits: Any) -> Any:
        if refusal := self._client.refusal:
            raise refusal
        for topic in self._client.cluster.unauthorized_topics:
            raise TopicAuthorizationFailedError(topic)
        return await super().getmany(*partitions, **limits)


def group_consumer(options: dict[str, Any], group: str, owner: str) -> Consumer:
    """Make a consumer that may join the group only if all its members have the same `owner`."""

    # The members of a group must have an assignor in common, which the broker knows by its name.
    class Assignor(RoundRobinPartitionAssignor):  # type: ignore[misc]
        name = f"aspectstream-{owner}"

    return Consumer(
        options,
        group_id=group,
        partition_assignment_strategy=[Assignor],
        session_timeout_ms=6000,
        heartbeat_interval_ms=500,
        rebalance_timeout_ms=15_000,
    )


class _ConsumerClient(AIOKafkaClient):  # type: ignore[misc]
    """A client for the consumer that fetches its metadata through our `Client`."""

    def __init__(self, options: dict[str, Any]) -> None:
        super().__init__(**options, metadata_max_age_ms=_METADATA_MS)
        self._source = Client(options)
        self.refusal: Exception | None = None
        """This is why the last update failed, if a retry cannot help."""

    async def bootstrap(self) -> None:
        self.cluster.update_metadata(await self._source.metadata([]))
        self._sync_task = asyncio.create_task(self._md_synchronizer())

    async def close(self) -> None:
        await super().close()
        self._source.close()

    async def _metadata_update(
        self, cluster_metadata: ClusterMetadata, topics: Iterable[str] | None
    ) -> bool:
        try:
            metadata = await self._source.metadata(None if topics is None else list(topics))
        except (*FAILURES, UserError) as error:
            self.refusal = None if is_retriable(error) else error
            return False
        self.refusal = None
        cluster_metadata.update_metadata(metadata)
        return True
