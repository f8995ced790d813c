"""Find the records that make a stage raise, so that their neighbours can go on."""

import logging
from collections.abc import Callable
from typing import TypeVar

from aiokafka import ConsumerRecord

from ...processors.decoding import BadRecord
from ...processors.store.interface import StoreError
from .broker import Records
from .dead_letters import DeadLetter

logger = logging.getLogger(__name__)

T = TypeVar("T")


def sparing(work: Callable[[Records], T], records: Records) -> tuple[T, list[DeadLetter]]:
    """The result for those records that do not make `work` raise, and letters for the others."""

    def faults(suspects: Records) -> dict[int, DeadLetter]:
        try:
            work(suspects)
        except StoreError:
            raise
        except Exception as error:
            if len(suspects) == 1:
                return {id(suspects[0]): letter_for(suspects[0], error)}
            half = len(suspects) // 2
            return faults(suspects[:half]) | faults(suspects[half:])
        return {}

    try:
        return work(records), []
    except StoreError:
        raise
    except Exception:
        found = faults(records)
        return work([each for each in records if id(each) not in found]), list(found.values())


def letter_for(record: ConsumerRecord, error: Exception) -> DeadLetter:
    if isinstance(error, BadRecord):
        return DeadLetter.of(record, str(error))
    letter = DeadLetter.of(record, f"{type(error).__name__}: {error}")
    logger.error("%s could not be processed, and is now a dead letter.", letter.id, exc_info=error)
    return letter
