"""Count one corpus's selected reviews and verdicts: from the rollup if it serves, else the rows."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from operator import add
from typing import Any, NamedTuple

import numpy as np
from sqlalchemy import BigInteger, cast, func, literal, select

from ...models.arrays import Ints
from ...models.scores import Tally, Verdicts
from .. import times
from ..database.bulk import Query, among, columns
from ..database.schema import packed_verdicts, review_totals, stored_reviews, verdict_totals
from ..ingest.verdicts import CORPUS, MICROSTARS, PRODUCT, WEEK, unpack
from ..lexicons import aspects_of
from .scan import M, all_packed, scan, scan_conditions, sum_verdicts
from .selection import Selection

_Sums = tuple[M, int, Sequence[int]]
"""A member of a grain, an aspect's key, and its three counts and summed score."""
_review = stored_reviews.c
_PRODUCT = func.coalesce(_review.product_id, "")
_WEEK = (_review.created_at - times.FIRST_MONDAY) // times.WEEK
_UNDATED = -(1 << 30)
"""A week's number that no date has."""
_MICROSTARS = cast(func.round(_review.rating * MICROSTARS), BigInteger)


class Ratings(NamedTuple):
    """A number of reviews, how many of them have a rating, and the sum of those."""

    reviews: int = 0
    rated: int = 0
    microstars: int = 0

    @property
    def stars(self) -> float | None:
        """The mean rating, or None if no review has one."""
        return round(self.microstars / MICROSTARS / self.rated, 4) if self.rated else None

    @classmethod
    def total(cls, parts: Iterable["Ratings"]) -> "Ratings":
        """Add several counts together."""
        return cls(*map(sum, zip(*parts, strict=True)))


def ratings(selection: Selection) -> Ratings:
    """Count the selected reviews and sum their ratings."""
    return _ratings(selection, CORPUS).get("", Ratings())


def ratings_by_product(selection: Selection) -> dict[str, Ratings]:
    """Count reviews and ratings by product, in order of id. Those with none are under ""."""
    return dict(sorted(_ratings(selection.with_copies(), PRODUCT).items()))


def reviews_by_product(selection: Selection) -> Counter[str]:
    """Count each product's selected reviews, in no set order."""
    found: Counter[str] = Counter()
    if selection.conditions:
        for [products] in scan(selection.with_copies(), _PRODUCT):
            found.update(products)
    else:
        query = _rolled_up(selection, review_totals, PRODUCT)
        query = query.with_only_columns(review_totals.c.member, review_totals.c.reviews)
        found.update(dict(zip(*columns(selection.db, query), strict=True)))
    found.pop("", None)
    return found


def product_ids(selection: Selection) -> list[str]:
    """List the products that have a selected review in any of its corpora, in order of id."""
    return sorted(
        {product for part in selection.per_corpus() for product in reviews_by_product(part)}
    )


def copies(selection: Selection) -> int:
    """Count the selected products' syndicated copies, whatever the other conditions."""
    query = _rolled_up(selection, review_totals, CORPUS)
    return int(selection.db.scalar(query.with_only_columns(func.sum(review_totals.c.copies))) or 0)


def coverage(selection: Selection) -> float | None:
    """Return the share of the whole corpus's explicit mentions that have an aspect."""
    placed, explicit = mention_counts(selection)
    return placed / explicit if explicit and selection.corpus.lexicon_version else None


def mention_counts(selection: Selection) -> tuple[int, int]:
    """Count the whole corpus's explicit mentions: those with an aspect, and all of them."""
    total = review_totals.c
    query = select(total.placed_mentions, total.explicit_mentions)
    query = query.where(total.corpus_key == selection.corpus.key, total.grain == CORPUS)
    placed, explicit = selection.db.execute(query).first() or (0, 0)
    return placed, explicit


def verdicts(selection: Selection, keys: Collection[int] | None = None) -> dict[int, Verdicts]:
    """Count the verdicts on these aspects or the live ones, by key, the most discussed first."""
    return grouped_verdicts(selection, CORPUS, keys).get("", {})


def grouped_verdicts(
    selection: Selection, grain: str, keys: Collection[int] | None = None
) -> dict[str, dict[int, Verdicts]]:
    """Count the verdicts for each product or week, by aspect key, the most discussed first."""
    aspects = aspects_of(selection.db, selection.corpus)
    keys = aspects.live if keys is None else keys
    has_sub_aspects = any(aspects.by_key[key].sub_aspect is not None for key in keys)
    selection = selection.with_copies() if grain == PRODUCT else selection
    by_product = selection.products is not None
    is_rolled_up = (grain == CORPUS and not by_product) or not has_sub_aspects
    if _needs_rows(selection) or (by_product and grain == WEEK) or not is_rolled_up:
        return merge_sums(selection, _scanned(selection, grain, keys))
    query = _rolled_up(selection, verdict_totals, grain)
    query = query.where((verdict_totals.c.aspect_key + 0).in_(list(keys)))
    members, *rest = columns(selection.db, query.with_only_columns(*verdict_totals.c[2:]))
    members = [""] * len(members) if grain == CORPUS else members
    return merge_sums(selection, zip(members, rest[0], zip(*rest[1:], strict=True), strict=True))


