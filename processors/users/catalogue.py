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
from .. import times
from ..events import TaggedReview
from ..ingest.verdicts import aspect_polarities
from ..lexicons import aspects_of
from ..queries import totals
from ..queries.selection import Selection
from ..reviews import Stored

_MOST_PRODUCTS, _MOST_REGIONS = 50_000, 1000
_MOST_CHARACTERS = 3000
_SIGNS = {"positive": 1, "negative": -1}


class Catalogue(Struct, dict=True):
    """What the columns of a `History` stand for."""

    products: dict[str, int]
    """The most reviewed, each with the key of the corpus that has most of its reviews."""
    aspects: list[tuple[int, str]]
    """Each as its corpus's key and its id."""
    regions: list[str] = []

    @classmethod
    def of(cls, selection: Selection) -> Self:
        """Regions are added as they are met."""
        listed, aspects = [], []
        for own in selection.by_name():
            key, live = own.corpus.key, aspects_of(own.db, own.corpus).live
            counted = totals.ratings_by_product(own).items()
            listed += [(rated.reviews, product, key) for product, rated in counted if product]
            aspects += sorted((key, live[aspect].aspect_id) for aspect in totals.verdicts(own))
        listed.sort(key=lambda row: (-row[0], row[1]))
        home = {product: key for _, product, key in reversed(listed[:_MOST_PRODUCTS])}
        return cls(dict(sorted(home.items())), aspects)

    @cached_property
    def product_ids(self) -> list[str]:
        return list(self.products)

    @cached_property
    def columns(self) -> tuple[dict[Hashable, int], ...]:
        kinds: tuple[Iterable[Hashable], ...] = self.products, self.aspects, self.regions
        return tuple({name: at for at, name in enumerate(names)} for names in kinds)

    def history(self, reviews: Iterable[Stored], *, grow: bool = False) -> History:
        """Users are numbered as they appear. To `grow` is to take in new regions."""
        product_at, aspect_at, region_at = self.columns
        users: dict[str, int] = {}
        user, numbers = array("q"), array("f")
        product, region, words, mentions, verdicts = (_Rows() for _ in range(5))
        for _, corpus, sorted_at, review in reviews:
            if grow and review.region and len(region_at) < _MOST_REGIONS:
                region_at.setdefault(review.region, len(region_at))
            user.append(
                users.setdefault(review.user_id, len(users)) if review.user_id else ANONYMOUS
            )
            day = sorted_at / times.DAY
            numbers.extend((day, review.rating or nan, review.refined_rating or nan))
            product.add(product_at, {review.product_id: 1})
            region.add(region_at, {review.region: 1})
            words.add_ones(_word_columns(review))
            key = corpus.key
            mentions.add(aspect_at, Counter((key, each.aspect_id) for each in review.mentions))
            judged = aspect_polarities(review).items()
            verdicts.add(aspect_at, {(key, at): _SIGNS[say] for at, say in judged if say in _SIGNS})
        if grow:
            self.regions = list(map(str, region_at))
        days, stars, refined = np.array(numbers, np.float32).reshape(-1, 3).T
        history = History(
            users=len(users),
            user=np.array(user, np.int64),
            day=days,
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


def _word_columns(review: TaggedReview) -> set[int]:
    text = f"{review.text_of('title')}. {review.text_of('text')}"[:_MOST_CHARACTERS]
    return {crc32(word.encode()) % WORD_COLUMNS for word in telling_words(text)}
