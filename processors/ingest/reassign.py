"""Bring stored tags up to a corpus's live lexicon and weights, from the stored findings.

Each step is worked out from a snapshot while others write, and only the reviews whose tags differ
are rewritten. Its place is committed with it, so an interrupted pass carries on where it stopped.
"""

from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

from msgspec.structs import replace
from sqlalchemy import Connection, Select, bindparam, delete, select, update

from .. import corpora, corrections, outbox, reviews
from ..alerts import revising
from ..corpora import Corpus
from ..database.bulk import among, upsert
from ..database.engine import Database
from ..database.schema import aspects, review_contents, review_tags, stored_reviews, whole_reviews
from ..events import Review
from ..outbox import Entry, Kind
from .assign import Assigner
from .extract import Extraction, decode_extraction, encode_extraction
from .published import (
    Assignable,
    CorrectionsByReview,
    LiveVersions,
    assign_and_correct,
    assigner_of,
)
from .store import derived_entries, tags_row
from .verdicts import CountedReview, TotalsUpdate

Extractor = Callable[[Sequence[Review]], list[Extraction]]
"""A function that runs the tagger. It gets only reviews that the live tagger has not read."""

_STEP = 8000
_review, _content, _tags = stored_reviews.c, review_contents.c, review_tags.c
_TAGS = _tags.polarity, _tags.refined_rating, _tags.corrections, _tags.mentions
_COMPARED = _review.rating, _review.received_at, _review.position, *_TAGS
"""Both queries end in these columns, which show whether a review has changed since a snapshot."""
_SOURCES = (
    select(
        *(_review.key, _content.title, _content.text, _content.spans),
        *(_content.model, _content.extraction, *_COMPARED),
    )
    .select_from(whole_reviews)
    .order_by(_review.key)
)
_COUNTED = select(
    *(_review.key, _review.review_id, _review.product_id, _review.user_id, _review.is_copy),
    *(_review.created_at, *_COMPARED),
).join_from(stored_reviews, review_tags, _tags.review_key == _review.key)


class Step(NamedTuple):
    """One batch of stored reviews, as rows of `_SOURCES`, with their corrections."""

    sources: list[tuple[Any, ...]]
    made: CorrectionsByReview


class TagChange(NamedTuple):
    """The new tags of one review, with what they were computed from."""

    before: tuple[Any, ...]
    """The review's rating, revision and tags in the snapshot."""
    tags: tuple[Any, ...]
    findings: dict[str, Any] | None
    """The new extraction, if the tagger had to be run again."""


class StepResult(NamedTuple):
    """The result of one step: how many reviews it read, the last key, and the changes by key."""

    reviews: int
    last_key: int
    changes: dict[int, TagChange]


@dataclass(frozen=True, slots=True)
class Reassigner:
    """Computes new tags for stored reviews. It needs no database, so any process can have one."""

    corpus: Corpus
    assigner: Assigner
    extractor: Extractor

    @classmethod
    def of(cls, versions: LiveVersions, extractor: Extractor) -> "Reassigner":
        """Build a reassigner from a corpus's live versions."""
        return cls(versions.corpus, versions.assigner(), extractor)

    def compute_changes(self, step: Step) -> StepResult:
        """Assign a step's reviews again, and return the changes to those whose tags differ."""
        corpus, entries, unread = self.corpus, [], {}
        for key, title, text, spans, model, extraction, rating, *_ in step.sources:
            review = Review(review_id="", category="", rating=rating, title=title, text=text)
            if extraction and model == corpus.model:
                entries.append(Assignable(key, corpus, review, decode_extraction(extraction)))
            else:
                review.language = corpus.language
                review.spans = spans and reviews.decode_spans(spans)
                unread[key] = review
        read = self.extractor(list(unread.values())) if unread else []
        fresh = {}
        for (key, review), found in zip(unread.items(), read, strict=True):
            fresh[key] = {"k": key, "model": found.model, "extraction": encode_extraction(found)}
            entries.append(Assignable(key, corpus, review, found))

        tagged, changes = assign_and_correct(self.assigner, entries, step.made), {}
        for row in step.sources:
            key = row[0]
            tags = tags_row(key, tagged[key])
            if tags[1:] != row[-len(_TAGS) :] or key in fresh:
                changes[key] = TagChange(row[-len(_COMPARED) :], tags, fresh.get(key))
        return StepResult(len(step.sources), step.sources[-1][0] if step.sources else 0, changes)


StepRunner = Callable[[Callable[[], Reassigner], Iterable[Step]], Generator[StepResult, None, None]]
"""A function that runs steps, perhaps in other processes, and yields their outcomes in order.

Its first argument makes a reassigner, and can be pickled.
"""