def weekly_sums(selection: Selection, keys: Sequence[int]) -> tuple[Ints, Ints, Ints, Ints]:
    """Add up the selected products' verdicts for each product, aspect and week.

    The result has an entry for each of those that has a verdict: the product's place in the
    selection, the aspect's place in `keys`, the week's number, and four sums (positive, neutral,
    negative and score). A product's most discussed aspect comes first, and its weeks are in order.
    """
    week_or_none = func.coalesce(_WEEK, _UNDATED)
    wanted = _PRODUCT, week_or_none, packed_verdicts.c.verdicts
    [(products, weeks, packed)] = scan(selection.with_copies(), *wanted)
    found = unpack(packed, keys)
    place_of = {product: place for place, product in enumerate(selection.products or ())}
    product = np.fromiter(map(place_of.__getitem__, products), np.int64)[found.review]
    series, week = product * len(keys) + found.aspect, np.array(weeks, np.int64)[found.review]
    cells, cell_of = np.unique((series << 32) + week - _UNDATED, return_inverse=True)
    counts = np.bincount(cell_of * 3 + 1 - found.sign, minlength=3 * len(cells)).reshape(-1, 3)
    sums = np.column_stack([counts, np.bincount(cell_of, found.score).astype(np.int64)])
    discussed = np.bincount(series)
    series, week = cells >> 32, (cells & 0xFFFFFFFF) + _UNDATED
    order = np.lexsort((-discussed[series], series // len(keys)))
    order = order[week[order] != _UNDATED]
    return *np.divmod(series[order], len(keys)), week[order], sums[order]


def _needs_rows(selection: Selection) -> bool:
    """Return whether the rollup cannot answer, so that the reviews' rows must be read.

    The rollup knows no conditions, and its sum over products may count a review twice.
    """
    adds_products = selection.products is not None and selection.may_drop_copies
    return bool(selection.conditions) or (adds_products and copies(selection) > 0)


def _scanned(selection: Selection, grain: str, keys: Collection[int]) -> Iterator[_Sums[str]]:
    verdicts = packed_verdicts.c.verdicts
    if grain == CORPUS:
        for together in all_packed(selection):
            yield from sum_verdicts([""], [together], keys)
    else:
        own, member = (_dated(selection), _WEEK) if grain == WEEK else (selection, _PRODUCT)
        for members, packed in scan(own, member, verdicts):
            yield from (
                (str(at), key, sums) for at, key, sums in sum_verdicts(members, packed, keys)
            )


def _dated(selection: Selection) -> Selection:
    return selection.narrowed(_review.created_at.is_not(None))


def merge_sums(selection: Selection, parts: Iterable[_Sums[M]]) -> dict[M, dict[int, Verdicts]]:
    """Add up partial sums into each member's verdicts, the most discussed aspect first."""
    sums: dict[M, dict[int, Sequence[int]]] = defaultdict(dict)
    for member, key, counts in parts:
        own = sums[member]
        own[key] = list(map(add, own[key], counts)) if key in own else counts
    stored = aspects_of(selection.db, selection.corpus).by_key
    names = {key: str((each.aspect_id, each.sub_aspect)) for key, each in stored.items()}
    return {
        member: {
            key: Verdicts(Tally(*own[key][:3]), own[key][3] / 100)
            for key in sorted(own, key=lambda key: (-sum(own[key][:3]), names[key]))
        }
        for member, own in sums.items()
    }


def _ratings(selection: Selection, grain: str) -> dict[str, Ratings]:
    if not _needs_rows(selection):
        rows = _rows(selection, _rolled_up(selection, review_totals, grain))
        found = {row.member: Ratings(*row[3:6]) for row in rows}
        return {"": Ratings.total(found.values())} if grain == CORPUS else found
    member = (_PRODUCT if grain == PRODUCT else literal("")).label("member")
    query = select(member, func.count(), func.count(_review.rating), func.sum(_MICROSTARS))
    query = query.where(*scan_conditions(selection))
    rows = _rows(selection, query.group_by("member") if grain == PRODUCT else query)
    return {at: Ratings(reviews, rated, int(stars or 0)) for at, reviews, rated, stars in rows}


def _rolled_up(selection: Selection, table: Any, grain: str) -> Query:
    query = select(table).where(table.c.corpus_key == selection.corpus.key)
    if selection.products is None:
        return query.where(table.c.grain == grain)
    members = among(selection.db, table.c.member, selection.products)
    return query.where(table.c.grain == PRODUCT, members)


def _rows(selection: Selection, query: Query) -> list[Any]:
    return list(selection.db.execute(query).all())
