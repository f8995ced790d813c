"""Fill an empty database from format 1's tables, within the caller's transaction."""

import logging
from collections.abc import Mapping
from typing import Any

from msgspec import Struct
from msgspec.structs import replace
from sqlalchemy import Connection, select

from ....models.iterables import in_lists
from ....processors import corpora, dead_letters, times
from ....processors.alerts import detectors, records
from ....processors.alerts.detectors import DetectorState, Subject, Trials
from ....processors.alerts.records import Alert
from ....processors.database import schema
from ....processors.database.bulk import among, insert, upsert
from ....processors.dead_letters import DeadLetter
from ....processors.decoding.values import replace_unstorable
from ....processors.ingest import erased, imports
from ...settings import Settings
from .categories import Destination
from .documents import SEPARATOR, TABLES, UNTESTED, UNTESTED_LIVE, Documents, Name, decode
from .reviews import ReviewImport

_BATCH = 1000
log = logging.getLogger(__name__)


class _Import(Struct):
    fingerprint: str
    received: int
    first_ids: list[str]


class _Delivery(Struct):
    """A pending webhook delivery as format 1 stored it, with times in seconds."""

    raised: float
    due: float = 0
    deadline: float | None = None
    failures: int = 0


def import_documents(db: Connection, old: Documents, settings: Settings) -> None:
    """Copy all of format 1's data but the recommenders, which are fitted again when needed."""
    for batch in in_lists(old.all("erased"), _BATCH):
        erased.mark_hashed(db, (digest for digest, _ in batch))
    for content, value in old.all("imports"):
        if content != "latest":
            last = decode(value, _Import)
            received_at = last.received * 1000
            imports.record(
                db, content, imports.LastImport(last.fingerprint, received_at, last.first_ids)
            )
    reviews = ReviewImport(db, old, settings.model or ())
    # These come first, so that a review that turns out to be deleted can be taken out of them.
    _import_alerts(db, old, reviews.destinations)
    _import_detectors(db, old, reviews.destinations)
    reviews.run()
    _import_untested(db, old)
    _import_dead_letters(db, old)


def _import_alerts(
    db: Connection, old: Documents, destinations: Mapping[Name, Destination]
) -> None:
    known = corpora.by_key(db)
    for alert in old.decoded("alerts", Alert):
        destination = destinations[Name(alert.category, alert.language)]
        alert.category = known[destination.corpus_key].category
        alert.aspect_id = destination.aspect_ids.get(alert.aspect_id or "", alert.aspect_id)
        records.save(db, destination.corpus_key, alert)
        if stored := old.get("outbox", "webhook", alert.id):
            waiting = decode(stored, _Delivery)
            seconds = waiting.raised, waiting.due, waiting.deadline
            moments = (None if each is None else round(each * times.SECOND) for each in seconds)
            insert(db, schema.webhook_deliveries, [(alert.id, *moments, waiting.failures)])


def _import_detectors(
    db: Connection, old: Documents, destinations: Mapping[Name, Destination]
) -> None:
    """Copy the detectors' states. Of two spellings' tests of a product, the longer is kept.

    They cannot be added together.
    """
    tested_in: dict[tuple[int, str | None], Name] = {}
    for name, product, reviews, version in sorted(old.trials(), key=lambda row: -row[2]):
        if name in destinations:
            corpus_key = destinations[name].corpus_key
            if tested_in.setdefault((corpus_key, product), name) == name:
                # Format 1 counted other words as new terms, as if by another lexicon.
                trials = Trials(reviews, 0 if product is None else version)
                detectors.save_trials(db, corpus_key, {product: trials})
    for key, value in old.all("watches"):
        kind, *parts = key.split(SEPARATOR, 4)
        if len(parts) < 4 or not (destination := destinations.get(name := Name(*parts[:2]))):
            continue
        product, about = parts[2:]
        if kind == "complaint":
            subject = Subject("complaint", product, destination.aspect_ids.get(about, about))
        else:
            subject = Subject("new_term", detectors.term_form(replace_unstorable(about)))
        if tested_in.get((destination.corpus_key, subject.product)) == name:
            detectors.save(db, destination.corpus_key, {subject: decode(value, DetectorState)})


def _import_untested(db: Connection, old: Documents) -> None:
    review = schema.stored_reviews.c
    query = select(review.corpus_key, review.created_at, review.review_id, review.key)
    query = query.where(review.created_at.is_not(None))
    for index, live in ((UNTESTED, False), (UNTESTED_LIVE, True)):
        for ids in in_lists(old.listed(index), _BATCH):
            found = db.execute(query.where(among(db, review.review_id, ids))).all()
            upsert(db, schema.untested_reviews, [(*row, live) for row in found])


def _import_dead_letters(db: Connection, old: Documents) -> None:
    """Copy the dead letters. Their retention starts now, so that migrating expires none."""
    arrival = ", ".join(
        f"json_extract(CAST(value AS TEXT), '$.{at}')" for at in ("time", "position")
    )
    for _, value in old.all("rejected", order=arrival):
        letter = decode(value, DeadLetter)
        is_feedback = letter.source.rpartition("/")[0].endswith("feedback")
        received_at = max(0, letter.time) * 1000
        dead_letters.keep(db, [replace(letter, received_at=received_at, is_feedback=is_feedback)])


def migrate_in_place(db: Connection, settings: Settings) -> None:
    """Fill a SQLite file's new tables from its old ones and drop those, in one transaction."""
    log.info("Migrating %s from format 1. It is safe to interrupt.", settings.state)
    connection: Any = db.connection.driver_connection
    import_documents(db, Documents(connection), settings)
    for table in TABLES:
        db.exec_driver_sql(f"DROP TABLE {table}")