def in_this_process(
    make: Callable[[], Reassigner], steps: Iterable[Step]
) -> Generator[StepResult, None, None]:
    """Run the steps one after another, in the calling process."""
    yield from map(make().compute_changes, steps)


def reassign(
    database: Database, corpus_key: int, extractor: Extractor, spread: StepRunner = in_this_process
) -> Iterator[int]:
    """Finish a corpus's reassignment, and yield the number of reviews in each step."""
    while True:
        with database.read() as db:
            corpus = corpora.get(db, corpus_key)
            if not corpus.updating:
                return
            make = partial(Reassigner.of, LiveVersions.of(db, corpus), extractor)
        with closing(spread(make, _steps(database, corpus))) as outcomes:
            for outcome in outcomes:
                with database.write() as db:
                    # Something has been published since, or another process has finished the pass.
                    if (current := corpora.get(db, corpus_key)).stamp != corpus.stamp:
                        break
                    _advance(db, current, outcome)
                yield outcome.reviews


def reassign_review(db: Connection, corpus: Corpus, key: int, extractor: Extractor) -> None:
    """Bring one review's tags up to date, within the caller's transaction."""
    reassigner = Reassigner(corpus, assigner_of(db, corpus), extractor)
    _write(
        db,
        corpus,
        reassigner.compute_changes(_step(db, _SOURCES.where(_review.key == key))).changes,
    )


def findings_of(db: Connection, corpus: Corpus, key: int) -> Extraction | None:
    """Load a review's stored findings, or None if they are not from the corpus's live tagger."""
    own = _content.review_key == key, _content.model == corpus.model
    stored = db.scalar(select(_content.extraction).where(*own))
    return decode_extraction(stored) if stored else None


def _steps(database: Database, corpus: Corpus) -> Iterator[Step]:
    """Yield the reviews that await reassignment in batches. The last batch is never full."""
    assert corpus.reassignment
    after, until = corpus.reassignment.after, corpus.reassignment.until
    # The addition keeps the planner on the order of keys, which needs no sorting.
    own = _SOURCES.where(_review.corpus_key + 0 == corpus.key).limit(_STEP)
    while True:
        with database.read() as db:
            # PostgreSQL carries no range across a join, and would read each table from its start.
            keys = _review.key, _content.review_key, _tags.review_key
            step = _step(db, own.where(*(key.between(after + 1, until) for key in keys)))
        yield step
        if len(step.sources) < _STEP:
            return
        after = step.sources[-1][0]


def _step(db: Connection, query: Select[*tuple[Any, ...]]) -> Step:
    sources = list(map(tuple, db.execute(query).all()))
    return Step(sources, corrections.of_reviews(db, [row[0] for row in sources]))


def _advance(db: Connection, corpus: Corpus, outcome: StepResult) -> None:
    """Store a step's changes and the pass's new position, or end the pass after its last step."""
    behind = corpus.reassignment
    assert behind
    _write(db, corpus, outcome.changes)
    if outcome.reviews == _STEP:
        rest = replace(behind, after=max(behind.after, outcome.last_key))
        corpora.save(db, replace(corpus, reassignment=rest))
    else:
        db.execute(delete(aspects).where(aspects.c.corpus_key == corpus.key, ~aspects.c.live))
        revising.follow_tags(db, corpora.publish(db, replace(corpus, reassignment=None)))
    outbox.add(db, [Entry(Kind.CORPUS, str(corpus.key))])


def _write(db: Connection, corpus: Corpus, changes: dict[int, TagChange]) -> None:
    """Store changed tags, and update the totals and the outbox to match."""
    if not changes:
        return
    meant = among(db, _review.key, changes), _review.corpus_key + 0 == corpus.key
    current = db.execute(_COUNTED.where(*meant)).all()
    # A review that was edited or corrected since the snapshot has the live tags already.
    rows = [row for row in current if row[-len(_COMPARED) :] == changes[row[0]].before]
    totals = TotalsUpdate(db)
    for key, _, product_id, _, is_copy, created_at, rating, *_, mentions in rows:
        about = key, corpus, product_id, created_at, rating
        totals.remove(CountedReview(*about, reviews.decode_mentions(mentions), is_copy))
        totals.add(CountedReview(*about, reviews.decode_mentions(changes[key].tags[-1]), is_copy))
    totals.write()
    upsert(db, review_tags, [changes[row.key].tags for row in rows])
    if findings := [found for row in rows if (found := changes[row.key].findings)]:
        db.execute(update(review_contents).where(_content.review_key == bindparam("k")), findings)
    outbox.add(db, _outbox_entries(corpus, rows))


def _outbox_entries(corpus: Corpus, rows: list[Any]) -> Iterator[Entry]:
    for row in rows:
        yield Entry(Kind.REVIEW, row.review_id)
        yield from derived_entries(corpus, row.product_id, row.user_id)
