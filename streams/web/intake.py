"""Take in posted reviews. Posts that arrive together share one commit."""

from collections import Counter
from collections.abc import Sequence
from concurrent.futures import Future
from queue import SimpleQueue
from secrets import token_hex
from threading import Thread

from msgspec import Struct

from ...processors import times
from ...processors.decoding import BadRecord
from ...processors.events import Review
from ...processors.ingest.admit import Admission, Status, Submission
from .. import metrics
from ..records.reader import RecordReader
from ..runtime.pipeline import Pipeline
from .bodies import Posted, Refused

_MAX_REVIEWS_PER_COMMIT = 4000
_Post = tuple[list[Submission], Future[list[Admission]]]


class Receipt(Struct):
    """The reply to a post, which says what became of each record."""

    accepted: int
    """This many records are stored durably."""
    review_ids: list[str | None]
    """Each record has an entry, in order: its id, given or new, or null if it was rejected."""
    rejected: list[Refused]
    stale: int
    """This many of the rejected were ignored because a later version is stored."""
    withheld: int
    """This many of the rejected were ignored because the review is deleted or its user erased."""


class Intake:
    """A queue of posts, which one thread hands to `Pipeline.ingest` several at a time."""

    def __init__(self, pipeline: Pipeline, reader: RecordReader) -> None:
        self._pipeline, self._reader = pipeline, reader
        self._waiting: SimpleQueue[_Post] = SimpleQueue()
        Thread(target=self._commit_for_ever, name="intake", daemon=True).start()

    def accept(self, records: Sequence[Posted]) -> Receipt:
        """Decode and store a post's records, and return once they are committed."""
        reviews, rejected = decode_all(self._reader, records)
        outcome: Future[list[Admission]] = Future()
        self._waiting.put((list(map(Submission, reviews.values())), outcome))
        admissions, ids = outcome.result(), {}
        for (position, review), admission in zip(reviews.items(), admissions, strict=True):
            if admission.reason:
                rejected.append(Refused(position, admission.reason, review.review_id))
            else:
                ids[position] = review.review_id
        metrics.DEAD_LETTERS.labels("http").inc(len(rejected))
        rejected.sort(key=lambda each: each.position)
        review_ids = [ids.get(each.position) for each in records]
        counts = Counter(each.status for each in admissions)
        return Receipt(
            len(ids), review_ids, rejected, counts[Status.STALE], counts[Status.WITHHELD]
        )

    def _commit_for_ever(self) -> None:
        while True:
            posts, arrived = [self._waiting.get()], times.now()
            submissions = list(posts[0][0])
            while len(submissions) < _MAX_REVIEWS_PER_COMMIT and not self._waiting.empty():
                posts.append(self._waiting.get())
                submissions += posts[-1][0]
            try:
                ingested = self._pipeline.ingest(submissions)
            except Exception as error:
                for _, outcome in posts:
                    outcome.set_exception(error)
                continue
            metrics.count(ingested, [arrived] * len(submissions))
            metrics.RECORDS.labels("tag").inc(len(submissions))
            admissions = iter(ingested.admissions)
            for own, outcome in posts:
                outcome.set_result([next(admissions) for _ in own])


def decode_all(
    reader: RecordReader, records: Sequence[Posted]
) -> tuple[dict[int, Review], list[Refused]]:
    """Decode records into reviews by position, and refusals. A review with no id is given one."""
    reviews, rejected = {}, []
    request = token_hex(10)
    for position, record in records:
        try:
            review = reader.read(record)
            review.review_id = review.review_id or f"{request}-{position}"
            reviews[position] = review
        except BadRecord as error:
            rejected.append(Refused(position, str(error), reader.id_in(record)))
    return reviews, rejected
