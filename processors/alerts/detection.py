"""Show each review to the detectors once: when it first has both a date and a lexicon.

So an edit, a reassignment or a redelivery is never a fresh complaint. A live review is tested in
the transaction that stores it. History waits in a table, in the order of its own times. Detectors
keep all that they need in their own state, so batch sizes make no difference.

A product's detectors see its own copy of a syndicated review. The corpus's see only the first.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import Connection, delete, select, tuple_

from ...models.insights.detector import Alarm
from .. import corpora, reviews
from ..corpora import Corpus
from ..database.bulk import among, columns, select_among, upsert
from ..database.engine import Database
from ..database.schema import review_tags, stored_reviews, untested_reviews
from ..events import Mention
from ..reviews import StoredReview
from ..syndication import OTHER
from . import deliveries, detectors, records
from .confirming import NewProducts, confirm, is_whole_product
from .detectors import (
    LAPSES_AFTER,
    SENSITIVITY,
    DetectorState,
    Subject,
    Trials,
    Vocabulary,
    is_telling,
    vocabulary_of,
)
from .raising import raise_alert
from .records import Alert

_HISTORY_BATCH = 16_000
_EVENTS_REMEMBERED = 20
_review, _other, _untested = stored_reviews.c, OTHER.c, untested_reviews.c
_IS_WAITING = select(_untested.review_key).where(
    _untested.corpus_key == _other.corpus_key,
    _untested.created_at == _other.created_at,
    _untested.review_id == _other.review_id,
)
_IS_SYNDICATED = select(_other.key).where(
    _other.signature == _review.signature,
    _other.product_id.is_distinct_from(_review.product_id),
)
_SYNDICATED = select(_review.signature).where(_IS_SYNDICATED.exists()).distinct()
_TESTED = select(_other.review_id, _other.signature, _other.product_id).where(
    _other.created_at.is_not(None), ~_IS_WAITING.exists()
)
_Queued = tuple[int, str, int, bool]
"""A waiting review's time, id and key, and whether it arrived live."""


class Arrival(NamedTuple):
    """A version of a review that has just been stored."""

    stored: StoredReview
    replaced: StoredReview | None
    live: bool


class _Observation(NamedTuple):
    """What the detectors see of a review."""

    review_id: str
    created_at: int
    product_id: str | None
    events: dict[Subject, list[str]]
    outline: int
    """The `outline_of` its mentions, if it has a new term."""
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
            seen = _seen_in(
                vocabulary_of(db, corpus), review.product_id, review.rating, review.mentions
            )
            now[corpus].append(_Observation(review.review_id, created_at, *seen, live))
        else:
            later.append((corpus.key, created_at, review.review_id, key, live))
    upsert(db, untested_reviews, later)
    for corpus, observations in now.items():
        _test(db, corpus, observations)


def detect_in_history(database: Database) -> int:
    """Test the queued reviews of every corpus that is ready, and count the alerts they raise."""
    with database.read() as db:
        waiting = select(_untested.corpus_key).where(_untested.corpus_key == corpora.KEY)
        keys = db.scalars(select(corpora.KEY).where(waiting.exists())).all()
    raised = 0
    for corpus_key in keys:
        while (count := _test_oldest(database, corpus_key)) is not None:
            raised += count
    return raised


def _seen_in(
    vocabulary: Vocabulary,
    product_id: str | None,
    rating: float | None,
    mentions: Sequence[Mention],
) -> tuple[str | None, dict[Subject, list[str]], int]:
    """Give an observation's product, events and outline."""
    events = vocabulary.events(product_id, mentions)
    if detectors.is_low(rating) and any(each.polarity == "negative" for each in mentions):
        events[Subject("low_rating", product_id or "")] = []
    has_new_term = "new_term" in [subject.kind for subject in events]
    return product_id, events, detectors.outline_of(mentions) if has_new_term else 0


def _was_seen(stored: StoredReview, replaced: StoredReview | None) -> bool:
    """Say whether the detectors have counted an earlier version, dated and of the same product."""
    return bool(
        replaced
        and replaced.review.created_at
        and replaced.corpus.key == stored.corpus.key
        and replaced.review.product_id == stored.review.product_id
    )


def _test_oldest(database: Database, corpus_key: int) -> int | None:
    """Test one batch of queued reviews, and count its alerts. Return None if none can be tested."""
    # Reviews are loaded before our turn to write is taken, so that other writers get theirs.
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


def _oldest(db: Connection, corpus: Corpus) -> list[_Queued]:
    order = _untested.created_at, _untested.review_id
    query = select(*order, _untested.review_key, _untested.live)
    query = query.where(_untested.corpus_key == corpus.key).order_by(*order)
    return sorted(zip(*columns(db, select(query.limit(_HISTORY_BATCH).subquery())), strict=True))


def _observations(db: Connection, corpus: Corpus, queued: Sequence[_Queued]) -> list[_Observation]:
    query = select(_review.review_id, _review.product_id, _review.rating, review_tags.c.mentions)
    query = query.join_from(stored_reviews, review_tags, review_tags.c.review_key == _review.key)
    meant = among(db, _review.key, sorted(row[2] for row in queued))
    rows = db.execute(query.where(meant, _review.corpus_key + 0 == corpus.key)).all()
    vocabulary = vocabulary_of(db, corpus)
    found = {
        # Most reviews have no complaint, and so need no decoding.
        review_id: _seen_in(vocabulary, product_id, rating, reviews.decode_mentions(mentions))
        if '"negative"' in mentions
        else (product_id, {}, 0)
        for review_id, product_id, rating, mentions in rows
    }
    return [
        _Observation(review_id, created_at, *found.pop(review_id), bool(live))
        for created_at, review_id, _, live in queued
        if review_id in found
    ]


