"""The few reviews that together cover a product's opinions."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

import numpy as np
from msgspec import Struct
from sqlalchemy import func, select

from ...models.arrays import Ints
from ...models.insights.coverage import choose
from ...models.insights.highlights import (
    ANY_LENGTH,
    WITHIN_A_BUDGET,
    Candidate,
    Embed,
    word_coverage,
)
from ...models.tagger.reading import Polarity
from .. import reviews
from ..alerts.detectors import term_form
from ..database.schema import stored_reviews, stored_verdicts
from ..events import TaggedReview
from ..ingest.verdicts import polarities_on
from ..lexicons import aspects_of
from .selection import Selection

CANDIDATES = 150
_MOST_CHARACTERS = 160_000
"""Of all candidates together."""
_LONGEST_READ = 10_000
_VERDICTS_AN_ASPECT = 3


class Opinion(Struct):
    aspect_id: str | None
    subject: str
    """An aspect's name, a term that has no aspect, or a cluster's most typical clause."""
    polarity: Polarity
    review_ids: list[str]
    """The highlights that hold it."""


class Highlights(Struct):
    product_id: str | None
    review_ids: list[str]
    """The most telling first."""
    opinions: list[Opinion]
    """Those that the highlights hold, the most widely held first."""


class _Pool(NamedTuple):
    """The reviews to choose from. No two have the same text."""

    aspect_ids: dict[str, str]
    """By name, which is what joins the aspects of a product that is in two categories."""
    ids: list[str]
    lengths: Ints
    candidates: list[Candidate]


def highlights(
    selection: Selection,
    *,
    top: int = 5,
    words: int | None = None,
    priorities: Mapping[str, float] | None = None,
) -> Highlights:
    """At most `top` reviews, of at most `words` words in all. `priorities` are by aspect name."""
    aspect_ids, ids, lengths, candidates = _pool(selection)
    tuning = ANY_LENGTH if words is None else WITHIN_A_BUDGET
    coverage = word_coverage(candidates, lengths, priorities or {}, tuning)
    chosen = choose(coverage, lengths, top, words)
    held = Counter(chain.from_iterable(each.verdicts.items() for each in candidates))
    opinions = []
    for (subject, side), _ in held.most_common():
        holders = [ids[row] for row in chosen if candidates[row].verdicts.get(subject) == side]
        if holders and side != "neutral":
            opinions.append(Opinion(aspect_ids.get(subject), subject, side, holders))
    return Highlights(_product_of(selection), [ids[row] for row in chosen], opinions)


def cluster_highlights(
    selection: Selection, embed: Embed, *, top: int = 5, words: int | None = None
) -> Highlights:
    """The published method. It takes seconds a product."""
    from ...models.insights.clusters import cluster_coverage

    _, ids, lengths, candidates = _pool(selection)
    coverage, clusters = cluster_coverage(candidates, embed)
    chosen = choose(coverage, lengths, top, words)
    cells = set(zip(coverage.rows.tolist(), coverage.columns.tolist(), strict=True))
    opinions = [
        Opinion(None, clusters[column].clause, clusters[column].polarity, holders)
        for column in np.argsort(-coverage.weights, kind="stable").tolist()
        if (holders := [ids[row] for row in chosen if (row, column) in cells])
    ]
    return Highlights(_product_of(selection), [ids[row] for row in chosen], opinions)


def _product_of(selection: Selection) -> str | None:
    return next(iter(selection.products or ()), None) or None


def _pool(selection: Selection) -> _Pool:
    """Words are compared, so only reviews in the product's main language take part."""
    db, language = selection.db, selection.main().corpus.language
    alike = tuple(corpus for corpus in selection.corpora if corpus.language == language)
    fixable = [each for corpus in alike for each in aspects_of(db, corpus).fixable.values()]
    aspect_ids = {each.name: each.aspect_id for each in reversed(fixable)}
    by_text: dict[str, TaggedReview] = {}
    characters = 0
    keys = _sample(replace(selection, corpora=alike), [each.key for each in fixable])
    for *_, review in reviews.with_keys(db, keys):
        text = review.text or review.title or ""
        if text.strip() and characters < _MOST_CHARACTERS:
            characters += min(len(text), _LONGEST_READ)
            by_text.setdefault(text, review)
    return _Pool(
        aspect_ids,
        [review.review_id for review in by_text.values()],
        np.array([len(text.split()) for text in by_text], np.int64),
        [_candidate(text, review, aspect_ids) for text, review in by_text.items()],
    )


def _sample(selection: Selection, aspect_keys: list[int]) -> list[int]:
    """The newest complaints about each aspect, so that no minority is missed; then the newest."""
    db, review, verdict = selection.db, stored_reviews.c, stored_verdicts.c
    keys = [key for *_, key in reviews.places_by_time(db, selection.where(), CANDIDATES + 1)]
    if len(keys) > CANDIDATES:
        newest_first = review.sorted_at.desc(), review.review_id.desc()
        age = func.row_number().over(partition_by=verdict.aspect_key, order_by=newest_first)
        complaints = (
            select(review.key, verdict.aspect_key, age.label("age"))
            .join_from(stored_reviews, stored_verdicts, verdict.review_key == review.key)
            .where(*selection.where(), (verdict.aspect_key + 0).in_(aspect_keys), verdict.sign < 0)
            .subquery()
        ).c
        latest = select(complaints.key).where(complaints.age <= _VERDICTS_AN_ASPECT)
        keys = [*db.scalars(latest.order_by(complaints.age, complaints.aspect_key)), *keys]
    return list(dict.fromkeys(keys))[:CANDIDATES]


def _candidate(text: str, review: TaggedReview, aspect_ids: dict[str, str]) -> Candidate:
    held = polarities_on(
        (each.aspect or term_form(each.term), each)
        for each in review.mentions
        if (each.aspect in aspect_ids if each.aspect else not each.implicit)
    )
    return Candidate(text[:_LONGEST_READ], review.rating, review.helpful_votes or 0, held)
