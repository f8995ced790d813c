"""Count one corpus's selected reviews and verdicts: from the rollup if it serves, else the rows."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import Any, NamedTuple

from sqlalchemy import BigInteger, ColumnElement, Select, Text, cast, func, literal, select

from ...models.scores import Tally, Verdicts
from .. import times
from ..database.bulk import among
from ..database.schema import review_totals, stored_reviews, stored_verdicts, verdict_totals
from ..ingest.verdicts import CORPUS, MICROSTARS, PRODUCT, WEEK
from ..lexicons import aspects_of
from .selection import Selection

_Query = Select[*tuple[Any, ...]]
_review, _verdict = stored_reviews.c, stored_verdicts.c
_MEMBERS: dict[str, ColumnElement[Any]] = {
    PRODUCT: func.coalesce(_review.product_id, ""),
    WEEK: cast((_review.created_at - times.FIRST_MONDAY) // times.WEEK, Text),
}


class Ratings(NamedTuple):
    """A number of reviews, how many of them have a rating, and the sum of those."""

    reviews: int = 0
    rated: int = 0
    microstars: int = 0

    @property
    def stars(self) -> float | None:
        return round(self.microstars / MICROSTARS / self.rated, 4) if self.rated else None

    @classmethod
    def total(cls, parts: Iterable["Ratings"]) -> "Ratings":
        return cls(*map(sum, zip(*parts, strict=True)))


def ratings(selection: Selection) -> Ratings:
    return _ratings(selection, CORPUS).get("", Ratings())


def ratings_by_product(selection: Selection) -> dict[str, Ratings]:
    """In order of id. Reviews with no product are under ""."""
    return dict(sorted(_ratings(selection, PRODUCT).items()))


def coverage(selection: Selection) -> float | None:
    """The share of the whole corpus's explicit mentions that have an aspect."""
    placed, explicit = mention_counts(selection)
    return placed / explicit if explicit and selection.corpus.lexicon_version else None


def mention_counts(selection: Selection) -> tuple[int, int]:
    """The whole corpus's explicit mentions that have an aspect, and all of them."""
    total = review_totals.c
    query = select(total.placed_mentions, total.explicit_mentions)
    query = query.where(total.corpus_key == selection.corpus.key, total.grain == CORPUS)
    placed, explicit = selection.db.execute(query).first() or (0, 0)
    return placed, explicit


def verdicts(selection: Selection, keys: Collection[int] | None = None) -> dict[int, Verdicts]:
    """By the aspect's key, the most discussed first. The default is the live aspects."""
    return grouped_verdicts(selection, CORPUS, keys).get("", {})


def grouped_verdicts(
    selection: Selection, grain: str, keys: Collection[int] | None = None
) -> dict[str, dict[int, Verdicts]]:
    """For each product or week, by the aspect's key, the most discussed first."""
    aspects = aspects_of(selection.db, selection.corpus)
    keys = aspects.live if keys is None else keys
    has_sub_aspects = any(aspects.by_key[key].sub_aspect is not None for key in keys)
    by_product = selection.products is not None
    sums: dict[str, dict[int, list[int]]] = defaultdict(lambda: defaultdict(lambda: [0] * 4))
    if selection.conditions or (by_product and (grain == WEEK or has_sub_aspects)):
        for member, key, sign, reviews, score in _rows(selection, _counted(selection, grain, keys)):
            own = sums[member][key]
            own[1 - sign] += reviews
            own[3] += score
    else:
        rolled_up = _rolled_up(selection, verdict_totals, grain)
        rolled_up = rolled_up.where((verdict_totals.c.aspect_key + 0).in_(list(keys)))
        for _, _, member, key, *counts in _rows(selection, rolled_up):
            own = sums["" if grain == CORPUS else member][key]
            own[:] = map(int.__add__, own, counts)
    names = {key: (aspects.by_key[key].aspect_id, aspects.by_key[key].sub_aspect) for key in keys}
    return {
        member: {
            key: Verdicts(Tally(*own[key][:3]), own[key][3] / 100)
            for key in sorted(own, key=lambda key: (-sum(own[key][:3]), str(names[key])))
        }
        for member, own in sums.items()
    }


def _ratings(selection: Selection, grain: str) -> dict[str, Ratings]:
    if selection.conditions:
        microstars = cast(func.sum(_review.rating) * MICROSTARS + 0.5, BigInteger)
        query = select(func.count(), func.count(_review.rating), func.coalesce(microstars, 0))
        rows = _rows(selection, _by(grain, query.where(*selection.where())))
        return {member: Ratings(*counts) for member, *counts in rows}
    rows = _rows(selection, _rolled_up(selection, review_totals, grain))
    found = {row.member: Ratings(*row[3:6]) for row in rows}
    return {"": Ratings.total(found.values())} if grain == CORPUS else found


def _rolled_up(selection: Selection, table: Any, grain: str) -> _Query:
    query = select(table).where(table.c.corpus_key == selection.corpus.key)
    if selection.products is None:
        return query.where(table.c.grain == grain)
    members = among(selection.db, table.c.member, selection.products)
    return query.where(table.c.grain == PRODUCT, members)


def _counted(selection: Selection, grain: str, keys: Collection[int]) -> _Query:
    groups = _verdict.aspect_key, _verdict.sign
    query = select(*groups, func.count(), func.sum(_verdict.score))
    if grain == CORPUS and selection.products is None:
        # The index of aspects is in the order of the groups, so nothing need be sorted.
        selected = select(_review.key).where(*selection.where())
        query = query.where(_verdict.aspect_key.in_(list(keys)))
        query = query.where((_verdict.review_key + 0).in_(selected))
    else:
        query = query.join_from(stored_reviews, stored_verdicts, _verdict.review_key == _review.key)
        query = query.where(*selection.where(), (_verdict.aspect_key + 0).in_(list(keys)))
    if grain == WEEK:
        query = query.where(_review.created_at.is_not(None))
    return _by(grain, query).group_by(*groups)


def _by(grain: str, query: _Query) -> _Query:
    """The query with a first column that names each row's member of the grain."""
    member = _MEMBERS.get(grain, literal("")).label("member")
    query = query.with_only_columns(member, *query.selected_columns, maintain_column_froms=True)
    return query.group_by("member") if grain in _MEMBERS else query


def _rows(selection: Selection, query: _Query) -> list[Any]:
    return list(selection.db.execute(query).all())
