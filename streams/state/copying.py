"""Copy a state from one back end to another: to move it onto a cluster, or to back it up."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory

from ...models.errors import UserError
from ...models.iterables import in_lists
from ...processors import reviews
from ...processors.alerts import records as alerts
from ...processors.alerts.judging import judge_history
from ...processors.store.interface import Change, Collection, Store
from ..settings import Settings
from .backend import Backend, connect
from .embedded import DATABASE, Embedded

Document = tuple[tuple[Collection, str], bytes]
DERIVED = frozenset({Collection.WATCHES, Collection.RECOMMENDERS})
"""These are worked out from the reviews again, like every counter, and so are never copied."""
_COPIED = [each for each in Collection if each not in {*DERIVED, Collection.REVIEWS}]
_WRITTEN_MEANWHILE = {
    Collection.ALERTS,
    Collection.ATTEMPTS,
    Collection.LEARNERS,
    Collection.WEBHOOK_QUEUE,
}
"""A running service adds to these during a migration, so they are no sign of another state."""
_BATCH = 500


def changes(documents: Iterable[Document]) -> Iterator[Change]:
    """Changes that write the documents, and the index entries that belong with them."""
    for batch in in_lists(documents, _BATCH):
        change = Change()
        for (collection, key), value in batch:
            change.documents[collection][key] = value
            if collection is Collection.ALERTS:
                alerts.reindex(change, key, value)
        yield change


def migrate(source: Store, target: Backend) -> int:
    """Say how many reviews were copied. If it is interrupted, run it again."""
    for collection in (each for each in _COPIED if each not in _WRITTEN_MEANWHILE):
        for batch in in_lists(target.store.documents(collection), _BATCH):
            if source.get(collection, [key for key, _ in batch]) != [value for _, value in batch]:
                raise UserError(
                    f"The cluster has {collection} of its own, and two states cannot be merged. "
                    "Migrate to a new --prefix."
                )
    return _copy(source, target)


def back_up(settings: Settings, folder: Path) -> None:
    """The backup is an embedded state folder, which appears only when it is complete."""
    if folder.exists():
        raise UserError(f"{folder} exists already. Name a new folder for the backup.")
    folder.parent.mkdir(parents=True, exist_ok=True)
    with connect(settings) as source, TemporaryDirectory(dir=folder.parent) as scratch:
        partial = Path(scratch, "state")
        if isinstance(source, Embedded):
            partial.mkdir(mode=0o700)
            _snapshot(settings.state / DATABASE, partial / DATABASE)
        else:
            with closing(Embedded(replace(settings, state=partial), create=True)) as target:
                _copy(source.store, target)
                # Reviews copied late may name versions that were published meanwhile.
                _copy_documents(source.store, target.store)
        partial.rename(folder)


def _snapshot(database: Path, copy: Path) -> None:
    try:
        with closing(sqlite3.connect(database)) as db:
            db.execute("VACUUM INTO ?", (str(copy),))
        with closing(sqlite3.connect(copy)) as db:
            db.execute("PRAGMA journal_mode = WAL")
    except sqlite3.DatabaseError as error:
        raise UserError(f"Could not back up {database}: {error}.") from error


def _copy(source: Store, target: Backend) -> int:
    _copy_documents(source, target.store)
    stored = (reviews.decode(value) for _, value in source.documents(Collection.REVIEWS))
    applied = chain.from_iterable(target.record_history(in_lists(stored, _BATCH)))
    copied = sum(not each.review.deleted for each in applied)
    judge_history(target.store)
    target.record([], live=False)  # On a cluster this returns once Kafka has everything.
    return copied


def _copy_documents(source: Store, target: Store) -> None:
    documents = (((kind, key), value) for kind in _COPIED for key, value in source.documents(kind))
    for change in changes(documents):
        target.commit(change)
