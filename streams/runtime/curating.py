"""Add an aspect or apply corrections, and update the stored reviews before returning.

A command or a Python program expects the change to be counted when the call ends. A server leaves
that to its agent instead.
"""

from collections.abc import Iterator, Sequence

from ...models.errors import UserError
from ...models.iterables import in_lists
from ...models.lexicon.edits import AddAspect
from ...models.lexicon.lexicon import Lexicon
from ...processors.defining import add_aspect
from ...processors.encoding import Encoding
from ...processors.feedback.correcting import correct
from ...processors.feedback.learning import learn
from ..settings import Settings
from .pipeline import Pipeline, open_pipeline

_BATCH = 200


def add_and_count(
    settings: Settings, encoder: str, category: str, language: str | None, edit: AddAspect
) -> Lexicon:
    """Add an aspect that is defined by examples or terms, and count it in the stored reviews."""
    with open_pipeline(settings) as pipeline:
        lexicon = add_aspect(Encoding(pipeline.database, encoder), category, language, edit)
        pipeline.catch_up()
    return lexicon


def correct_and_learn(pipeline: Pipeline, records: Sequence[tuple[str, bytes]]) -> list[str]:
    """Apply corrections, learn from them, and return the reason for each that was refused.

    Each of `records` pairs a position in the input, for messages, with a correction in JSON. If all
    of them are refused, the first reason is raised.
    """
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
