"""The signals that the blend weighs, in four families: popularity, text, co-occurrence and taste.

Each family is fitted on its own, and stores nothing about any user. Calling it with some users
returns its signals by name, each as an array that broadcasts to users by scored products.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array, eye_array, issparse

from ..arrays import Floats, Ints
from ..papers.rcm.priorities import rarity
from .history import ANONYMOUS, WORD_COLUMNS, History
from .matrices import (
    TINY,
    largest,
    nearest,
    present,
    row_shares,
    scaled,
    sparse,
    unit_rows,
    with_values,
)

Signals = dict[str, np.ndarray]

_PERIODS = 32
_PRIOR_REVIEWS, _PRIOR_MENTIONS = 5, 3
_FEWEST_REVIEWS_OF_A_WORD = 3
_WORDS_KEPT, _LINKS_KEPT, _DIMENSIONS = 200, 200, 80
_CLOSE_NEIGHBOURS, _NEIGHBOURS = 15, 60
_TEXT_AGAINST_LINKS = 0.02
"""What a cosine between texts counts for on a shortlist, beside a cosine between reviewers."""
_PAIRED_REVIEWS = 30
"""A review is linked with this many of its author's next ones, which keeps the links linear."""
_TOGETHER_DAYS, _MEMORY_DAYS = 30, 60


@dataclass(frozen=True)
class Users:
    """The users who are being recommended to, and the products that are scored for each."""

    history: History
    authors: csr_array
    last_day: Floats
    reviewed: csr_array
    """Users by products. A row sums to one, with more weight on the user's latest reviews."""
    shortlists: Ints | None = None
    """A row of products for each user. If it is None, every product is scored."""

    @classmethod
    def of(cls, history: History) -> Self:
        last_day = np.zeros(history.users, np.float32)
        np.maximum.at(last_day, history.user, history.day)
        freshness = np.exp((history.day - last_day[history.user]) / _MEMORY_DAYS)
        authors = history.authors()
        weights = row_shares(authors) + row_shares(history.authors(freshness))
        return cls(history, authors, last_day, row_shares(weights @ history.product))

    def take(self, by_product: Floats) -> Floats:
        """Take the scored products' values from an array that has one for every product."""
        return by_product if self.shortlists is None else by_product[self.shortlists]

    def entries(self, by_user: csr_array) -> Any:
        """Take the scored products' entries from a sparse matrix of users by products."""
        if self.shortlists is None:
            return by_user.toarray()
        return self.dots(by_user, eye_array(by_user.shape[1], dtype=np.float32, format="csr"))

    def dots(self, by_user: Any, by_product: Any) -> Any:
        """Multiply each user's row by each scored product's row. Both are sparse, or both dense."""
        if self.shortlists is None:
            dots = (by_product @ by_user.T).T
            return dots.toarray() if issparse(dots) else dots
        if not issparse(by_user):
            pairs = zip(self.shortlists, by_user, strict=True)
            return np.array([by_product.take(rows, axis=0) @ own for rows, own in pairs])

        from .shortlists import shortlisted_dots

        return shortlisted_dots(by_user, by_product, self.shortlists)


@dataclass(frozen=True)
class Popularity:
    """How much each product is reviewed, when, and how well."""

    reviews: Floats
    stars: Floats
    """How far its mean rating is above the shop's, shrunk toward zero if it has few ratings."""
    follows: Floats
    """How late it comes among its reviewers' purchases, as strings come after a guitar."""
    period_starts: Floats
    trend: Floats
    """Periods by products: the log of how much more than usual it was reviewed from then on."""

    @classmethod
    def fit(cls, history: History) -> Self:
        by_product, count = history.product.T, len(history.user)
        reviews = by_product.sum(axis=1)
        before, size = history.places()
        lateness = np.where(size > 1, before / np.maximum(size - 1, 1), np.nan)

        period = np.arange(count) * _PERIODS // count
        counted = by_product @ csr_array((np.ones(count), (np.arange(count), period)))
        periods = np.arange(counted.shape[1])
        ahead = (periods - periods[:, None]) / _PERIODS
        kernel = np.exp(-abs(ahead) / np.where(ahead > 0, 0.5, 0.08))
        usual = np.outer(kernel @ np.bincount(period) / count, reviews)
        trend = np.log((kernel @ counted.T + 1) / (usual + 1))
        return cls(
            reviews.astype(np.float32),
            _above_mean(by_product, history.stars),
            _above_mean(by_product, lateness),
            history.day[np.searchsorted(period, periods)],
            trend.astype(np.float32),
        )

    def __call__(self, users: Users) -> Signals:
        period = self.period_of(users)
        cells = period if users.shortlists is None else (period[:, None], users.shortlists)
        lasting = {name: users.take(values) for name, values in self.lasting.items()}
        return lasting | {"trend": self.trend[cells]}

    @cached_property
    def lasting(self) -> Signals:
        """The signals that are the same for every user and at every time."""
        return {
            "popular": (popular := np.log(self.reviews + 1)) - popular.mean(),
            "bestseller": np.sqrt(self.reviews / (self.reviews.max() + TINY)),
            "stars": self.stars,
            "follows": self.follows,
        }

    def period_of(self, users: Users) -> Ints:
        """Find the period in which each user wrote their last review."""
        return (np.searchsorted(self.period_starts, users.last_day, "right") - 1).clip(0)

    def for_newcomers(self) -> Floats:
        """Score products for a user with no reviews, by what many have lately liked."""
        scores: Floats = np.log(self.reviews + 1) + self.trend[-1] + 2 * self.stars
        return scores


