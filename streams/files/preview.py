"""Show how a file would be read, before anything is stored."""

from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack, closing
from itertools import islice
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from ...processors.decoding.values import replace_unstorable
from ...processors.events import Rejected, Review
from .columns import Columns, sample_of
from .formats.table import Table
from .inference import first_rows
from .options import ReadOptions
from .questions import AmbiguousFileError, Question
from .reading import ReviewFile, open_table
from .rejects import RejectedRow
from .source import Source

_ROWS_TRIED, _SHOWN, _MOST_COLUMNS = 1000, 3, 200
_LONGEST_CELL, _LONGEST_TEXT = 80, 160


class Column(Struct):
    """A column of the file, with some of its values."""

    name: str
    examples: list[str]
    """These are the starts of its first few different values."""


class Preview(Struct):
    """A file's columns, and either a question about it or what its first rows would become."""

    columns: list[Column]
    question: Question | None = None
    """The file cannot be imported until this is answered."""
    fields: Columns = {}
    """This maps each field of a review to the columns that it is taken from."""
    notes: list[str] = []
    doubts: list[Question] = []
    """These decisions were made for the user, who may overrule them."""
    rows_tried: int = 0
    categories: dict[str, int] = {}
    """This counts the tried rows in each category."""
    reviews: list[Review] = []
    """These are the first few reviews, with their texts cut short."""
    rejected: int = 0
    """This many of the rows that were tried cannot be used."""
    first_rejected: list[RejectedRow] = []


def preview(path: Path, options: ReadOptions, check: Callable[[ReviewFile], object]) -> Preview:
    """Read a file's first rows. `check` may raise a question that depends on what is stored."""
    shown = Preview([])
    with ExitStack() as cleanup:
        try:
            table = open_table(Source(path, cleanup), options)
            shown.columns = _columns(table)
            file = ReviewFile(table, options)
            _try_first_rows(file, shown)
            check(file)
        except AmbiguousFileError as error:
            shown.question = error.question
    return shown


def _columns(table: Table) -> list[Column]:
    def examples(values: list[object]) -> list[str]:
        different = dict.fromkeys(_cut(str(value), _LONGEST_CELL) for value in values)
        return list(islice(different, _SHOWN))

    sample = sample_of([row.fields for row in first_rows(table)])
    columns = islice(sample.items(), _MOST_COLUMNS)
    return [Column(replace_unstorable(name), examples(values)) for name, values in columns]


def _try_first_rows(file: ReviewFile, shown: Preview) -> None:
    with closing(file.records()) as records:
        rows = [row for _, row in islice(records, _ROWS_TRIED)]
    reviews = [row for row in rows if isinstance(row, Review) and not row.deleted]
    rejected = [row for row in rows if isinstance(row, Rejected)]
    notes = file.description.notes
    shown.fields = {
        field: list(map(replace_unstorable, own)) for field, own in file.layout.columns.items()
    }
    shown.notes = [replace_unstorable(note) for note in notes if isinstance(note, str)]
    shown.doubts = [note for note in notes if isinstance(note, Question)]
    shown.rows_tried, shown.rejected = len(rows), len(rejected)
    shown.categories = dict(Counter(review.category for review in reviews).most_common())
    shown.reviews = [
        replace(review, text=review.text and _cut(review.text, _LONGEST_TEXT), extra=None)
        for review in reviews[:_SHOWN]
    ]
    shown.first_rejected = [
        RejectedRow.of(row.position, row.reason, row.original) for row in rejected[:_SHOWN]
    ]


def _cut(text: str, longest: int) -> str:
    return replace_unstorable(text[:longest]) + "…" * (len(text) > longest)
