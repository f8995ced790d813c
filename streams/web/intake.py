"""Take in posted reviews. Posts that arrive together share one commit."""

import time
from collections.abc import Sequence
from concurrent.futures import Future
from queue import SimpleQueue
from secrets import token_hex
from threading import Thread

from msgspec import Struct

from ...processors import imports
from ...processors.decoding import BadRecord, CategoryLimit, decode_review, parse_object
from ...processors.decoding.values import identifier
from ...processors.events import Review
from ...processors.people.markers import erased_among
from ...processors.queries.shelves import shelves
from ...processors.store.transaction import Transaction
from .. import metrics
from ..state.backend import Backend
from .bodies import Posted, Refused
from .errors import BusyError

MOST_BACKLOG = 100_000
_MOST_TOGETHER = 4000
_Post = tuple[list[Review], Future[list[str | None]]]


class Receipt(Struct):
    accepted: int
    """So many records are durable."""
    review_ids: list[str | None]
    """One for each record, in order: its id, given or new, or null if it was rejected."""
    rejected: list[Refused]


class Intake:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._categories = CategoryLimit(shelf.category for shelf in shelves(backend.store))
        self._waiting: SimpleQueue[_Post] = SimpleQueue()
        Thread(target=self._commit_for_ever, name="intake", daemon=True).start()

    def accept(self, records: Sequence[Posted]) -> Receipt:
        if (backlog := self._backend.backlog()) > MOST_BACKLOG:
            raise BusyError(f"{backlog:,} reviews are waiting for workers. Send these again later.")
        reviews, rejected = decode_all(records)
        outcome: Future[list[str | None]] = Future()
        self._waiting.put((list(reviews.values()), outcome))
        ids = {}
        for (position, review), fault in zip(reviews.items(), outcome.result(), strict=True):
            if fault:
                rejected.append(Refused(position, fault, review.review_id))
            else:
                ids[position] = review.review_id
        metrics.DEAD_LETTERS.labels("http").inc(len(rejected))
        rejected.sort(key=lambda each: each.position)
        return Receipt(len(ids), [ids.get(each.position) for each in records], rejected)

    def _commit_for_ever(self) -> None:
        while True:
            posts = [self._waiting.get()]
            reviews = list(posts[0][0])
            while len(reviews) < _MOST_TOGETHER and not self._waiting.empty():
                posts.append(self._waiting.get())
                reviews += posts[-1][0]
            try:
                faults = iter(self._commit(reviews))
            except Exception as error:
                for _, outcome in posts:
                    outcome.set_exception(error)
            else:
                for own, outcome in posts:
                    outcome.set_result([next(faults) for _ in own])

    def _commit(self, reviews: list[Review]) -> list[str | None]:
        """Submit those that will count, and say why each of the others would not."""
        store, now = self._backend.store, time.time_ns() // 1_000_000
        erased = erased_among(Transaction(store), (review.user_id for review in reviews))
        stored = zip(reviews, imports.held(store, reviews), strict=True)
        latest = {review.review_id: held for review, held in stored}
        faults = []
        for review in reviews:
            review.receive(now, 0)
            assert review.revision
            held = latest[review.review_id]
            if not (fault := self._fault(review, held, erased)):
                if held and not review.created_at:
                    review.created_at = held.created_at  # An edit stays in its review's week.
                latest[review.review_id] = imports.Held(
                    review.revision, review.deleted, review.created_at
                )
            faults.append(fault)
        if kept := [review for review, fault in zip(reviews, faults, strict=True) if not fault]:
            self._backend.submit(kept)
        return faults

    def _fault(self, review: Review, held: imports.Held | None, erased: set[str]) -> str | None:
        assert review.revision
        if review.deleted and not review.updated_at:
            return None
        if review.user_id in erased and not review.deleted:
            return "its user was erased, and their reviews are never stored again"
        if held and held.revision.updated > review.revision.updated:
            if not held.deleted:
                return "a version with a later updated_at is stored; send a later one to replace it"
            if not review.deleted:
                return "this review was deleted; only a later updated_at brings it back"
        try:
            self._categories.admit(review.category)
        except BadRecord as error:
            return str(error)
        return None


def decode_all(records: Sequence[Posted]) -> tuple[dict[int, Review], list[Refused]]:
    """The usable reviews by position, each with a new id if it had none; and the others."""
    reviews, rejected = {}, []
    request = token_hex(10)
    for position, record in records:
        try:
            review = decode_review(record, "")
            if review.deleted and not review.review_id:
                raise BadRecord("a deletion needs a review_id")
            review.review_id = review.review_id or f"{request}-{position}"
            reviews[position] = review
        except BadRecord as error:
            rejected.append(Refused(position, str(error), _id_in(record)))
    return reviews, rejected


def _id_in(record: bytes) -> str | None:
    try:
        return identifier(parse_object(record).get("review_id"))
    except BadRecord:
        return None
