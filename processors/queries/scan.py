"""Count the selected reviews' verdicts from their rows, where the rollup cannot answer.

The database picks the reviews and NumPy adds up their packed verdicts. Grouping a million rows of
verdicts in SQL takes several times as long.
"""

from collections.abc import Collection, Hashable, Iterator, Sequence
from typing import Any, TypeVar

import numpy as np
from sqlalchemy import ColumnElement, func, select

from ...models.arrays import Ints
from ..corpora import last_review_key
from ..database.bulk import Query, columns
from ..database.schema import packed_verdicts, review_totals, stored_reviews
from ..ingest.verdicts import CORPUS, unpack
from ..reviews import Condition
from .selection import Selection

M = TypeVar("M", bound=Hashable)
_AT_ONCE = 500_000
"""Reviews are scanned in ranges of this many keys, which bounds the memory that a scan takes."""
_review, _packed = stored_reviews.c, packed_verdicts.c
_WITH_VERDICTS = stored_reviews.join(packed_verdicts, _packed.review_key == _review.key)


def scan_conditions(selection: Selection) -> list[Condition]:
    """Return the selection's conditions, planned for a query that reads all that they keep."""
    total = review_totals.c
    size = select(total.reviews).where(total.corpus_key == selection.corpus.key)
    reviews = selection.db.scalar(size.where(total.grain == CORPUS)) or 0
    # Reading a whole table in order beats jumping to a large share of its rows.
    return selection.where(indexed=4 * reviews < last_review_key(selection.db))


def scan(selection: Selection, *wanted: ColumnElement[Any]) -> Iterator[list[list[Any]]]:
    """Yield these columns of one corpus's selected reviews, a range of keys at a time."""
    query = select(*wanted)
    if any(each is _packed.verdicts for each in wanted):
        query = query.select_from(_WITH_VERDICTS)
    return (columns(selection.db, part) for part in _in_ranges(selection, query))


def all_packed(selection: Selection) -> Iterator[str]:
    """Yield the selected reviews' packed verdicts run together, a range of keys at a time."""
    query = select(func.aggregate_strings(_packed.verdicts, "")).select_from(_WITH_VERDICTS)
    return (selection.db.scalar(part) or "" for part in _in_ranges(selection, query))


def sum_verdicts(
    members: Sequence[M], packed: Sequence[str], keys: Collection[int]
) -> Iterator[tuple[M, int, list[int]]]:
    """Sum reviews' packed verdicts by group and aspect. `members` names each review's group.

    Each result is a group, an aspect's key, and four sums: the positive, neutral and negative
    verdicts, and their scores.
    """
    found = unpack(packed, keys := list(keys))
    place_of = {member: place for place, member in enumerate(dict.fromkeys(members))}
    names, places = list(place_of), np.fromiter(map(place_of.__getitem__, members), np.int64)
    cells = places[found.review] * len(keys) + found.aspect
    cells, cell_of = _compacted(cells, len(names) * len(keys))
    sums = np.zeros((len(cells), 4), np.int64)
    sums[:, :3] = np.bincount(cell_of * 3 + 1 - found.sign, minlength=3 * len(cells)).reshape(-1, 3)
    sums[:, 3] = np.bincount(cell_of, found.score, len(cells))
    for cell, counts in zip(cells.tolist(), sums.tolist(), strict=True):
        yield names[cell // len(keys)], keys[cell % len(keys)], counts


def _in_ranges(selection: Selection, query: Query) -> list[Query]:
    query, last_key = query.where(*scan_conditions(selection)), last_review_key(selection.db)
    if last_key <= _AT_ONCE or selection.products is not None:
        return [query]
    firsts = range(0, last_key + 1, _AT_ONCE)
    # PostgreSQL carries no range across a join.
    is_joined = _WITH_VERDICTS in query.get_final_froms()
    keys = [_review.key, _packed.review_key] if is_joined else [_review.key]
    return [query.where(*(key.between(at, at + _AT_ONCE - 1) for key in keys)) for at in firsts]


def _compacted(cells: Ints, size: int) -> tuple[Ints, Ints]:
    """Do what `np.unique` does with `return_inverse`, without sorting."""
    used = np.zeros(size, np.bool_)
    used[cells] = True
    return np.flatnonzero(used), (np.cumsum(used, dtype=np.int32) - 1)[cells].astype(np.int64)