@dataclass(frozen=True)
class TextSimilarity:
    """Favours products that are written about as the user writes, or as the user's products are."""

    vocabulary: Ints
    word_weights: Floats
    chief_words: csr_array
    """Products by words, holding each product's weightiest words."""
    vectors: Floats
    """Each product's words, reduced by SVD."""

    @classmethod
    def fit(cls, history: History, *, by_subject: bool) -> Self:
        """Weigh words by rarity and, if `by_subject`, also by how they keep to a few products."""
        from sklearn.utils.extmath import randomized_svd

        used = np.bincount(history.words.indices, minlength=WORD_COLUMNS)
        vocabulary = np.flatnonzero(used >= _FEWEST_REVIEWS_OF_A_WORD)
        used, count = used[vocabulary], len(history.user)
        counts = history.product.T.tocsr() @ history.words[:, vocabulary]
        weights = rarity(used, count)
        if by_subject:
            # How much more than by chance two reviews of one product share the word.
            reviews = history.product.sum(axis=0).astype(float)
            shared = with_values(counts, counts.data * (counts.data - 1)).sum(axis=0)
            chance = (used / count) * ((used - 1) / count) * (reviews @ (reviews - 1))
            telling = np.log((shared + 1) / (chance + 1)).clip(0.01)
            weights = np.sqrt(weights * telling).astype(np.float32)
        words = scaled(counts, columns=weights)
        chief_words = unit_rows(largest(words, _WORDS_KEPT))

        vectors = np.zeros((history.products, 0), np.float32)
        if words.nnz:
            left, sizes, _ = randomized_svd(
                chief_words if by_subject else unit_rows(words),
                _DIMENSIONS,
                n_iter=4,
                random_state=0,
            )
            vectors = left * sizes - (left * sizes).mean(axis=0)
            vectors /= np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-4
        return cls(vocabulary, weights, chief_words, np.ascontiguousarray(vectors, np.float32))

    def __call__(self, users: Users, kind: str) -> Signals:
        written = users.authors @ _in_vocabulary(users.history.words, self.vocabulary)
        own_words = unit_rows(scaled(written, columns=self.word_weights))
        return {
            f"own {kind}": users.dots(own_words, self.chief_words),
            f"like {kind}": users.dots(users.reviewed @ self.vectors, self.vectors),
        }


