"""The evidence that the blend weighs. Each family is fitted alone, and holds nothing by user.

A family's `__call__` gives its named signals, each of which broadcasts to users by products.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.sparse import csr_array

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
_CLOSE_KIN, _FAR_KIN = 15, 60
_PAIRED_REVIEWS = 30
"""A review is linked with this many of its author's next ones, which keeps the links linear."""
_TOGETHER_DAYS, _MEMORY_DAYS = 30, 60


@dataclass(frozen=True)
class Asker:
    """What the families need to know of the users who are being recommended to."""

    history: History
    authors: csr_array
    last_day: Floats
    reviewed: csr_array
    """Users by products, summing to one, with more weight on their latest reviews."""

    @classmethod
    def of(cls, history: History) -> Self:
        last_day = np.zeros(history.users, np.float32)
        np.maximum.at(last_day, history.user, history.day)
        freshness = np.exp((history.day - last_day[history.user]) / _MEMORY_DAYS)
        authors = history.authors()
        weights = row_shares(authors) + row_shares(history.authors(freshness))
        return cls(history, authors, last_day, row_shares(weights @ history.product))


@dataclass(frozen=True)
class Standing:
    """How much a product is reviewed, when, and how well."""

    reviews: Floats
    stars: Floats
    """Above the shop's mean, shrunk toward it."""
    follows: Floats
    """How late in its reviewers' histories it comes, as strings do after a guitar."""
    period_starts: Floats
    since: Floats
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
        since = np.log((kernel @ counted.T + 1) / (usual + 1))
        return cls(
            reviews.astype(np.float32),
            _above_mean(by_product, history.stars),
            _above_mean(by_product, lateness),
            history.day[np.searchsorted(period, periods)],
            since.astype(np.float32),
        )

    def __call__(self, asker: Asker) -> Signals:
        period = np.searchsorted(self.period_starts, asker.last_day, "right") - 1
        return {
            "popular": (popular := np.log(self.reviews + 1)) - popular.mean(),
            "bestseller": np.sqrt(self.reviews / (self.reviews.max() + TINY)),
            "stars": self.stars,
            "follows": self.follows,
            "trend": self.since[period.clip(0)],
        }

    def for_newcomers(self) -> Floats:
        """What many people have reviewed lately, and liked."""
        scores: Floats = np.log(self.reviews + 1) + self.since[-1] + 2 * self.stars
        return scores


@dataclass(frozen=True)
class Wording:
    """Products that are written about as the user writes, or as their products are."""

    vocabulary: Ints
    word_weights: Floats
    by_word: csr_array
    vectors: Floats

    @classmethod
    def fit(cls, history: History, *, by_subject: bool) -> Self:
        """Rare words weigh most or, `by_subject`, those that also keep to a few products."""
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
        return cls(vocabulary, weights, chief_words.T.tocsr(), vectors)

    def __call__(self, asker: Asker, kind: str) -> Signals:
        written = asker.authors @ _renumbered(asker.history.words, self.vocabulary)
        own_words = unit_rows(scaled(written, columns=self.word_weights))
        return {
            f"own {kind}": (own_words @ self.by_word).toarray(),
            f"like {kind}": (asker.reviewed @ self.vectors) @ self.vectors.T,
        }


@dataclass(frozen=True)
class Company:
    """Products that the same people review.

    Few pairs are ever seen, so links are also pooled over each product's kin, those that are
    written about alike: from one Boston hotel to one in New York, and so to the others there.
    """

    links: csr_array
    kin: csr_array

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
        return cls(largest(links, _LINKS_KEPT), nearest(vectors, _FAR_KIN))

    def __call__(self, asker: Asker) -> Signals:
        signals = {
            "company": np.sqrt((asker.reviewed @ self._cosines).toarray()),
            "twin": np.sqrt((present(asker.reviewed) @ self._twins).toarray()),
        }
        for name, (kin, usual) in zip(("close pool", "wide pool"), self._pools, strict=True):
            linked = ((asker.reviewed @ kin) @ self.links).toarray()
            expected = linked.sum(axis=1, keepdims=True) * usual
            signals[name] = np.log(((kin @ linked.T).T + 1e-3) / (expected + 1e-3))
        return signals

    @cached_property
    def _cosines(self) -> csr_array:
        damping = 1 / np.sqrt(self.links.sum(axis=1) + _PRIOR_REVIEWS)
        return scaled(self.links, rows=damping, columns=damping)

    @cached_property
    def _twins(self) -> csr_array:
        """Near copies. Who has one tuner seldom wants another."""
        return self.kin.power(8)

    @cached_property
    def _pools(self) -> list[tuple[csr_array, Floats]]:
        """Each product's kin, with the share of all links that they draw between them."""
        drawn = self.links.sum(axis=0)
        pools = (row_shares(largest(self.kin, _CLOSE_KIN).power(2)), row_shares(self.kin.power(3)))
        return [(kin, kin @ drawn / (drawn.sum() + TINY)) for kin in pools]


@dataclass(frozen=True)
class Taste:
    """Products that do well on what the user cares about, in the regions where they shop."""

    rarity: Floats
    praise: csr_array
    """Aspects by products: the mean verdict, above the aspect's own mean and shrunk toward it."""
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
            praise.T.tocsr(),
            (praise.multiply(row_shares(counts))).sum(axis=1).astype(np.float32),
            row_shares(by_product @ history.region).T.tocsr(),
        )

    def __call__(self, asker: Asker) -> Signals:
        mentions = asker.authors @ asker.history.mentions
        # The priorities of a user who has said little count for less.
        trust = row_shares(mentions, _PRIOR_MENTIONS).sum(axis=1)
        priorities = scaled(row_shares(scaled(mentions, columns=self.rarity)), rows=trust)
        regions = row_shares(asker.authors @ asker.history.region)
        return {
            "praise": self.overall_praise,
            "priorities": (priorities @ self.praise).toarray(),
            "region": (regions @ self.regions).toarray(),
        }


def _above_mean(by_product: csr_array, values: np.ndarray) -> Floats:
    known = ~np.isnan(values)
    mean = values[known].mean() if known.any() else 0
    above = by_product @ np.where(known, values - mean, 0) / (by_product @ known + _PRIOR_REVIEWS)
    return above.astype(np.float32)  # type: ignore[no-any-return]


def _renumbered(words: csr_array, vocabulary: Ints) -> csr_array:
    """The same as `words[:, vocabulary]`, at a cost that does not depend on the columns."""
    rows, columns = words.tocoo().coords
    places = np.searchsorted(vocabulary, columns)
    known = places < len(vocabulary)
    known[known] = vocabulary[places[known]] == columns[known]
    shape = words.shape[0], len(vocabulary)
    return sparse(words.data[known], rows[known], places[known], shape)
