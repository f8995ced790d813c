"""Choose the few reviews that together cover a product's opinions."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

import numpy as np
from msgspec import Struct
from sqlalchemy import Connection, func, select

from ...models.arrays import Embed, Ints
from ...models.insights.coverage import choose
from ...models.insights.highlights import ANY_LENGTH, WITHIN_A_BUDGET, Candidate, word_coverage
from ...models.iterables import in_lists
from ...models.tagger.reading import Polarity
from .. import reviews
from ..alerts.detectors import term_form
from ..corpora import Corpus
from ..database.bulk import columns, select_among
from ..database.schema import (
    review_contents,
    review_tags,
    stored_reviews,
    stored_verdicts,
    whole_reviews,
)
from ..events import Mention
from ..ingest.verdicts import polarities_on
from ..lexicons import StoredAspect, aspects_of
from . import profiles, totals
from .selection import Selection

CANDIDATES = 150
_MOST_CHARACTERS = 160_000
"""The most text that is read of all a product's candidates together."""
_LONGEST_READ = 10_000
_COMPLAINTS_AN_ASPECT = 3
_PRODUCTS_AT_ONCE, _REVIEWS_AT_ONCE = 2000, 5000
_review, _content = stored_reviews.c, review_contents.c
_POOLED = (
    select(_review.key, _review.corpus_key, _review.review_id, _review.rating)
    .add_columns(_content.helpful_votes, _content.title, _content.text, review_tags.c.mentions)
    .select_from(whole_reviews)
)


class Opinion(Struct, gc=False):
    """Praise of one subject or a complaint about it, with the highlights that express it."""

    aspect_id: str | None
    subject: str
    """An aspect's name, a term that has no aspect, or a cluster's most typical clause."""
    polarity: Polarity
    review_ids: list[str]
    """The highlights that hold it."""


class Highlights(Struct):
    """The few reviews that were chosen to stand for all of a product's."""

    product_id: str | None
    review_ids: list[str]
    """The most telling first."""
    opinions: list[Opinion]
    """Those that the highlights hold, the most widely held first."""


class HighlightRow(Struct, gc=False):
    """One highlighted review, as a row of a flat table. A product's best has the rank 1."""

    product_id: str | None
    rank: int
    review_id: str
    rating: float | None
    title: str | None
    text: str | None
    praises: list[str]
    complains_about: list[str]


class PooledReview(NamedTuple):
    """As much of a stored review as choosing highlights and quoting from it need."""

    corpus_key: int
    review_id: str
    rating: float | None
    helpful_votes: int | None
    title: str | None
    text: str | None
    mentions: Sequence[Mention]
    """They have the ids of their aspects, but not the names."""


class Pool(NamedTuple):
    """The reviews of one product that highlights are chosen from. No two have the same text."""

    product_id: str | None
    corpora: tuple[Corpus, ...]
    """Those that have reviews of the product. The pool comes from those in its main language."""
    aspect_ids: dict[str, str]
    """By name, which is what joins the aspects of a product that is in two categories."""
    reviews: list[PooledReview]
    lengths: Ints
    candidates: list[Candidate]


def highlights(
    selection: Selection,
    *,
    top: int = 5,
    words: int | None = None,
    priorities: Mapping[str, float] | None = None,
) -> Highlights:
    """Choose at most `top` reviews of one product, with at most `words` words between them.

    `priorities` are a reader's weights for aspects, by name.
    """
    [pool] = pools(selection)
    return choose_by_words(pool, top, words, priorities or {})


def highlight_rows(
    selection: Selection, *, top: int, words: int | None, user_id: str | None
) -> Iterator[HighlightRow]:
    """Yield a row for each highlighted review of each selected product."""
    priorities_in = reader_priorities(selection, user_id)
    for pool in chain.from_iterable(map(pools, product_batches(selection))):
        chosen = choose_by_words(pool, top, words, priorities_in(pool.corpora))
        by_id = {review.review_id: review for review in pool.reviews}
        for rank, review in enumerate(map(by_id.__getitem__, chosen.review_ids), 1):
            held = [each for each in chosen.opinions if review.review_id in each.review_ids]
            yield HighlightRow(
                *(pool.product_id, rank, review.review_id, review.rating, review.title),
                review.text,
                [each.subject for each in held if each.polarity == "positive"],
                [each.subject for each in held if each.polarity == "negative"],
            )


