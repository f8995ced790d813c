"""Name the topics, and create each with its settings. An existing topic is never altered."""

import logging
from collections.abc import Mapping
from enum import StrEnum

from aiokafka import errors
from aiokafka.protocol.admin import CreateTopicsRequest

from ...models.errors import UnavailableError, UserError
from ..settings import Settings
from .client import LATEST, Client
from .connection import REQUEST_SECONDS
from .errors import check

log = logging.getLogger(__name__)

MAX_RECORD_BYTES = 8 << 20
"""This is the largest record that MSK Serverless allows."""
_DAY_MS = 86_400_000
_REPLICAS = 3
_BROKER_DEFAULT = -1
_REFUSED_SETTING = (errors.PolicyViolationError, errors.InvalidConfigurationError)


class Topic(StrEnum):
    """The name of one of our topics, before --prefix is added."""

    REVIEWS = "reviews"
    FEEDBACK = "feedback"
    TAGGED = "reviews.tagged"
    DEAD = "reviews.dead"
    LEXICONS = "lexicons"
    PROFILES = "profiles"
    ALERTS = "alerts"


INPUTS = (Topic.REVIEWS, Topic.FEEDBACK)
OUTPUTS = tuple(topic for topic in Topic if topic not in INPUTS)
_PARTITIONED = (Topic.REVIEWS, Topic.TAGGED, Topic.PROFILES)
_OPTIONAL_FOR_INPUTS = {
    "max.message.bytes": MAX_RECORD_BYTES,
    "retention.ms": 14 * _DAY_MS,
    # The broker's clock orders a review's versions, whatever the producers' clocks say.
    "message.timestamp.type": "LogAppendTime",
}
_OPTIONAL_FOR_OUTPUTS = {
    "max.message.bytes": MAX_RECORD_BYTES,
    # Without a limit, deleted text would stay until half of a partition was out of date.
    "max.compaction.lag.ms": 7 * _DAY_MS,
}


async def create_topics(
    client: Client, settings: Settings, names: Mapping[Topic, str]
) -> list[Topic]:
    """Create the topics that are missing, and return the ones that this call created."""
    created = {}
    for topic, name in names.items():
        if not await client.retrying(client.leaders, name):
            creation = _Creation(client, settings, topic, name)
            if await creation.run():
                created[topic] = creation.replicas
    if created and not settings.replicas and (fewest := min(created.values())) < _REPLICAS:
        log.warning(
            "Created %s with a replication factor of %d, as Kafka knows of no more brokers. "
            "Set --replicas to choose it.",
            ", ".join(names[topic] for topic, replicas in created.items() if replicas == fewest),
            fewest,
        )
    return list(created)


class _Creation:
    """The creation of one topic, with as many of our replicas and settings as are allowed."""

    def __init__(self, client: Client, settings: Settings, topic: Topic, name: str) -> None:
        self._client, self._name = client, name
        self._replicas = settings.replicas
        self.replicas = 0
        self._partitions = settings.partitions if topic in _PARTITIONED else 1
        self._policy = "delete" if topic in INPUTS else "compact"
        self._optional = _OPTIONAL_FOR_INPUTS if topic in INPUTS else _OPTIONAL_FOR_OUTPUTS

    async def run(self) -> bool:
        """Create the topic and wait until it is writable. Return False if another process did."""
        try:
            await self._client.retrying(self._create)
            created = True
        except errors.TopicAlreadyExistsError:
            created = False
        await self._client.retrying(self._check_leaders)
        return created

    async def _create(self) -> None:
        replicas = self.replicas = await self._choose_replicas()
        wanted = {**self._optional, "min.insync.replicas": min(2, max(1, replicas - 1))}
        try:
            await self._request(replicas, wanted)
        except _REFUSED_SETTING:
            kept = {k: v for k, v in wanted.items() if await self._allows(replicas, {k: v})}
            await self._request(replicas, kept)
            log.warning(
                "Created the topic %s without %s, which the brokers refuse. Their defaults apply.",
                self._name,
                ", ".join(f"{k}={v}" for k, v in wanted.items() if k not in kept),
            )

    async def _choose_replicas(self) -> int:
        # Metadata lists only the brokers that are up. The controller also counts those that are
        # down, and places replicas on them, so it is asked what it would accept.
        if self._replicas:
            if await self._can_place(self._replicas):
                return self._replicas
            raise UserError(
                f"Kafka has too few brokers for --replicas {self._replicas} on the topic "
                f"{self._name}. Start the others, or lower --replicas."
            )
        if await self._can_place(_REPLICAS):
            return _REPLICAS
        if not await self._can_place(_BROKER_DEFAULT):
            raise UnavailableError(
                f"The topic {self._name} cannot be created yet: Kafka has fewer brokers than its "
                "default.replication.factor. Start the others, or set --replicas."
            )
        return 2 if await self._can_place(2) else 1

    async def _can_place(self, replicas: int) -> bool:
        try:
            await self._request(replicas, {}, validate_only=True)
        except errors.InvalidReplicationFactorError:
            return False
        except errors.PolicyViolationError:
            # A policy is applied after the replicas are placed, and may ask for other settings.
            return True
        return True

    async def _allows(self, replicas: int, optional: dict[str, object]) -> bool:
        try:
            await self._request(replicas, optional, validate_only=True)
        except _REFUSED_SETTING:
            return False
        return True

    async def _request(
        self, replicas: int, optional: dict[str, object], validate_only: bool = False
    ) -> None:
        config = [(k, str(v)) for k, v in {"cleanup.policy": self._policy, **optional}.items()]
        topic: tuple[object, ...] = (self._name, self._partitions, replicas, [], config)
        request = CreateTopicsRequest([topic], REQUEST_SECONDS * 1000, validate_only)
        controller = (await self._client.metadata([])).controller_id
        [(_, code, detail)] = (await self._client.ask(controller, request)).topic_errors
        check(code, self._name, "Create", detail)

    async def _check_leaders(self) -> None:
        if not await self._client.offsets(self._name, LATEST):
            raise errors.UnknownTopicOrPartitionError(self._name)
