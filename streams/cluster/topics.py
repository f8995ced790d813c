"""The topics, and how each is kept."""

import logging
from enum import StrEnum

from aiokafka.admin import AIOKafkaAdminClient, NewTopic
from aiokafka.admin.config_resource import ConfigResource, ConfigResourceType
from aiokafka.errors import TopicAlreadyExistsError, for_code

from ...models.errors import UserError
from ..settings import Settings

logger = logging.getLogger(__name__)

MAX_RECORD_BYTES = 8 << 20
_DAY_MS = 86_400_000
_SET_ON_TOPIC = 1
"""The source that Kafka reports for a setting that is not a default."""


class Topic(StrEnum):
    REVIEWS = "reviews"
    TAGGED = "reviews.tagged"
    DEAD = "reviews.dead"
    FEEDBACK = "feedback"
    LEXICONS = "lexicons"
    PROFILES = "profiles"
    ALERTS = "alerts"
    STATE = "state"


_INBOXES = (Topic.REVIEWS, Topic.FEEDBACK)
_SPREAD = (Topic.REVIEWS, Topic.TAGGED, Topic.PROFILES)
_INBOX = {
    "cleanup.policy": "delete",
    "retention.ms": 14 * _DAY_MS,
    # The broker's clock orders a review's versions, whatever the producers' clocks say.
    "message.timestamp.type": "LogAppendTime",
    "max.message.bytes": MAX_RECORD_BYTES,
}
_COMPACTED = {
    "cleanup.policy": "compact",
    # Without a limit, deleted text would stay until half of a partition was out of date.
    "max.compaction.lag.ms": _DAY_MS,
    "delete.retention.ms": _DAY_MS,
    # Twice the inbox's, so that the largest record there still fits as a dead letter.
    "max.message.bytes": 2 * MAX_RECORD_BYTES,
}


async def create_topics(admin: AIOKafkaAdminClient, settings: Settings) -> None:
    """Create those that are missing, and complete any that a client's first use created."""
    existing = await admin.list_topics()
    replicas = min(3, len((await admin.describe_cluster())["brokers"]))
    missing = []
    for topic in Topic:
        name = settings.prefix + topic
        wanted = {k: str(v) for k, v in (_INBOX if topic in _INBOXES else _COMPACTED).items()}
        if name in existing:
            await _complete(admin, name, wanted)
        else:
            wanted["min.insync.replicas"] = str(max(1, replicas - 1))
            partitions = settings.partitions if topic in _SPREAD else 1
            missing.append(NewTopic(name, partitions, replicas, topic_configs=wanted))
    if missing:
        for name, code, message in (await admin.create_topics(missing)).topic_errors:
            if code not in (0, TopicAlreadyExistsError.errno):
                raise for_code(code)(f"{name}: {message}")


async def _complete(admin: AIOKafkaAdminClient, name: str, wanted: dict[str, str]) -> None:
    """A topic with any setting of its own was made on purpose, and is left as it is."""
    [described] = await admin.describe_configs([ConfigResource(ConfigResourceType.TOPIC, name)])
    [(code, message, _, _, entries)] = described.resources
    if code:
        raise for_code(code)(f"{name}: {message}")
    policy = next(value for setting, value, *_ in entries if setting == "cleanup.policy")
    if not any(source == _SET_ON_TOPIC for _, _, _, source, *_ in entries):
        logger.info("Giving the topic %s its settings.", name)
        resource = ConfigResource(ConfigResourceType.TOPIC, name, wanted)
        [altered] = await admin.alter_configs([resource])
        [(code, message, *_)] = altered.resources
        if code:
            raise for_code(code)(f"{name}: {message}")
    elif wanted["cleanup.policy"] == "compact" != policy:
        raise UserError(
            f"The topic {name} has cleanup.policy={policy}, so Kafka would delete what Redis is "
            "rebuilt from. Set cleanup.policy=compact."
        )
