"""Turn stored reviews into the arrays that the recommenders take."""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, Self
from zlib import crc32

import numpy as np
from msgspec import Struct
from scipy.sparse import csr_array, vstack
from sqlalchemy import Connection, select

from ...models.iterables import in_lists
from ...models.recommendation.history import ANONYMOUS, WORD_COLUMNS, History
from ...models.recommendation.matrices import sparse
from ...models.sentiment.words import sentiment_words
from .. import reviews, times
from ..database.bulk import among, columns, select_among
from ..database.schema import aspects as stored_aspects
from ..database.schema import (
    review_contents,
    review_tags,
    stored_reviews,
    stored_verdicts,
    whole_reviews,
)
from ..lexicons import aspects_of
from ..queries import totals
from ..queries.selection import Selection

_MOST_PRODUCTS, _MOST_REGIONS = 50_000, 1000
_MOST_CHARACTERS = 3000
_REVIEWS_AT_ONCE = 20_000
_review, _content, _tags = stored_reviews.c, review_contents.c, review_tags.c
_REVIEWS = (
    select(_review.key, _review.user_id, _review.product_id, _review.region, _review.sorted_at)
    .add_columns(_review.rating, _tags.refined_rating, _content.title, _content.text)
    .select_from(whole_reviews)
)


class Catalogue(Struct, dict=True):
    """Says which product, aspect or region each column of a `History` stands for."""

    products: dict[str, int]
    """The most reviewed products, each with the key of the corpus that has most of its reviews."""
    aspects: list[tuple[int, str]]
    """Each is given as its corpus's key and its id."""
    regions: list[str] = []

    @classmethod
    def of(cls, selection: Selection) -> Self:
        """List the products, aspects and regions of the selected reviews."""
        listed, aspects = [], []
        for part in selection.by_name():
            key, live = part.corpus.key, aspects_of(part.db, part.corpus).live
            counted = totals.reviews_by_product(part).items()
            listed += [(count, product, key) for product, count in counted]
            aspects += sorted((key, live[aspect].aspect_id) for aspect in totals.verdicts(part))
        listed.sort(key=lambda row: (-row[0], row[1]))
        corpus_keys = {product: key for _, product, key in reversed(listed[:_MOST_PRODUCTS])}
        region = _review.region
        query = select(region).where(*selection.where(indexed=False), region.is_not(None))
        commonest = Counter(columns(selection.db, query)[0]).most_common(_MOST_REGIONS)
        return cls(dict(sorted(corpus_keys.items())), aspects, sorted(dict(commonest)))

    @cached_property
    def product_ids(self) -> list[str]:
        """The products' ids, in the order of their columns."""
        return list(self.products)

    @cached_property
    def _columns(self) -> tuple[dict[Hashable, int], ...]:
        kinds: tuple[Iterable[Hashable], ...] = self.products, self.aspects, self.regions
        return tuple({name: at for at, name in enumerate(names)} for names in kinds)

    def whole_history(self, selection: Selection) -> tuple[History, list[str]]:
        """Read all the selected reviews, as `history` does. There must be at least one."""
        places = (
            reviews.keys_by_time(own.db, own.where(), newest_first=False)
            for own in selection.by_name()
        )
        return self.history(selection.db, [key for own in places for *_, key in own])

    def history(self, db: Connection, keys: Sequence[int]) -> tuple[History, list[str]]:
        """Read the reviews with these keys. Also return their users' ids, in order of number."""
        product_at, _, region_at = self._columns
        aspect_at = self._aspect_columns(db)
        users: dict[str, int] = {}
        authors, numbers, matrices = [], [], []
        for some in in_lists(keys, _REVIEWS_AT_ONCE):
            by_key = {row[0]: row for row in select_among(db, _REVIEWS, _review.key, some)}
            rows = map(by_key.__getitem__, some)
            _, user_ids, products, regions, *figures, titles, texts = zip(*rows, strict=True)
            authors += [users.setdefault(at, len(users)) if at else ANONYMOUS for at in user_ids]
            numbers.append(np.array(figures, float))
            marks = _one_hot(products, product_at), _one_hot(regions, region_at)
            opinions = _opinions(db, some, aspect_at, len(self.aspects))
            matrices.append((*marks, _hashed_words(titles, texts), *opinions))
        micros, stars, refined = np.hstack(numbers)
        history = History(
            len(users),
            np.array(authors, np.int64),
            *(each.astype(np.float32) for each in (micros / times.DAY, stars, refined)),
            *(vstack(parts, "csr") for parts in zip(*matrices, strict=True)),
        )
        return history.oldest_first(), list(users)

    def _aspect_columns(self, db: Connection) -> dict[Hashable, int]:
        """Find each aspect's column by the key that its verdicts are stored under."""
        aspect, column_of = stored_aspects.c, self._columns[1]
        query = select(aspect.key, aspect.corpus_key, aspect.aspect_id)
        rows = db.execute(query.where(aspect.sub_aspect.is_(None))).all()
        return {row[0]: column_of[row[1:]] for row in rows if row[1:] in column_of}


def _places(names: Iterable[Any], place_of: Mapping[Any, int]) -> np.ndarray:
    """Look up each name's row or column, which is -1 if it has none."""
    return np.array([place_of.get(name, -1) for name in names], np.int32)


def _one_hot(names: Sequence[str | None], column_of: Mapping[Hashable, int]) -> csr_array:
    places = _places(names, column_of)
    rows = np.flatnonzero(places >= 0)
    return sparse(np.ones(len(rows), np.float32), rows, places[rows], (len(names), len(column_of)))


def _opinions(
    db: Connection, keys: list[int], column_of: Mapping[Hashable, int], width: int
) -> tuple[csr_array, csr_array]:
    """Read each review's number of mentions of each aspect, and its verdict on it."""
    verdict = stored_verdicts.c
    query = select(verdict.review_key, verdict.aspect_key, verdict.mentions, verdict.sign)
    owners, aspect_keys, *values = columns(db, query.where(among(db, verdict.review_key, keys)))
    rows = _places(owners, {key: row for row, key in enumerate(keys)})
    places = _places(aspect_keys, column_of)
    kept = places >= 0
    mentions, verdicts = (
        sparse(np.array(each, np.float32)[kept], rows[kept], places[kept], (len(keys), width))
        for each in values
    )
    verdicts.eliminate_zeros()
    return mentions, verdicts


def _hashed_words(titles: Sequence[str | None], texts: Sequence[str | None]) -> csr_array:
    hashes: list[int] = []
    starts = [0]
    for title, text in zip(titles, texts, strict=True):
        words = sentiment_words(f"{title or ''}. {text or ''}"[:_MOST_CHARACTERS])
        hashes += map(crc32, map(str.encode, words))
        starts.append(len(hashes))
    places = (np.array(hashes, np.int64) % WORD_COLUMNS).astype(np.int32)
    parts = np.ones(len(hashes), np.float32), places, np.array(starts, np.int32)
    return csr_array(parts, (len(texts), WORD_COLUMNS))
