"""List dead letters so that they can be corrected, and process them again."""

from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Self

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from ...models.errors import UserError
from ...models.iterables import in_lists
from ...processors import dead_letters
from ...processors.dead_letters import DeadLetter
from ..files.options import RecordOptions
from ..kafka.input_topic import InputDecoder
from ..runtime.pipeline import Pipeline
from .stages import FeedbackStage, ReviewStage

_BATCH = 500


class ListedLetter(Struct, kw_only=True, omit_defaults=True):
    """A dead letter as `dead list` prints it and `dead replay` reads it back."""

    id: str
    reason: str = ""
    original: str | None = None
    original_base64: bytes | None = None
    """This replaces `original` when the record is not UTF-8."""

    @classmethod
    def of(cls, letter: DeadLetter) -> Self:
        """Convert a stored dead letter for printing."""
        try:
            return cls(id=letter.id, reason=letter.reason, original=letter.original.decode())
        except UnicodeDecodeError:
            return cls(id=letter.id, reason=letter.reason, original_base64=letter.original)

    def applied_to(self, letter: DeadLetter) -> DeadLetter:
        """Return the stored dead letter with this corrected record in place of its original."""
        mended = self.original_base64 if self.original is None else self.original.encode()
        if mended is None:
            return letter
        return replace(letter, original=mended, is_tombstone=letter.is_tombstone and not mended)


def read_mended(path: Path) -> Iterator[ListedLetter]:
    """Read a file of corrected dead letters, in the form that `dead list` prints."""
    with path.open("rb") as lines:
        for number, line in enumerate(lines, 1):
            try:
                if line.strip():
                    yield msgspec.json.decode(line, type=ListedLetter)
            except (msgspec.DecodeError, UnicodeError) as error:
                raise UserError(
                    f"{path}, line {number}: {error}. Keep the form that `dead list` prints."
                ) from None


def replay(
    pipeline: Pipeline, reading: RecordOptions, mended: Iterable[ListedLetter] | None = None
) -> tuple[int, int]:
    """Process dead letters again. Return how many were tried, and how many are still unusable.

    Each keeps its first place among its review's versions, so it cannot undo a later edit.
    """
    with pipeline.database.read() as db:
        letters = {letter.id: letter for letter in dead_letters.all_letters(db)}
    if mended is not None:
        letters = {
            each.id: each.applied_to(letters[each.id]) for each in mended if each.id in letters
        }
    in_order = sorted(letters.values(), key=lambda letter: (letter.received_at, letter.position))
    reviews = ReviewStage(pipeline, InputDecoder(pipeline.settings, reading))
    for stage, is_feedback in ((reviews, False), (FeedbackStage(pipeline), True)):
        own = (letter for letter in in_order if letter.is_feedback == is_feedback)
        for batch in in_lists(own, _BATCH):
            forget = partial(dead_letters.drop, ids=[letter.id for letter in batch])
            stage.store(batch, forget)
    with pipeline.database.read() as db:
        return len(letters), len(dead_letters.with_ids(db, letters))
