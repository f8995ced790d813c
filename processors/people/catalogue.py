"""Turn stored reviews into the arrays that the recommenders take."""

from array import array
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from functools import cached_property
from math import nan
from typing import Any, Self
from zlib import crc32

import numpy as np
from msgspec import Struct
from scipy.sparse import csr_array

from ...models.recommendation.history import ANONYMOUS, WORD_COLUMNS, History
from ...models.sentiment.words import telling_words
from ..contribution import aspect_verdicts
from ..events import Shelf, TaggedReview
from ..queries.shelves import counter, products, shelves
from ..store.interface import SEPARATOR, Store

_MOST_PRODUCTS, _MOST_REGIONS = 50_000, 1000
_MOST_CHARACTERS = 3000
_SECONDS_A_DAY = 86_400
_SIGNS = {"positive": 1, "negative": -1}


class Catalogue(Struct, dict=True):
    """What the columns of a `History` stand for."""

    products: dict[str, Shelf]
    """The most reviewed, each with the shelf that has most of its reviews."""
    aspects: list[tuple[Shelf, str]]
    regions: list[str] = []

    @classmethod
    def of(cls, store: Store) -> Self:
        """Regions are not counted in the store, so they are added as they are met."""
        listed = [
            (reviews, product, shelf)
            for shelf in shelves(store)
            for product, reviews in products(store, shelf).items()
            if product
        ]
        listed.sort(key=lambda row: (-row[0], *row[1:]))
        home = {product: shelf for _, product, shelf in reversed(listed[:_MOST_PRODUCTS])}
        aspects = {
            (shelf, field.partition(SEPARATOR)[0])
            for shelf in shelves(store)
            for field in counter(store, "aspects", *shelf)
        }
        return cls(dict(sorted(home.items())), sorted(aspects))

    @cached_property
    def product_ids(self) -> list[str]:
        return list(self.products)

    @cached_property
    def columns(self) -> tuple[dict[Hashable, int], ...]:
        kinds: tuple[Iterable[Hashable], ...] = self.products, self.aspects, self.regions
        return tuple({name: at for at, name in enumerate(names)} for names in kinds)

    def history(self, reviews: Iterable[TaggedReview], *, grow: bool = False) -> History:
        """Users are numbered as they appear. To `grow` is to take in new regions."""
        product_at, aspect_at, region_at = self.columns
        users: dict[str, int] = {}
        user, numbers = array("q"), array("f")
        product, region, words, mentions, verdicts = (_Rows() for _ in range(5))
        for review in reviews:
            if grow and review.region and len(region_at) < _MOST_REGIONS:
                region_at.setdefault(review.region, len(region_at))
            user.append(
                users.setdefault(review.user_id, len(users)) if review.user_id else ANONYMOUS
            )
            numbers.extend((_day_of(review), review.rating or nan, review.refined_rating or nan))
            product.add(product_at, {review.product_id: 1})
            region.add(region_at, {review.region: 1})
            words.add_ones(_word_columns(review))
            shelf = review.shelf
            mentions.add(aspect_at, Counter((shelf, each.aspect_id) for each in review.mentions))
            judged = aspect_verdicts(review).items()
            verdicts.add(
                aspect_at, {(shelf, at): _SIGNS[say] for at, say in judged if say in _SIGNS}
            )
        if grow:
            self.regions = list(map(str, region_at))
        day, stars, refined = np.array(numbers, np.float32).reshape(-1, 3).T
        history = History(
            users=len(users),
            user=np.array(user, np.int64),
            day=day,
            stars=stars,
            refined=refined,
            product=product.matrix(len(product_at)),
            region=region.matrix(len(region_at)),
            words=words.matrix(WORD_COLUMNS),
            mentions=mentions.matrix(len(aspect_at)),
            verdicts=verdicts.matrix(len(aspect_at)),
        )
        return history.in_order()


class _Rows:
    """A sparse matrix in the making, held compactly."""

    def __init__(self) -> None:
        self._values, self._columns, self._starts = array("f"), array("i"), array("i", [0])

    def add(self, columns: dict[Hashable, int], values: Mapping[Any, int]) -> None:
        """Names that have no column are left out."""
        for name, value in values.items():
            if name in columns:
                self._columns.append(columns[name])
                self._values.append(value)
        self._starts.append(len(self._columns))

    def add_ones(self, columns: set[int]) -> None:
        self._columns.extend(columns)
        self._values.extend([1] * len(columns))
        self._starts.append(len(self._columns))

    def matrix(self, width: int) -> csr_array:
        parts = tuple(map(np.asarray, (self._values, self._columns, self._starts)))
        return csr_array(parts, (len(self._starts) - 1, width))


def _day_of(review: TaggedReview) -> float:
    assert review.revision
    created, received = review.created_at, review.revision.received
    return (created.timestamp() if created else received / 1000) / _SECONDS_A_DAY


def _word_columns(review: TaggedReview) -> set[int]:
    text = f"{review.text_of('title')}. {review.text_of('text')}"[:_MOST_CHARACTERS]
    return {crc32(word.encode()) % WORD_COLUMNS for word in telling_words(text)}
