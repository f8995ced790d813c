"""Import an uploaded file as `run` would, and keep a report of it for anyone who asks later."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from threading import Event, Thread

from ...models.discovery.options import BuildOptions
from ...models.errors import UnavailableError, UserError, without_paths
from ...processors.decoding.values import replace_unstorable
from ..files.options import ReadOptions
from ..files.questions import AmbiguousFileError
from ..files.reading import open_reviews
from ..runtime import import_reports
from ..runtime.erasing import drop_erased_rejects
from ..runtime.import_reports import Imported
from ..runtime.importing import add_aspects, row_validator, store_files
from ..runtime.pipeline import Pipeline

log = logging.getLogger(__name__)
_SAVE_SECONDS = 1.0
_UNAVAILABLE = "The database or the disk could not be used. The server's log says why."


class Upload:
    """One file's import. Its report is saved as it goes, and however it ends."""

    def __init__(self, pipeline: Pipeline, report: Imported) -> None:
        self._pipeline, self._report = pipeline, report
        self._validator = row_validator(pipeline.database, pipeline.settings)

    def run(self, path: Path, reading: ReadOptions, learning: BuildOptions) -> Imported:
        """Store the file and learn any missing lexicons, and return the finished report."""
        report = self._report
        with self._saving():
            try:
                grown = self._store(path, reading)
                failures = add_aspects(self._pipeline, learning, grown, self._progress)
                report.failures = list(map(without_paths, failures))
            except AmbiguousFileError as error:
                report.error = error.question.text
                raise
            except (UnavailableError, OSError) as error:
                log.warning("Could not import %s. %s", report.name, error)
                report.error = _UNAVAILABLE
                raise UnavailableError(_UNAVAILABLE) from None
            except UserError as error:
                report.error = replace_unstorable(without_paths(str(error)))
                raise type(error)("\n".join([*report.notes, report.error])) from None
            except Exception:
                report.error = import_reports.INTERRUPTED
                raise
        return report

    def _store(self, path: Path, reading: ReadOptions) -> list[int]:
        pipeline, report, validator = self._pipeline, self._report, self._validator
        with open_reviews(path, reading) as file:
            try:
                return store_files(pipeline, [file], validator, report, self._progress)
            finally:
                report.notes = [replace_unstorable(f"{file.name}: {note}") for note in file.notes]
                report.notes += map(replace_unstorable, validator.first_reasons)
                report.rejected = validator.rejected
                report.categories = dict(validator.categories.most_common())
                if validator.rejects:
                    report.rejects, report.options = validator.rejects.name, file.settled_options
                    # A user may have been erased while their row was on its way to the file.
                    drop_erased_rejects(pipeline.database, validator.rejects)

    @contextmanager
    def _progress(self, task: str, *, measured: bool = True) -> Iterator[Callable[[float], None]]:
        self._report.task, self._report.share = task, 0 if measured else None
        yield lambda share: setattr(self._report, "share", share)
        self._report.share = 1 if measured else None

    @contextmanager
    def _saving(self) -> Iterator[None]:
        """Save the report from a thread, so that a long step cannot make the import look dead."""
        report, ended = self._report, Event()

        def keep_saving() -> None:
            while not ended.wait(_SAVE_SECONDS):
                self._save()

        (saver := Thread(target=keep_saving, daemon=True)).start()
        try:
            yield
        finally:
            ended.set()
            saver.join()
            report.state = "failed" if report.error else "done"
            report.task = report.share = None
            self._save()

    def _save(self) -> None:
        report = self._report
        report.summary = str(report)
        # A file is read far ahead of its being stored, and only what is stored counts as done.
        stored = min(report.usable / max(self._validator.categories.total(), 1), 1)
        share = report.share and round(report.share * stored, 3)
        with suppress(UnavailableError), self._pipeline.database.write() as db:
            import_reports.save(db, replace(report, share=share))