def _test(db: Connection, corpus: Corpus, observations: Sequence[_Observation]) -> int:
    """Show these reviews to the detectors in turn, and count the alerts that they raise."""
    batch, raised = _Batch(db, corpus, observations), 0
    for observation in observations:
        for alert in batch.test(observation):
            raised += 1
            if observation.live:
                deliveries.add(db, alert.id)
    batch.save()
    return raised


class _Batch:
    """The detectors that some reviews concern, loaded once and saved once."""

    def __init__(
        self, db: Connection, corpus: Corpus, observations: Sequence[_Observation]
    ) -> None:
        self._db, self._corpus = db, corpus
        subjects = {subject for each in observations for subject in each.events}
        products = {each.product_id or "" for each in observations}
        self._states = defaultdict(DetectorState, detectors.load(db, corpus.key, subjects))
        self._trials = detectors.load_trials(db, corpus.key, products)
        for product in (None, *products):
            self._trials.setdefault(product, Trials(0, corpus.lexicon_version))
        self._copies = _later_copies(db, [each.review_id for each in observations])
        self._new_products = NewProducts(db, corpus, products)

    def test(self, observation: _Observation) -> list[Alert]:
        """Count one review, and return the alerts that it raises."""
        is_copy = observation.review_id in self._copies
        self._trials[None].reviews += not is_copy
        self._trials[observation.product_id or ""].reviews += 1
        suspects = []
        for subject, details in observation.events.items():
            if subject.kind != "new_term" or not (is_copy or self._is_repeat(subject, observation)):
                state = self._states[subject]
                alarm = self._count(observation, subject, state, details)
                if alarm or self._new_products.may_be_bad(subject, state, observation.created_at):
                    suspects.append((subject, alarm))
        if not suspects:
            return []
        # The first alert may cover the others, so the most exact subject goes first.
        suspects.sort(key=lambda suspect: self._vagueness(*suspect))
        return [alert for suspect in suspects if (alert := self._raise(*suspect, observation.live))]

    def save(self) -> None:
        detectors.save(self._db, self._corpus.key, self._states)
        detectors.save_trials(self._db, self._corpus.key, self._trials)

    def _is_repeat(self, subject: Subject, seen: _Observation) -> bool:
        """Say whether a term comes in the same review as it last did, and remember this one."""
        state = self._states[subject]
        previous, state.last_outline = state.last_outline, seen.outline
        return previous == seen.outline != 0

    def _count(
        self, seen: _Observation, subject: Subject, state: DetectorState, details: list[str]
    ) -> Alarm | None:
        detector, incident = state.detector, state.detector.incident
        # Formats 1 to 4 began incidents on words such as "awful", which must run their course.
        tested = [at for at in details if is_telling(at) or (incident and at == incident.detail)]
        trial = self._trials[subject.product].reviews
        rearmed = seen.created_at > state.alarmed_at + LAPSES_AFTER
        alarm = detector.add(trial, tested, SENSITIVITY[subject.kind], rearmed=rearmed)
        state.first_at = state.first_at or seen.created_at
        state.recent.append((detector.latest, seen.review_id))
        del state.recent[:-_EVENTS_REMEMBERED]
        if incident and incident.latest == detector.latest:
            for alert_id in state.ongoing_alerts(detector.latest):
                records.enlist(self._db, [seen.review_id], alert_id)
        return alarm

    def _vagueness(self, subject: Subject, alarm: Alarm | None) -> tuple[float, ...]:
        return (
            subject.aspect not in vocabulary_of(self._db, self._corpus).defined,
            subject.kind == "new_term",
            is_whole_product(self._db, self._corpus, subject),
            subject.kind in ("fault", "low_rating"),
            -alarm.rise.surprise if alarm else 0,
        )

    def _raise(self, subject: Subject, alarm: Alarm | None, live: bool) -> Alert | None:
        db, corpus, state = self._db, self._corpus, self._states[subject]
        if alarm:
            trials = self._trials[subject.product]
            confirmed = confirm(db, corpus, subject, state, alarm, trials, live=live)
        else:
            confirmed = self._new_products.confirm(subject, state)
        return raise_alert(db, corpus, subject, state, confirmed) if confirmed else None


def _later_copies(db: Connection, review_ids: Sequence[str]) -> set[str]:
    """Find which of these reviews, tested in this order, repeat one tested on another product.

    The stored mark of a copy will not do, since the earliest of them may be the last to arrive.
    """
    shared = [each for [each] in select_among(db, _SYNDICATED, _review.review_id, review_ids)]
    if not shared:
        return set()
    turn = {review_id: place for place, review_id in enumerate(review_ids)}
    tested = select_among(db, _TESTED, _other.signature, shared)
    products: dict[int, set[str | None]] = {signature: set() for signature in shared}
    copies = set()
    for review_id, signature, product_id in sorted(tested, key=lambda row: turn.get(row[0], -1)):
        products[signature].add(product_id)
        if len(products[signature]) > 1:
            copies.add(review_id)
    return copies
