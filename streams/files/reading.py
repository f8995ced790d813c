"""Read a file or DataFrame as reviews. A row that cannot be used comes out as `Rejected`."""

from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import cached_property
from pathlib import Path
from typing import IO

from ...models.errors import UserError
from ...processors.decoding import BadRecord
from ...processors.decoding.ratings import STARS
from ...processors.events import Rejected, Review
from .authors import authors_of, authors_of_row
from .columns import requested_columns
from .formats import table_of
from .formats.json_lines import row_batches
from .formats.table import Row, Table
from .identity import Occurrences, digest
from .inference import given_layout, infer_schema
from .names import is_known
from .options import ReadOptions
from .questions import with_file_name
from .record_layouts import RecordLayouts
from .source import Source

Record = tuple[int, Review | Rejected]
"""A record is a row's position, with its review or the reason that it has none."""


class ReviewFile:
    """An open file or DataFrame whose layout has been inferred. It can be read many times."""

    def __init__(self, source: Source | Table, options: ReadOptions) -> None:
        self.name = source.name
        self.options = options
        given = given_layout(options, options.source)
        self.table = source if isinstance(source, Table) else open_table(source, options)
        try:
            self.layout, self.description = infer_schema(self.table, given, options)
        except UserError as error:
            raise with_file_name(self.name, error) from None

    @property
    def notes(self) -> list[str]:
        """Return lines that say how the file was understood, for the user to check."""
        return self.description.lines()

    @property
    def settled_options(self) -> dict[str, list[str]]:
        """Return the options under which a few of its rows would be read as in the whole file.

        A few rows cannot show the file's scale or its order of dates, so those are spelt out.
        """
        given, layout = self.options, self.layout
        columns = list(given.column or ())
        if layout.columns.get("review_id") == [] and "review_id=" not in columns:
            columns.append("review_id=")
        single = {
            "category": given.category,
            "source": given.source,
            "catalogue": given.catalogue,
            "rating_scale": None if layout.scale == STARS else layout.scale,
            "lowest_rating": layout.lowest,
            "date_order": layout.date_order,
        }
        options = {name: [str(value)] for name, value in single.items() if value is not None}
        return ({"column": columns} if columns else {}) | options

    @property
    def id_column_was_named(self) -> bool:
        """Tell whether the user gave --column review_id=NAME."""
        return bool(requested_columns(self.options.column).get("review_id"))

    @cached_property
    def named_user_column(self) -> str | None:
        """Return the column given by --column user_id=NAME, as the file spells it."""
        named = requested_columns(self.options.column).get("user_id")
        return self.layout.columns["user_id"][0] if named else None

    @property
    def guessed_id_column(self) -> str | None:
        """Return the column of ids, unless it has our own name or the user named it."""
        names = self.layout.columns.get("review_id")
        guessed = names != ["review_id"] and not self.id_column_was_named
        return names[0] if names and guessed else None

    def authors_of(self, rejected: Rejected) -> set[str]:
        """Return the ids of the users to whom one of this file's bad rows may belong."""
        if header := self.table.rejects_header:
            return authors_of_row(rejected.original, header, user_column=self.named_user_column)
        return authors_of(rejected.original, user_column=self.named_user_column)

    def records(self) -> Generator[Record, None, None]:
        """Read from the first row, and yield each row's position with its review or rejection."""
        with closing(Occurrences()) as seen:
            for row in self.table.rows():
                try:
                    yield row.position, self.layout.review(_require_readable(row).fields, seen)
                except BadRecord as error:
                    yield _rejected(self.name, row, error, self.table.original(row))

    def progress(self) -> float:
        """Return how far the latest `records()` has come, from 0 to 1."""
        return self.table.progress()

    @cached_property
    def content_hash(self) -> str:
        """Return a hash of the file's bytes."""
        return self.table.digest().hex()

    @cached_property
    def fingerprint(self) -> str:
        """Return a hash of the content and the options, whatever the file is called."""
        given, catalogue = self.options, self.layout.catalogue
        return digest(
            self.content_hash,
            catalogue.digest if catalogue else None,
            ascii([given.column or None, given.category, given.encoding]),
            given.date_order,
            given.rating_scale,
            *([given.source] if given.source else []),
            *([] if given.lowest_rating is None else [given.lowest_rating]),
        ).hex()


def open_table(source: Source, options: ReadOptions) -> Table:
    """Open a file as rows, before anything is known of what their columns mean."""
    requested = {name for names in requested_columns(options.column).values() for name in names}
    return table_of(
        source, options.encoding, lambda name: name.strip() in requested or is_known(name)
    )


@contextmanager
def open_reviews(path: Path | Table, options: ReadOptions) -> Iterator[ReviewFile]:
    """Open a file or a table as reviews, and delete any temporary copy afterwards."""
    with ExitStack() as cleanup:
        yield ReviewFile(path if isinstance(path, Table) else Source(path, cleanup), options)


def read_stream(stream: IO[bytes], options: ReadOptions) -> Iterator[list[Record]]:
    """Read JSON Lines in batches of whatever has arrived, so a live pipe is answered at once.

    There is no looking ahead, so each record is judged alone, as on Kafka.
    """
    layouts = RecordLayouts(options, options.source)

    def read(row: Row) -> Record:
        try:
            fields = _require_readable(row).fields
            return row.position, layouts.layout_of(fields).review(fields, seen)
        except UserError as error:
            return _rejected("stdin", row, error, row.raw)

    with closing(Occurrences()) as seen:
        for rows in row_batches(stream):
            yield list(map(read, rows))


def _require_readable(row: Row) -> Row:
    if row.problem:
        raise BadRecord(row.problem)
    return row


def _rejected(source: str, row: Row, error: UserError, original: bytes) -> Record:
    position = row.position
    return position, Rejected(
        source=source, position=position, reason=str(error), original=original
    )
