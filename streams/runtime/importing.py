"""Import files: tag and store their reviews, and learn a lexicon for each corpus that needs one.

This is the way in for `run`, for an upload and for a DataFrame. `files.reading` turns each row into
a review, `RowValidator` sets the bad rows aside, and `Pipeline.ingest_history` stores the rest.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, suppress
from functools import partial
from operator import attrgetter
from pathlib import Path

from ...models.discovery.options import BuildOptions
from ...models.errors import UnavailableError, UserError
from ...processors import corpora
from ...processors.database.engine import Database
from ...processors.defining import refit_definitions
from ...processors.encoding import Encoding, NoEncoderError
from ...processors.ingest.admit import Revision, Status, Submission
from ...processors.ingest.erased import erased_among
from ...processors.retraining import borrowing
from ...processors.retraining.learning import ProgressCallback, retrain
from ..files.formats.table import Table
from ..files.options import ReadOptions
from ..files.questions import OTHER_CATEGORIES, AmbiguousFileError
from ..files.reading import ReviewFile, open_reviews
from ..settings import Settings
from ..terminal.progress import ProgressReporter, progress
from .erasing import expire_unusable_records
from .id_clashes import register
from .import_reports import ImportReport
from .pipeline import Pipeline
from .pool import batched
from .row_validation import RowValidator


def import_files(
    pipeline: Pipeline, paths: Sequence[Path | Table], reading: ReadOptions, learning: BuildOptions
) -> ImportReport:
    """Store the files' reviews, learn any missing lexicons, and report what became of each row."""
    report, validator = ImportReport(), row_validator(pipeline.database, pipeline.settings)
    with ExitStack() as stack:
        files = [stack.enter_context(open_reviews(path, reading)) for path in paths]
        grown = store_files(pipeline, files, validator, report)
    report.rejected = validator.rejected
    report.failures = add_aspects(pipeline, learning, grown)
    return report


def store_files(
    pipeline: Pipeline,
    files: Sequence[ReviewFile],
    validator: RowValidator,
    report: ImportReport,
    progress: ProgressReporter = progress,
) -> list[int]:
    """Tag and store the files' good rows, and return the keys of the corpora whose sizes changed.

    The rows are counted in `report` after each commit.
    """
    arrivals = register(pipeline.database, files)
    expire_unusable_records(pipeline.database, pipeline.settings)
    pipeline.adopt_taggers()
    sizes_before = _sizes(pipeline.database)
    for file, arrival in zip(files, arrivals, strict=True):
        batches = batches_of(file, arrival, validator, progress)
        for admissions, _ in pipeline.ingest_history(batches):
            report.count(admissions)
            if refused := next((a for a in admissions if a.status is Status.REJECTED), None):
                cause = f"{file.name}: {refused.reason}."
                if str(refused.reason).startswith("category"):
                    raise AmbiguousFileError(cause, *OTHER_CATEGORIES)
                raise UserError(cause)
    return sorted(key for key, _ in _sizes(pipeline.database).items() - sizes_before.items())


def add_aspects(
    pipeline: Pipeline,
    learning: BuildOptions,
    grown: list[int],
    progress: ProgressReporter = progress,
) -> list[str]:
    """Learn the missing lexicons and assign the reviews by them. Return why any were not learnt.

    `grown` holds the keys of the corpora whose sizes changed, as `store_files` returns them.
    """
    pipeline.reassign(progress)
    failures = list(_learn_missing_lexicons(pipeline.database, learning, progress))
    # Without the encoder, a defined aspect is still counted in the wordings that it knows.
    with suppress(NoEncoderError):
        for key in grown:
            refit_definitions(Encoding(pipeline.database, learning.encoder), key)
    pipeline.catch_up(progress)
    return failures


def row_validator(database: Database | None, settings: Settings) -> RowValidator:
    """Make a validator that saves bad rows in the rejects folder, except erased users' rows."""

    def any_erased(user_ids: set[str]) -> bool:
        if database is None:
            return False
        with database.read() as db:
            return bool(erased_among(db, user_ids))

    return RowValidator(settings.rejects_folder, any_erased)


def batches_of(
    file: ReviewFile, arrival: int, validator: RowValidator, progress: ProgressReporter = progress
) -> Iterator[list[Submission]]:
    """Yield a file's valid reviews in batches that are ready for the pipeline.

    Each review's revision is the file's time of arrival and the row's position, so a later file or
    a later row replaces an earlier one.
    """
    confirmed = file.id_column_was_named
    rows = validator.reviews(file)
    submissions = (
        Submission(row, Revision(arrival, at), from_file=True, ids_confirmed=confirmed)
        for at, row in rows
    )
    with progress(f"Reading {file.name}") as report:
        for batch in batched(submissions, attrgetter("review")):
            yield batch
            report(file.progress())


def _sizes(database: Database) -> dict[int, int]:
    with database.read() as db:
        return corpora.sizes(db)


def _learn_missing_lexicons(
    database: Database, options: BuildOptions, progress: ProgressReporter
) -> Iterator[str]:
    """Learn each missing lexicon, and yield the reason for each failure.

    A corpus with too few reviews is skipped, which is not a failure.
    """
    with database.read() as db:
        work: dict[str, Callable[[ProgressCallback], object]] = {
            str(corpus): partial(retrain, database, corpus.key, options, cause)
            for corpus, stage in borrowing.stages(db).items()
            if (cause := borrowing.first_cause(db, corpus, stage))
        }
        for language in borrowing.languages_of_borrowers(db):
            work[f"small categories ({language})"] = partial(
                borrowing.lend, database, language, options, ()
            )
    for name, learn in work.items():
        try:
            with progress(f"Learning the aspects of {name}", measured=False) as report:
                learn(report)
        except UnavailableError:
            raise
        except UserError as error:
            yield str(error)
