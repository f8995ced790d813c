"""The functions that change what is stored: `run`, `feedback`, `add_aspect`, `acknowledge`."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple, Unpack

import msgspec

from ...models.discovery.options import DEFAULT_ENCODER, BuildOptions, Method
from ...models.errors import UserError
from ...models.lexicon.edits import AddAspect
from ...models.lexicon.lexicon import Lexicon
from ...processors.encoding import Encoding
from ...processors.queries import alerts
from ...processors.queries.recap import CorpusRecap, recap_corpora
from ...processors.queries.selection import Selection
from ..files.frames import DataFrame, file_or_table
from ..runtime.curating import add_and_count, correct_and_learn
from ..runtime.import_reports import ImportReport
from ..runtime.importing import import_files
from ..runtime.pipeline import open_pipeline
from ..terminal.recap import recap_text
from .keywords import (
    STATE,
    Location,
    ReadingKeywords,
    as_strings,
    public,
    read_options,
    settings_of,
)


class RunResult(NamedTuple):
    """What became of the rows, and a recap of each category. Printing it shows the recap."""

    report: ImportReport
    categories: list[CorpusRecap]

    def __str__(self) -> str:
        return recap_text(self.categories)

    def __repr__(self) -> str:
        return f"{self.report}\n{self}"


@public
def run(
    *reviews: Location | DataFrame,
    state: Location = STATE,
    database: str | None = None,
    method: Method = "default",
    **keywords: Unpack[ReadingKeywords],
) -> RunResult:
    """Read files or DataFrames of reviews, learn their aspects, and store them tagged.

    They are stored in the folder `state`, or in PostgreSQL if `database` is its URL. Running the
    same reviews again changes nothing. Rows that cannot be used are reported and set aside.
    `method` is the way that aspects are discovered.

    The result's `.report` counts what became of the rows. Printing it shows a recap.
    """
    sources, reading = list(map(file_or_table, reviews)), read_options(keywords)
    learning = BuildOptions(method=method)
    with open_pipeline(settings_of(state, database), create=True) as pipeline:
        report = import_files(pipeline, sources, reading, learning)
        report.raise_failure()
        with pipeline.database.read() as db:
            return RunResult(report, recap_corpora(Selection.of(db), Encoding(pipeline.database)))


@public
def feedback(
    corrections: Iterable[Mapping[str, Any]] | Mapping[str, Any],
    state: Location = STATE,
    *,
    database: str | None = None,
) -> list[str]:
    """Correct stored mentions, and learn from the corrections.

    Each correction is a dict with the fields that `aspectstream feedback` reads. The result has
    the reason for each correction that was refused.
    """
    given = [corrections] if isinstance(corrections, Mapping) else corrections
    try:
        records = [(f"Correction {n}", msgspec.json.encode(at)) for n, at in enumerate(given, 1)]
    except (TypeError, UnicodeError) as error:
        raise UserError(f"Give each correction as a dict of plain values. {error}.") from None
    with open_pipeline(settings_of(state, database)) as pipeline:
        return correct_and_learn(pipeline, records)


@public
def add_aspect(
    category: str,
    name: str,
    state: Location = STATE,
    *,
    database: str | None = None,
    examples: Iterable[str] = (),
    rejected: Iterable[str] = (),
    terms: Iterable[str] = (),
    under: str | None = None,
    language: str | None = None,
    encoder: str = DEFAULT_ENCODER,
) -> Lexicon:
    """Define an aspect of a category by its meaning, and count it in the stored reviews.

    `examples` are sentences that speak of it, and `rejected` are similar ones that do not. `terms`
    always count as mentions of it. `under` makes it a sub-aspect of another aspect. Calling this
    again with the same name adds to the definition. The result is the category's new lexicon.
    """
    edit = AddAspect(name, as_strings(examples), as_strings(rejected), as_strings(terms), under)
    return add_and_count(settings_of(state, database), encoder, category, language, edit)


@public
def acknowledge(
    alert_id: str, state: Location = STATE, *, database: str | None = None
) -> alerts.AlertRow:
    """Mark the alert that has this id as handled, so that it is no longer open, and return it."""
    with open_pipeline(settings_of(state, database)) as pipeline:
        return alerts.acknowledge(pipeline.database, [str(alert_id)])[0]