@dataclass(frozen=True)
class CoOccurrence:
    """Favours products that are reviewed by the same people as the user's products.

    Few pairs are ever seen, so links are also pooled over each product's nearest neighbours by
    text. A link from one Boston hotel to one in New York then counts for others in those cities.
    """

    links: csr_array
    neighbours: csr_array

    @classmethod
    def fit(cls, history: History, vectors: Floats) -> Self:
        order = np.argsort(history.user, kind="stable")
        user, day, product = history.user[order], history.day[order], history.product[order]
        others = np.maximum(history.places()[1][order] - 1, 1)
        links = csr_array((history.products, history.products), dtype=np.float32)
        for gap in range(1, _PAIRED_REVIEWS + 1):
            at = np.flatnonzero((user[gap:] == user[:-gap]) & (user[gap:] != ANONYMOUS))
            strength = np.exp((day[at] - day[at + gap]) / _TOGETHER_DAYS) + 0.3
            links += scaled(product[at], rows=strength / np.sqrt(others[at])).T @ product[at + gap]
        links = (links + links.T).tocsr()
        return cls(largest(links, _LINKS_KEPT), nearest(vectors, _NEIGHBOURS))

    def __call__(self, users: Users) -> Signals:
        signals = {
            "company": np.sqrt(users.entries(users.reviewed @ self._cosines)),
            "twin": np.sqrt(users.entries(present(users.reviewed) @ self._twins)),
        }
        for name, (neighbours, usual) in zip(("close pool", "wide pool"), self._pools, strict=True):
            linked = (users.reviewed @ neighbours) @ self.links
            expected = linked.sum(axis=1)[:, None] * users.take(usual)
            signals[name] = np.log((users.dots(linked, neighbours) + 1e-3) / (expected + 1e-3))
        return signals

    def related(self, users: Users) -> csr_array:
        """Find the products that are linked to each user's own, or written about like them."""
        return users.reviewed @ self._related

    @cached_property
    def _related(self) -> csr_array:
        return self._cosines + self.neighbours * _TEXT_AGAINST_LINKS

    @cached_property
    def _cosines(self) -> csr_array:
        damping = 1 / np.sqrt(self.links.sum(axis=1) + _PRIOR_REVIEWS)
        return scaled(self.links, rows=damping, columns=damping)

    @cached_property
    def _twins(self) -> csr_array:
        """Pairs of nearly identical products. Someone who has one tuner seldom wants another."""
        return self.neighbours.power(8)

    @cached_property
    def _pools(self) -> list[tuple[csr_array, Floats]]:
        """A close and a wide pool of each product's neighbours, with their shares of all links."""
        drawn = self.links.sum(axis=0)
        pools = (
            row_shares(largest(self.neighbours, _CLOSE_NEIGHBOURS).power(2)),
            row_shares(self.neighbours.power(3)),
        )
        return [
            (neighbours, (neighbours @ drawn / (drawn.sum() + TINY)).astype(np.float32))
            for neighbours in pools
        ]


@dataclass(frozen=True)
class Taste:
    """Favours products that do well on what the user cares about, and sell in their regions."""

    rarity: Floats
    praise: csr_array
    """Products by aspects: the mean verdict, above the aspect's own mean and shrunk toward it."""
    overall_praise: Floats
    regions: csr_array

    @classmethod
    def fit(cls, history: History) -> Self:
        judged = present(history.verdicts)
        discussed = judged.sum(axis=0)
        usual = history.verdicts.sum(axis=0) / (discussed + TINY)
        by_product = history.product.T.tocsr()
        counts = by_product @ judged
        above = by_product @ (history.verdicts - scaled(judged, columns=usual))
        praise = above.multiply(with_values(counts, 1 / (counts.data + _PRIOR_REVIEWS)))
        return cls(
            rarity(present(history.mentions).sum(axis=0), len(history.user)),
            praise.tocsr(),
            (praise.multiply(row_shares(counts))).sum(axis=1).astype(np.float32),
            row_shares(by_product @ history.region),
        )

    def __call__(self, users: Users) -> Signals:
        mentions = users.authors @ users.history.mentions
        # The priorities of a user who has said little count for less.
        trust = row_shares(mentions, _PRIOR_MENTIONS).sum(axis=1)
        priorities = scaled(row_shares(scaled(mentions, columns=self.rarity)), rows=trust)
        regions = row_shares(users.authors @ users.history.region)
        return {
            "praise": users.take(self.overall_praise),
            "priorities": users.dots(priorities, self.praise),
            "region": users.dots(regions, self.regions),
        }


def _above_mean(by_product: csr_array, values: np.ndarray) -> Floats:
    """Return how far each product's mean value is above that of all, shrunk toward zero."""
    known = ~np.isnan(values)
    mean = values[known].mean() if known.any() else 0
    above = by_product @ np.where(known, values - mean, 0) / (by_product @ known + _PRIOR_REVIEWS)
    return above.astype(np.float32)  # type: ignore[no-any-return]


def _in_vocabulary(words: csr_array, vocabulary: Ints) -> csr_array:
    """Return `words[:, vocabulary]`, at a cost that does not depend on the number of columns."""
    rows, columns = words.tocoo().coords
    places = np.searchsorted(vocabulary, columns)
    known = places < len(vocabulary)
    known[known] = vocabulary[places[known]] == columns[known]
    shape = words.shape[0], len(vocabulary)
    return sparse(words.data[known], rows[known], places[known], shape)
