"""Bring stored tags up to a corpus's live lexicon and weights, from the stored findings.

A step is worked out from a snapshot while others write, and only the reviews whose tags differ are
rewritten. Its place is committed with it, so an interrupted pass carries on where it stopped.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from msgspec.structs import replace
from sqlalchemy import Connection, Row, bindparam, delete, select, update

from .. import corpora, corrections, outbox, reviews
from ..corpora import Corpus
from ..database.bulk import among, upsert
from ..database.engine import Database
from ..database.schema import aspects, review_contents, review_tags, stored_reviews
from ..events import Mention, Review
from ..outbox import Kind, Note
from .extract import Extraction, decode_extraction, encode_extraction
from .published import Assignable, assign_live
from .store import derived_notes, tags_row
from .verdicts import Counted, Recount

Extractor = Callable[[Sequence[Review]], list[Extraction]]
"""Runs the network. It is asked only about reviews that another tagger read, or none."""

_STEP = 4000
_review, _content, _tags = stored_reviews.c, review_contents.c, review_tags.c
_SOURCES = (
    select(
        *(_review.key, _review.rating, _content.title, _content.text, _content.spans),
        *(_content.model, _content.extraction),
        *(_tags.polarity, _tags.refined_rating, _tags.corrections, _tags.mentions),
    )
    .join_from(stored_reviews, review_contents, _content.review_key == _review.key)
    .join(review_tags, _tags.review_key == _review.key)
    .order_by(_review.key)
)
_COUNTED = select(
    *(_review.key, _review.review_id, _review.product_id, _review.user_id),
    *(_review.created_at, _review.rating, _tags.mentions),
).join_from(stored_reviews, review_tags, _tags.review_key == _review.key)


class _Change(NamedTuple):
    old_mentions: str
    mentions: list[Mention]
    tags: tuple[Any, ...]
    extraction: dict[str, Any] | None
    """The new findings, if the network had to be run."""


def reassign(database: Database, corpus_key: int, extractor: Extractor) -> Iterator[int]:
    """Finish a corpus's reassignment, and yield the number of reviews in each step."""
    while True:
        with database.read() as db:
            corpus = corpora.get(db, corpus_key)
            if not (behind := corpus.reassignment):
                return
            # The addition keeps the planner on the order of keys, which needs no sorting.
            ahead = _review.key.between(behind.after + 1, behind.until)
            query = _SOURCES.where(ahead, _review.corpus_key + 0 == corpus.key)
            sources = db.execute(query.limit(_STEP)).all()
            changes = _changes(db, corpus, sources, extractor)
        with database.write() as db:
            if corpora.get(db, corpus_key) != corpus:
                continue
            _write(db, corpus, changes)
            if len(sources) == _STEP:
                rest = replace(behind, after=sources[-1].key)
                corpora.save(db, replace(corpus, reassignment=rest))
            else:
                retired = aspects.c.corpus_key == corpus.key, ~aspects.c.live
                db.execute(delete(aspects).where(*retired))
                corpora.publish(db, replace(corpus, reassignment=None))
            outbox.add(db, [Note(Kind.CORPUS, str(corpus.key))])
        yield len(sources)


def reassign_review(db: Connection, corpus: Corpus, key: int, extractor: Extractor) -> None:
    """Bring one review's tags up to date, within the caller's transaction."""
    sources = db.execute(_SOURCES.where(_review.key == key)).all()
    _write(db, corpus, _changes(db, corpus, sources, extractor))


def _changes(
    db: Connection, corpus: Corpus, sources: Sequence[Row[*tuple[Any, ...]]], extractor: Extractor
) -> dict[int, _Change]:
    entries, unread = [], {}
    category, language = corpus.category, corpus.language
    for key, rating, title, text, spans, model, extraction, *_ in sources:
        review = Review(review_id="", category=category, rating=rating, title=title, text=text)
        if extraction and model == corpus.model:
            entries.append(Assignable(key, corpus, review, decode_extraction(extraction)))
        else:
            review.language, review.spans = language, spans and reviews.decode_spans(spans)
            unread[key] = review
    fresh = {}
    if unread:
        for (key, review), found in zip(unread.items(), extractor([*unread.values()]), strict=True):
            fresh[key] = {"k": key, "model": found.model, "extraction": encode_extraction(found)}
            entries.append(Assignable(key, corpus, review, found))

    stored_tags = {row[0]: (row[0], *row[7:]) for row in sources}
    tagged = assign_live(db, entries, corrections.of_reviews(db, stored_tags))
    changes = {}
    for entry, review in zip(entries, tagged, strict=True):
        key = entry.key
        if (tags := tags_row(key, review)) != stored_tags[key] or key in fresh:
            changes[key] = _Change(stored_tags[key][-1], review.mentions, tags, fresh.get(key))
    return changes


def _write(db: Connection, corpus: Corpus, changes: dict[int, _Change]) -> None:
    if not changes:
        return
    meant = among(db, _review.key, changes), _review.corpus_key + 0 == corpus.key
    recount, tags, extractions, written = Recount(db), [], [], []
    for row in db.execute(_COUNTED.where(*meant)).all():
        key, _, product_id, _, created_at, rating, mentions = row
        change = changes[key]
        # A review that was edited or corrected since the snapshot has the live tags already.
        if mentions == change.old_mentions:
            about = key, corpus, product_id, created_at, rating
            recount.remove(Counted(*about, reviews.decode_mentions(mentions)))
            recount.add(Counted(*about, change.mentions))
            tags.append(change.tags)
            extractions += [change.extraction] if change.extraction else []
            written.append(row)
    upsert(db, review_tags, tags)
    recount.write()
    if extractions:
        db.execute(
            update(review_contents).where(_content.review_key == bindparam("k")), extractions
        )
    outbox.add(
        db,
        (
            note
            for row in written
            for note in (
                Note(Kind.REVIEW, row.review_id),
                *derived_notes(corpus, row.product_id, row.user_id),
            )
        ),
    )
