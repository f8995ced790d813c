"""Take deleted reviews out of the alerts that quote them, and out of the detectors' state."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import chain

from sqlalchemy import Connection, delete

from ..database.bulk import among
from ..database.schema import untested_reviews
from ..events import TaggedReview
from ..reviews import Stored
from . import detectors, records
from .detectors import Subject, details_of, events, term_form


def forget(db: Connection, deleted: Sequence[Stored]) -> None:
    by_corpus: dict[int, list[TaggedReview]] = defaultdict(list)
    for stored in deleted:
        by_corpus[stored.corpus.key].append(stored.review)
    if deleted:
        records.forget_reviews(db, {stored.review.review_id for stored in deleted})
    for corpus_key, own in by_corpus.items():
        column = untested_reviews.c
        dates = among(db, column.created_at, {stored.sorted_at for stored in deleted})
        ids = among(db, column.review_id, [review.review_id for review in own])
        db.execute(delete(untested_reviews).where(column.corpus_key == corpus_key, dates, ids))
        _forget_events(db, corpus_key, own)


def _forget_events(db: Connection, corpus_key: int, deleted: list[TaggedReview]) -> None:
    """Each review's id goes, and so does any word of it that few other reviews have used."""
    said = {review.review_id: _details(review) for review in deleted}
    known = detectors.load(db, corpus_key, set(chain.from_iterable(said.values())))
    for review_id, details in said.items():
        for subject in details.keys() & known.keys():
            detector = known[subject]
            detector.recent = [event for event in detector.recent if event[1] != review_id]
            detector.watch.withdraw(details[subject])
            if not detector.watch.paths and not detector.alert_id:
                detectors.drop(db, corpus_key, subject)
                del known[subject]
    detectors.save(db, corpus_key, known)


def _details(review: TaggedReview) -> dict[Subject, list[str]]:
    # A term that has an aspect now may have had none when the review was tested.
    details: dict[Subject, list[str]] = {
        Subject("new_term", term_form(each.term)): [] for each in review.mentions
    }
    for subject, mentions in events(review.product_id, review.mentions).items():
        details[subject] = [*chain(*map(details_of, mentions))]
    return details