def choose_by_words(
    pool: Pool, top: int, words: int | None, priorities: Mapping[str, float]
) -> Highlights:
    """Choose the reviews that between them use most of the words and verdicts of the pool."""
    candidates, ids = pool.candidates, [review.review_id for review in pool.reviews]
    if len(candidates) > 1:
        tuning = ANY_LENGTH if words is None else WITHIN_A_BUDGET
        coverage = word_coverage(candidates, pool.lengths, priorities, tuning)
        chosen = choose(coverage, pool.lengths, top, words)
    else:  # Most products of a large shop have one review, and need no search.
        chosen = [0] if candidates and (words is None or pool.lengths[0] <= words) else []
    holders = defaultdict(list)
    for row in chosen:
        for verdict in candidates[row].verdicts.items():
            holders[verdict].append(ids[row])
    held = Counter(chain.from_iterable([each.verdicts.items() for each in candidates]))
    opinions = [
        Opinion(pool.aspect_ids.get(subject), subject, side, holders[subject, side])
        for (subject, side), _ in held.most_common()
        if side != "neutral" and (subject, side) in holders
    ]
    return Highlights(pool.product_id, [ids[row] for row in chosen], opinions)


def choose_by_clusters(pool: Pool, top: int, words: int | None, embed: Embed) -> Highlights:
    """Choose the reviews that between them cover most of the clusters of the pool's clauses."""
    from ...models.insights.clusters import cluster_coverage

    ids = [review.review_id for review in pool.reviews]
    coverage, clusters = cluster_coverage(pool.candidates, embed)
    chosen = choose(coverage, pool.lengths, top, words)
    cells = set(zip(coverage.rows.tolist(), coverage.columns.tolist(), strict=True))
    opinions = [
        Opinion(None, clusters[column].clause, clusters[column].polarity, holders)
        for column in np.argsort(-coverage.weights, kind="stable").tolist()
        if (holders := [ids[row] for row in chosen if (row, column) in cells])
    ]
    return Highlights(pool.product_id, [ids[row] for row in chosen], opinions)


def reader_priorities(
    selection: Selection, user_id: str | None
) -> Callable[[tuple[Corpus, ...]], dict[str, float]]:
    """Return a function that gives a user's weights for the aspects of some corpora, by name."""
    if not user_id:
        return lambda corpora: {}
    reader = profiles.profile(Selection.of(selection.db), user_id)
    return lambda corpora: profiles.priorities_within(reader, replace(selection, corpora=corpora))


def product_batches(selection: Selection) -> Iterator[Selection]:
    """Split a selection into batches of products. They are in the order named, or else by id."""
    product_ids = selection.products or totals.product_ids(selection)
    for some in in_lists(product_ids, _PRODUCTS_AT_ONCE):
        yield selection.holding(some).with_copies()


def pools(selection: Selection) -> Iterator[Pool]:
    """Yield the pool of each product that the selection names, reading many pools at once."""
    db, by_key = selection.db, {corpus.key: corpus for corpus in selection.corpora}
    query = select(
        *(_review.sorted_at, _review.review_id, _review.key, _review.corpus_key),
        func.coalesce(_review.product_id, ""),
    )
    places: dict[str, list[tuple[int, int]]] = {at: [] for at in selection.products or ()}
    found = columns(db, query.where(*selection.with_copies().where()))
    for *_, key, corpus_key, product in sorted(zip(*found, strict=True), reverse=True):
        places[product].append((key, corpus_key))

    samples: list[_Sample] = []
    waiting = 0
    for product, own in places.items():
        samples.append(sample := _sample(selection, by_key, product, own))
        if (waiting := waiting + len(sample.keys)) >= _REVIEWS_AT_ONCE:
            yield from _read_pools(db, samples)
            samples, waiting = [], 0
    yield from _read_pools(db, samples)


