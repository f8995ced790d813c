"""Take deleted reviews out of the alerts that quote them, and out of the tests' state."""

from collections.abc import Sequence
from itertools import chain

from ..contribution import term_form
from ..events import TaggedReview
from ..store.interface import Collection
from ..store.transaction import Transaction
from . import records
from .subjects import Subject, decode_state, details_of, encode_state, events


def forget(transaction: Transaction, deleted: Sequence[TaggedReview]) -> None:
    _forget_quotes(transaction, {review.review_id for review in deleted})
    for review in deleted:
        _forget_events(transaction, review)


def _forget_quotes(transaction: Transaction, gone: set[str]) -> None:
    citing = [
        alert_id
        for alert_id, stored in transaction.store.documents(Collection.ALERTS)
        if not gone.isdisjoint(records.decode(stored).review_ids)
    ]
    for alert in map(records.decode, transaction.read(Collection.ALERTS, citing).values()):
        alert.review_ids = [each for each in alert.review_ids if each not in gone]
        alert.evidence = [each for each in alert.evidence if each.review_id not in gone]
        transaction.put(Collection.ALERTS, alert.id, records.encode(alert))


def _forget_events(transaction: Transaction, review: TaggedReview) -> None:
    """Its id goes, and so does any word of it that few other reviews have used."""
    # A term that has an aspect now may have had none when the review was judged.
    terms = (Subject(review.shelf, None, term_form(each.term)) for each in review.mentions)
    details: dict[str, list[str]] = {subject.key: [] for subject in terms}
    for subject, mentions in events(review):
        details[subject.key] = [*chain(*map(details_of, mentions))]
    for name, stored in transaction.read(Collection.WATCHES, details).items():
        state = decode_state(stored)
        state.recent = [event for event in state.recent if event[1] != review.review_id]
        state.watch.withdraw(details[name])
        kept = state.watch.paths or state.alert_id
        transaction.put(Collection.WATCHES, name, encode_state(state) if kept else None)
