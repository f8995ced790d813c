"""Show each review to the detectors once: when it first has both a date and a lexicon.

So an edit, a reassignment or a redelivery is never a fresh complaint. A live review is tested in
the transaction that stores it. History waits in a table, in the order of its own times. Detectors
keep all that they need in their own state, so batch sizes make no difference.

A product's detectors see its own copy of a syndicated review. The corpus's see only the first.
"""

from collections import defaultdict
from collections.abc import Sequence
from itertools import chain
from typing import Any, NamedTuple

from sqlalchemy import Connection, Row, delete, select, tuple_

from .. import corpora, reviews
from ..corpora import Corpus
from ..database.bulk import among, upsert
from ..database.engine import Database
from ..database.schema import review_tags, stored_reviews, untested_reviews
from ..events import Mention
from ..reviews import Stored
from . import deliveries, detectors, syndicated
from .detectors import SENSITIVITY, Detector, Subject, Trials, details_of, events
from .raising import raise_alert

_HISTORY_BATCH = 16_000
_EVENTS_REMEMBERED = 20
_untested = untested_reviews.c


class Arrival(NamedTuple):
    """A version of a review that has just been stored."""

    stored: Stored
    replaced: Stored | None
    live: bool


class _Observation(NamedTuple):
    review_id: str
    product_id: str | None
    events: dict[Subject, list[Mention]]
    live: bool
    """An alert that it raises goes to the webhook."""


def observe(db: Connection, arrivals: Sequence[Arrival]) -> None:
    """Test the live reviews now, and queue the others that the detectors have yet to see."""
    now: dict[Corpus, list[_Observation]] = defaultdict(list)
    later = []
    for stored, replaced, live in arrivals:
        key, corpus, created_at, review = stored
        if not (review.created_at and review.model) or _was_seen(stored, replaced):
            continue
        live = live and not replaced and bool(corpus.lexicon_version)
        # A rise is checked against earlier reviews, which must first follow the same lexicon.
        if live and not corpus.updating:
            happened = events(review.product_id, review.mentions)
            now[corpus].append(_Observation(review.review_id, review.product_id, happened, live))
        else:
            later.append((corpus.key, created_at, review.review_id, key, live))
    upsert(db, untested_reviews, later)
    for corpus, observations in now.items():
        _test(db, corpus, observations)


def detect_in_history(database: Database) -> int:
    """Test whatever waits and can be tested, and say how many alerts that raised."""
    with database.read() as db:
        waiting = select(_untested.corpus_key).where(_untested.corpus_key == corpora.KEY)
        keys = db.scalars(select(corpora.KEY).where(waiting.exists())).all()
    raised = 0
    for corpus_key in keys:
        while (count := _test_oldest(database, corpus_key)) is not None:
            raised += count
    return raised


def _was_seen(stored: Stored, replaced: Stored | None) -> bool:
    """If an edit supplies a date, or moves the review, its detectors have yet to hear of it."""
    return bool(
        replaced
        and replaced.review.created_at
        and replaced.corpus.key == stored.corpus.key
        and replaced.review.product_id == stored.review.product_id
    )


def _test_oldest(database: Database, corpus_key: int) -> int | None:
    """Reviews are loaded before our turn to write is taken, so that other writers get theirs."""
    with database.read() as db:
        corpus = corpora.get(db, corpus_key)
        if corpus.updating or not corpus.lexicon_version or not (queued := _oldest(db, corpus)):
            return None
        observations = _observations(db, corpus, queued)
    with database.write() as db:
        if corpora.get(db, corpus_key) != corpus:
            return 0
        if (current := _oldest(db, corpus)) != queued:
            queued, observations = current, _observations(db, corpus, current)
        if not queued:
            return None
        place = tuple_(_untested.created_at, _untested.review_id)
        tested = _untested.corpus_key == corpus.key, place <= tuple(queued[-1][:2])
        db.execute(delete(untested_reviews).where(*tested))
        return _test(db, corpus, observations)


def _oldest(db: Connection, corpus: Corpus) -> Sequence[Row[*tuple[Any, ...]]]:
    order = _untested.created_at, _untested.review_id
    query = select(*order, _untested.review_key, _untested.live)
    query = query.where(_untested.corpus_key == corpus.key).order_by(*order)
    return db.execute(query.limit(_HISTORY_BATCH)).all()


def _observations(
    db: Connection, corpus: Corpus, queued: Sequence[Row[*tuple[Any, ...]]]
) -> list[_Observation]:
    review = stored_reviews.c
    query = select(review.review_id, review.product_id, review_tags.c.mentions)
    query = query.join_from(stored_reviews, review_tags, review_tags.c.review_key == review.key)
    meant = among(db, review.key, sorted(row[2] for row in queued))
    rows = db.execute(query.where(meant, review.corpus_key + 0 == corpus.key)).all()
    found = {
        review_id: (product_id, events(product_id, reviews.decode_mentions(mentions)))
        for review_id, product_id, mentions in rows
    }
    return [_Observation(at, *found.pop(at), live) for _, at, _, live in queued if at in found]


def _test(db: Connection, corpus: Corpus, observations: Sequence[_Observation]) -> int:
    subjects = {subject for each in observations for subject in each.events}
    known = detectors.load(db, corpus.key, subjects)
    products = {each.product_id or "" for each in observations}
    trials = detectors.load_trials(db, corpus.key, products)
    for product in (None, *products):
        trials.setdefault(product, Trials(0, corpus.lexicon_version))
    raised, repeats = 0, syndicated.seen_before(db, [each.review_id for each in observations])
    for review_id, product_id, happened, live in observations:
        of_corpus, of_product = trials[None], trials[product_id or ""]
        of_corpus.reviews += review_id not in repeats
        of_product.reviews += 1
        for subject, mentions in happened.items():
            is_term = subject.kind == "new_term"
            if is_term and review_id in repeats:
                continue
            if (detector := known.get(subject)) is None:
                detector = known[subject] = Detector()
            own = of_corpus if is_term else of_product
            details = () if is_term else chain(*map(details_of, mentions))
            alarm = detector.watch.add(own.reviews, details, SENSITIVITY[subject.kind].threshold)
            detector.recent.append((detector.watch.latest, review_id))
            del detector.recent[:-_EVENTS_REMEMBERED]
            if alarm and (alert := raise_alert(db, corpus, subject, detector, alarm, own)):
                raised += 1
                if live:
                    deliveries.add(db, alert.id)
    detectors.save(db, corpus.key, known)
    detectors.save_trials(db, corpus.key, trials)
    return raised