class _Sample(NamedTuple):
    """The keys of the reviews that are to be read for a product's pool."""

    product_id: str
    corpora: tuple[Corpus, ...]
    aspects: list[StoredAspect]
    keys: list[int]


def _sample(
    selection: Selection, by_key: dict[int, Corpus], product: str, places: list[tuple[int, int]]
) -> _Sample:
    """Take a product's newest complaints about each aspect, and then its newest reviews.

    `places` has the key and the corpus of each of its reviews, newest first. Words are compared, so
    only the reviews in its main language take part: the commonest that has a lexicon.
    """
    sizes = Counter([corpus_key for _, corpus_key in places])
    corpora = tuple([by_key[key] for key in sorted(sizes, key=lambda key: (-sizes[key], key))])
    main = min(corpora, key=lambda corpus: not corpus.lexicon_version, default=None)
    alike = {each.key: each for each in corpora if main and each.language == main.language}
    aspects = [
        at for each in alike.values() for at in aspects_of(selection.db, each).specific.values()
    ]
    keys = [key for key, corpus_key in places if corpus_key in alike]
    if len(keys) > CANDIDATES:
        own = replace(selection, products=(product,), corpora=tuple(alike.values()))
        complaints = _newest_complaints(own, [each.key for each in aspects])
        keys = list(dict.fromkeys([*complaints, *keys[:CANDIDATES]]))[:CANDIDATES]
    return _Sample(product, corpora, aspects, keys)


def _newest_complaints(selection: Selection, aspect_keys: list[int]) -> Iterable[int]:
    verdict, newest_first = stored_verdicts.c, (_review.sorted_at.desc(), _review.review_id.desc())
    age = func.row_number().over(partition_by=verdict.aspect_key, order_by=newest_first)
    complaints = (
        select(_review.key, verdict.aspect_key, age.label("age"))
        .join_from(stored_reviews, stored_verdicts, verdict.review_key == _review.key)
        .where(*selection.where(), (verdict.aspect_key + 0).in_(aspect_keys), verdict.sign < 0)
        .subquery()
    ).c
    latest = select(complaints.key).where(complaints.age <= _COMPLAINTS_AN_ASPECT)
    return selection.db.scalars(latest.order_by(complaints.age, complaints.aspect_key))


def _read_pools(db: Connection, samples: list[_Sample]) -> Iterator[Pool]:
    keys = sorted([key for sample in samples for key in sample.keys])
    stored = {
        key: PooledReview(*about, reviews.decode_mentions(mentions))  # type: ignore[call-arg]
        for key, *about, mentions in select_among(db, _POOLED, _review.key, keys)
    }
    for product_id, corpora, aspects, keys in samples:
        by_text: dict[str, PooledReview] = {}
        characters = 0
        for review in map(stored.__getitem__, keys):
            text = review.text or review.title or ""
            if text.strip() and characters < _MOST_CHARACTERS:
                characters += min(len(text), _LONGEST_READ)
                by_text.setdefault(text, review)
        names = {(each.corpus_key, each.aspect_id): each.name for each in aspects}
        yield Pool(
            product_id or None,
            corpora,
            {each.name: each.aspect_id for each in reversed(aspects)},
            list(by_text.values()),
            np.array([len(text.split()) for text in by_text], np.int64),
            [_candidate(text, review, names) for text, review in by_text.items()],
        )


def _candidate(text: str, review: PooledReview, names: dict[tuple[int, str], str]) -> Candidate:
    """Make a review a candidate, with its verdicts on specific aspects and on unplaced terms."""
    said = []
    for each in review.mentions:
        if each.aspect_id:
            if name := names.get((review.corpus_key, each.aspect_id)):
                said.append((name, each))
        elif not each.implicit:
            said.append((term_form(each.term), each))
    votes = review.helpful_votes or 0
    return Candidate(text[:_LONGEST_READ], review.rating, votes, polarities_on(said))
