"""The few reviews that together cover a product's opinions."""

from collections import Counter
from collections.abc import Mapping
from itertools import chain, zip_longest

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
from .aspects import aspect_names, aspect_tallies
from .scope import Scope

CANDIDATES = 150
_MOST_CHARACTERS = 160_000
"""Of all candidates together."""
_LONGEST_READ = 10_000
_COMPLAINTS_AN_ASPECT = 3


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


def highlights(
    store: Store,
    scope: Scope,
    *,
    top: int = 5,
    words: int | None = None,
    priorities: Mapping[str, float] | None = None,
) -> Highlights:
    """At most `top` reviews, of at most `words` words in all. `priorities` are by aspect id."""
    reviews, lengths, candidates = _candidates(store, scope)
    tuning = ANY_LENGTH if words is None else WITHIN_A_BUDGET
    chosen = choose(
        word_coverage(candidates, lengths, priorities or {}, tuning), lengths, top, words
    )
    names = aspect_names(store, scope.shelf)
    held = Counter(chain.from_iterable(each.verdicts.items() for each in candidates))
    opinions = [
        Opinion(subject if subject in names else None, names.get(subject, subject), polarity, ids)
        for (subject, polarity), _ in held.most_common()
        if polarity != "neutral"
        and (
            ids := [
                reviews[r].review_id
                for r in chosen
                if candidates[r].verdicts.get(subject) == polarity
            ]
        )
    ]
    return Highlights(
        scope.product_id or None, [reviews[row].review_id for row in chosen], opinions
    )


def cluster_highlights(
    store: Store,
    scope: Scope,
    embed: Embed,
    *,
    top: int = 5,
    words: int | None = None,
) -> Highlights:
    """The published method. It takes seconds a product."""
    from ...models.insights.clusters import cluster_coverage

    reviews, lengths, candidates = _candidates(store, scope)
    coverage, clusters = cluster_coverage(candidates, embed)
    chosen = choose(coverage, lengths, top, words)
    cells = set(zip(coverage.rows.tolist(), coverage.columns.tolist(), strict=True))
    opinions = [
        Opinion(None, clusters[column].clause, clusters[column].polarity, ids)
        for column in np.argsort(-coverage.weights, kind="stable").tolist()
        if (ids := [reviews[row].review_id for row in chosen if (row, column) in cells])
    ]
    return Highlights(
        scope.product_id or None, [reviews[row].review_id for row in chosen], opinions
    )


def _candidates(store: Store, scope: Scope) -> tuple[list[TaggedReview], Ints, list[Candidate]]:
    """Reviews with distinct texts, their numbers of words, and what choosing needs of them."""
    by_text: dict[str, TaggedReview] = {}
    characters = 0
    for review in load(store, _sample(store, scope)):
        text = review.text or review.title or ""
        if review.shelf == scope.shelf and text.strip() and characters < _MOST_CHARACTERS:
            characters += min(len(text), _LONGEST_READ)
            by_text.setdefault(text, review)
    lengths = np.array([len(text.split()) for text in by_text], np.int64)
    return list(by_text.values()), lengths, [_candidate(*each) for each in by_text.items()]


def _sample(store: Store, scope: Scope) -> list[str]:
    """The newest complaints about each aspect, so that no minority is missed; then the newest."""
    index = key("product", scope.product_id or "")
    entries = store.entries(index, limit=CANDIDATES + 1, descending=True)
    if len(entries) > CANDIDATES:
        complaints = [
            store.entries(
                key("aspect", *scope.parts, aspect, "negative"),
                limit=_COMPLAINTS_AN_ASPECT,
                descending=True,
            )
            for aspect, tally in aspect_tallies(store, scope).items()
            if tally.negative
        ]
        entries = [*filter(None, chain.from_iterable(zip_longest(*complaints))), *entries]
    return list(dict.fromkeys(map(id_in, entries)))[:CANDIDATES]


def _candidate(text: str, review: TaggedReview) -> Candidate:
    held = verdicts([(each.aspect_id or term_form(each.term), each) for each in review.mentions])
    return Candidate(text[:_LONGEST_READ], review.rating, review.helpful_votes or 0, held)
