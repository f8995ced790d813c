"""Read stored reviews back, with their mentions."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import astuple
from sqlalchemy import ColumnElement, Connection, select, tuple_

from ..models.iterables import in_lists
from . import corpora
from .corpora import Corpus
from .database.bulk import select_among
from .database.schema import review_contents, review_tags, stored_reviews, whole_reviews
from .events import GivenSpan, Mention, TaggedReview
from .lexicons import aspects_of
from .times import from_micros

Condition = ColumnElement[bool]
Cursor = tuple[int, str]
"""A place in the order of reviews: a time, and a review's id."""
_PAGE, _PLACES_AT_ONCE = 1000, 100_000
_review, _content, _tags = stored_reviews.c, review_contents.c, review_tags.c
_WHOLE = select(
    *(_review.key, _review.corpus_key, _review.sorted_at, _review.review_id),
    *(_review.product_id, _review.user_id, _review.rating, _review.region, _review.created_at),
    *(_content.product_name, _content.updated_at, _content.helpful_votes, _content.model),
    *(_content.title, _content.text, _content.extra, _content.spans),
    *(_tags.polarity, _tags.refined_rating, _tags.corrections, _tags.mentions),
).select_from(whole_reviews)


class StoredReview(NamedTuple):
    """A tagged review, with where it is in the database."""

    key: int
    corpus: Corpus
    sorted_at: int
    """When it was written or, if that is unknown, when it first arrived."""
    review: TaggedReview


class _StoredMention(Mention, array_like=True):
    """A mention as an array, whose `aspect` is null so that a rename rewrites nothing."""


decode_mentions = msgspec.json.Decoder(list[_StoredMention]).decode
decode_spans = msgspec.json.Decoder(list[GivenSpan]).decode
_encode = msgspec.json.Encoder().encode


def encode_mentions(mentions: Sequence[Mention]) -> str:
    """Encode mentions as the JSON arrays that are stored, without their aspects' names."""
    return _encode(
        [
            (
                *(m.field, m.start, m.end, m.term, m.opinion, m.implicit, m.aspect_id, None),
                *(m.sub_aspect, m.polarity, m.score, m.confidence, m.sentence, m.clause),
            )
            for m in mentions
        ]
    ).decode()


def with_ids(db: Connection, review_ids: Iterable[str]) -> dict[str, StoredReview]:
    """Load those of these reviews that are stored, by id and in the order asked for."""
    wanted = list(review_ids)
    found = {s.review.review_id: s for s in _load(db, _review.review_id, wanted)}
    return {review_id: found[review_id] for review_id in wanted if review_id in found}


def with_keys(db: Connection, keys: Iterable[int]) -> list[StoredReview]:
    """Load those of the reviews with these keys that are stored, in the order asked for."""
    wanted = list(keys)
    found = {stored.key: stored for stored in _load(db, _review.key, wanted)}
    return [found[key] for key in wanted if key in found]


def keys_by_time(
    db: Connection,
    conditions: Sequence[Condition],
    limit: int | None = None,
    *,
    newest_first: bool = True,
    after: Cursor | None = None,
) -> list[tuple[int, str, int]]:
    """List the time, id and key of each review that meets the conditions, in order of time."""
    order = _review.sorted_at, _review.review_id
    query = select(*order, _review.key).where(*conditions).limit(limit)
    if after:
        query = query.where(tuple_(*order) < after if newest_first else tuple_(*order) > after)
    query = query.order_by(*(column.desc() if newest_first else column for column in order))
    return [(time, review_id, key) for time, review_id, key in db.execute(query).all()]


def by_time(
    db: Connection,
    conditions: Sequence[Condition],
    limit: int | None = None,
    *,
    newest_first: bool = True,
    after: Cursor | None = None,
) -> Iterator[StoredReview]:
    """Yield the reviews that meet the conditions in order of time, loading a page at a time."""
    remaining = sys.maxsize if limit is None else limit
    while remaining > 0:
        size = min(remaining, _PLACES_AT_ONCE)
        places = keys_by_time(db, conditions, size, newest_first=newest_first, after=after)
        for page in in_lists(places, _PAGE):
            yield from with_keys(db, [key for *_, key in page])
        if len(places) < size:
            return
        remaining, after = remaining - size, places[-1][:2]


def _load(db: Connection, column: ColumnElement[Any], values: list[Any]) -> Iterator[StoredReview]:
    rows = select_among(db, _WHOLE, column, values) if values else ()
    known = corpora.by_key(db, {row[1] for row in rows}) if rows else {}
    for row in rows:
        key, corpus_key, sorted_at, review_id, product_id, user_id, rating, region = row[:8]
        created_at, product_name, updated_at, helpful_votes, model, title, text = row[8:15]
        extra, spans, polarity, refined_rating, corrections, stored_mentions = row[15:]
        corpus = known[corpus_key]
        names = aspects_of(db, corpus).names
        mentions = [Mention(*astuple(each)) for each in decode_mentions(stored_mentions)]
        for mention in mentions:
            if mention.aspect_id:
                mention.aspect = names[mention.aspect_id]
        lexicon, sentiment = corpus.labels_of(key) if model else (None, None)
        review = TaggedReview(
            review_id=review_id,
            product_id=product_id,
            product_name=product_name,
            user_id=user_id,
            category=corpus.category,
            rating=rating,
            title=title,
            text=text,
            created_at=created_at and from_micros(created_at),
            updated_at=updated_at and from_micros(updated_at),
            region=region,
            helpful_votes=helpful_votes,
            language=corpus.language,
            extra=extra and msgspec.json.decode(extra),
            spans=spans and decode_spans(spans),
            lexicon=lexicon,
            model=model,
            sentiment=sentiment,
            corrections=corrections,
            polarity=polarity,
            refined_rating=refined_rating,
            mentions=mentions,
        )
        yield StoredReview(key, corpus, sorted_at, review)
