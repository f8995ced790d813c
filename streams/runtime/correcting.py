"""Apply corrections and learn from them before returning, as a command or a program expects."""

from collections.abc import Iterator, Sequence

from ...models.errors import UserError
from ...models.iterables import in_lists
from ...processors.feedback.correcting import correct
from ...processors.feedback.learning import learn
from .pipeline import Pipeline

_BATCH = 200


def correct_and_learn(pipeline: Pipeline, records: Sequence[tuple[str, bytes]]) -> list[str]:
    """Take pairs of a place in the input and a JSON record, and say why any were refused."""
    refused = list(_refusals(pipeline, records))
    if refused and len(refused) == len(records):
        raise UserError(refused[0])
    learn(pipeline.database)
    pipeline.catch_up()
    return refused


def _refusals(pipeline: Pipeline, records: Sequence[tuple[str, bytes]]) -> Iterator[str]:
    taggers = pipeline.taggers
    for batch in in_lists(records, _BATCH):
        with pipeline.database.write() as db:
            refusals = correct(db, taggers, [record for _, record in batch])
        yield from (f"{batch[at][0]}: {reason}" for at, reason in refusals)
