"""The few reviews that together cover a product's opinions."""

from collections import Counter
from collections.abc import Mapping
from itertools import chain, zip_longest
from typing import NamedTuple

import numpy as np
from msgspec import Struct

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
from ..contribution import term_form, verdicts
from ..entries import id_in
from ..events import TaggedReview
from ..reviews import load
from ..store.interface import Store, key
from .scope import Scope, fixable_aspects
from .shelves import shelves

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

    names: dict[str, str]
    ids: list[str]
    lengths: Ints
    candidates: list[Candidate]


def highlights(
    store: Store,
    scope: Scope,
    *,
    top: int = 5,
    words: int | None = None,
    priorities: Mapping[str, float] | None = None,
) -> Highlights:
    """At most `top` reviews, of at most `words` words in all. `priorities` are by aspect id."""
    names, ids, lengths, candidates = _pool(store, scope)
    tuning = ANY_LENGTH if words is None else WITHIN_A_BUDGET
    coverage = word_coverage(candidates, lengths, priorities or {}, tuning)
    chosen = choose(coverage, lengths, top, words)
    held = Counter(chain.from_iterable(each.verdicts.items() for each in candidates))
    opinions = []
    for (subject, side), _ in held.most_common():
        holders = [ids[row] for row in chosen if candidates[row].verdicts.get(subject) == side]
        if holders and side != "neutral":
            aspect_id = subject if subject in names else None
            opinions.append(Opinion(aspect_id, names.get(subject, subject), side, holders))
    return Highlights(scope.product_id or None, [ids[row] for row in chosen], opinions)


def cluster_highlights(
    store: Store, scope: Scope, embed: Embed, *, top: int = 5, words: int | None = None
) -> Highlights:
    """The published method. It takes seconds a product."""
    from ...models.insights.clusters import cluster_coverage

    _, ids, lengths, candidates = _pool(store, scope)
    coverage, clusters = cluster_coverage(candidates, embed)
    chosen = choose(coverage, lengths, top, words)
    cells = set(zip(coverage.rows.tolist(), coverage.columns.tolist(), strict=True))
    opinions = [
        Opinion(None, clusters[column].clause, clusters[column].polarity, holders)
        for column in np.argsort(-coverage.weights, kind="stable").tolist()
        if (holders := [ids[row] for row in chosen if (row, column) in cells])
    ]
    return Highlights(scope.product_id or None, [ids[row] for row in chosen], opinions)


def _pool(store: Store, scope: Scope) -> _Pool:
    names = fixable_aspects(store, scope.shelf)
    by_text: dict[str, TaggedReview] = {}
    characters = 0
    for review in load(store, _sample(store, scope, list(names))):
        text = review.text or review.title or ""
        if review.shelf == scope.shelf and text.strip() and characters < _MOST_CHARACTERS:
            characters += min(len(text), _LONGEST_READ)
            by_text.setdefault(text, review)
    return _Pool(
        names,
        [review.review_id for review in by_text.values()],
        np.array([len(text.split()) for text in by_text], np.int64),
        [_candidate(text, review, names) for text, review in by_text.items()],
    )


def _sample(store: Store, scope: Scope, aspects: list[str]) -> list[str]:
    """The newest complaints about each aspect, so that no minority is missed; then the newest."""
    product = scope.product_id or ""
    entries = store.entries(key("product", product), limit=CANDIDATES + 1, descending=True)
    if len(entries) > CANDIDATES:
        # If the newest may all be in another language, praise has to be sought out too.
        sides = ["negative", "positive"] if len(shelves(store, product)) > 1 else ["negative"]
        indexes = [key("aspect", *scope.parts, at, side) for side in sides for at in aspects]
        newest = store.last_entries(indexes, _VERDICTS_AN_ASPECT)
        entries = [*filter(None, chain.from_iterable(zip_longest(*newest))), *entries]
    return list(dict.fromkeys(map(id_in, entries)))[:CANDIDATES]


def _candidate(text: str, review: TaggedReview, names: dict[str, str]) -> Candidate:
    held = verdicts(
        (each.aspect_id or term_form(each.term), each)
        for each in review.mentions
        if each.aspect_id is None or each.aspect_id in names
    )
    return Candidate(text[:_LONGEST_READ], review.rating, review.helpful_votes or 0, held)
