"""Divide reviews into groups by a field: list the fields, select a group, or score every group."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from datetime import date
from functools import cache
from typing import Any

import msgspec
from msgspec import Struct
from sqlalchemy import Connection, FromClause, select

from ...models.errors import UserError
from ...models.scores import Verdicts, shrunk_score
from .. import times
from ..database import word_index
from ..database.bulk import among, columns
from ..database.schema import packed_verdicts, review_contents, stored_reviews
from ..database.tokens import as_typed, field_token, leaves
from ..filters import Filter
from ..ingest.verdicts import PRODUCT
from ..lexicons import aspects_of
from ..reviews import Condition
from ..syndication import OTHER, Member, copies_among
from . import totals
from .scan import scan, sum_verdicts
from .selection import Selection

PUBLIC_FIELDS = ("product", "category", "month", "quarter", "stars")
"""Any other field is `region` or one of `extra`, which tell of a review's author or order."""
_PERIODS = {
    "month": (re.compile(r"([1-8]\d{3})-(0?[1-9]|1[0-2])"), 1, "2024-03"),
    "quarter": (re.compile(r"([1-8]\d{3})-?[Qq]([1-4])"), 3, "2024Q1"),
}
"""How each is written, its length in months, and an example."""
_DAYS_BEFORE_1970 = date(1970, 1, 1).toordinal()
_NO_VALUE = ("",)
_review = stored_reviews.c
_REVIEWS_READ = 10_000
"""The fields and their values are listed from this many of the latest reviews."""
_MOST_FIELDS, _MOST_VALUES, _LONGEST_VALUE = 20, 100, 80
_FEW_VALUES = 12
"""A field with more values than this, most of which occur once, holds ids or free text."""


class GroupRow(Struct):
    """How one aspect fares in one group of a category's reviews."""

    category: str
    language: str
    group: str | None
    """The field's value, or None for the reviews that have none."""
    aspect_id: str
    aspect: str
    positive: int
    neutral: int
    negative: int
    score: float
    low: float
    high: float
    reviews: int
    """All the group's reviews, whether or not they speak of the aspect."""
    complaint_rate: float


def group_of(selection: Selection, field: str, value: str) -> Selection:
    """Keep the selected reviews that have this value. An empty value keeps those that have none."""
    db, value = selection.db, value.strip()
    if field not in PUBLIC_FIELDS:
        field = _checked(db, field)
        if not value:
            variants = (*selection.variants, _lacks(db, OTHER, field))
            return replace(selection.narrowed(_lacks(db, stored_reviews, field)), variants=variants)
        wanted = Filter(where=[f"extra.{field}={value}"])
    elif field in _PERIODS:
        wanted = _period(field, value)
    else:
        wanted = Filter.from_keywords(**{field: value})
    group = Selection.of(db, wanted)
    corpora = tuple(each for each in group.corpora if each in selection.corpora)
    if group.products and selection.products is not None and value not in selection.products:
        corpora = ()
    return replace(
        selection.narrowed(*group.conditions),
        corpora=corpora,
        products=group.products or selection.products,
        variants=(*selection.variants, *group.variants),
    )


def aspects_by(selection: Selection, field: str) -> Iterator[GroupRow]:
    """Score each group's aspects, pulled toward those of its category's selected reviews."""
    if field not in PUBLIC_FIELDS:
        _checked(selection.db, field)
    return (row for part in selection.by_name() for row in _rows(part, field))


class Segment(Struct):
    """A field that divides reviews into groups, with its values."""

    field: str
    values: list[str]
    """The commonest hundred, in alphabetical order."""


def segments(selection: Selection) -> list[Segment]:
    """List the fields of each corpus's latest reviews, the most often filled in first."""
    review, content = stored_reviews.c, review_contents.c
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for own in selection.with_copies().per_corpus():
        query = select(review.region, content.extra).where(content.review_key == review.key)
        query = query.where(*own.where()).order_by(review.sorted_at.desc())
        for region, extra in own.db.execute(query.limit(_REVIEWS_READ // len(selection.corpora))):
            fields = msgspec.json.decode(extra or "{}") | {"region": region}
            for field, value in leaves(fields):
                if 0 < len(typed := as_typed(value)) <= _LONGEST_VALUE and "=" not in field:
                    counts[field][typed] += 1
    shared = [
        field
        for field, own in counts.items()
        if len(own) <= _FEW_VALUES or 2 * len(own) <= own.total()
    ]
    shared.sort(key=lambda field: (field != "region", -counts[field].total(), field))
    return [
        Segment(field, sorted(value for value, _ in counts[field].most_common(_MOST_VALUES)))
        for field in shared[:_MOST_FIELDS]
    ]


def _rows(selection: Selection, field: str) -> Iterator[GroupRow]:
    corpus, aspects = selection.corpus, aspects_of(selection.db, selection.corpus).live
    if not aspects:
        return
    whole = totals.verdicts(selection.all_products())
    sizes, counted = _counted(selection, field)

    # Most products have a review or two, so the same few counts come again and again.
    @cache
    def figures(key: int, own: Verdicts, size: int) -> tuple[Any, ...]:
        aspect, score = aspects[key], shrunk_score(own, whole.get(key, own))
        share = round(own.tally.negative / size, 5)
        return aspect.aspect_id, aspect.name, *own.tally, *score, size, share

    for group in sorted(counted, key=lambda group: (not group, group)):
        names, size = (corpus.category, corpus.language, group or None), sizes[group]
        for key, own in counted[group].items():
            yield GroupRow(*names, *figures(key, own, size))


def _counted(
    selection: Selection, field: str
) -> tuple[dict[str, int], dict[str, dict[int, Verdicts]]]:
    """Count each group's reviews, and its verdicts by aspect. The group "" has no value."""
    if field == "product":
        sizes = {at: own.reviews for at, own in totals.ratings_by_product(selection).items()}
        return sizes, totals.grouped_verdicts(selection, PRODUCT)
    if field == "category":
        name = selection.corpus.category
        return {name: totals.ratings(selection).reviews}, {name: totals.verdicts(selection)}
    keys, sizes = aspects_of(selection.db, selection.corpus).live, Counter[str]()
    sums: list[tuple[str, int, list[int]]] = []
    for groups, packed in _scanned(selection, field):
        sizes.update(groups)
        sums += sum_verdicts(groups, packed, keys)
    return sizes, totals.merge_sums(selection, sums)


def _scanned(selection: Selection, field: str) -> Iterator[tuple[list[str], list[str]]]:
    """Yield reviews' groups and their packed verdicts. A list in `extra` is in several groups."""
    verdicts = packed_verdicts.c.verdicts
    if field in PUBLIC_FIELDS:
        # Integer division rounds toward zero, so days are counted from before any review.
        days = (_review.created_at + _DAYS_BEFORE_1970 * times.DAY) // times.DAY
        label = cache(lambda value: _label(field, value))
        for values, packed in scan(
            selection, _review.rating if field == "stars" else days, verdicts
        ):
            yield list(map(label, values)), packed
        return
    values_of = _values(selection, field.removeprefix("extra."))
    repeated = _repeated(selection, values_of) if selection.may_drop_copies else set()
    for keys, packed in scan(selection.with_copies(), _review.key, verdicts):
        kept = [
            (group, own)
            for key, own in zip(keys, packed, strict=True)
            for group in values_of.get(key, _NO_VALUE)
            if not repeated or (group, key) not in repeated
        ]
        yield [group for group, _ in kept], [own for _, own in kept]


def _label(field: str, value: Any) -> str:
    if value is None:
        return ""
    if field == "stars":
        return f"{value:g}"
    day = date.fromordinal(value)
    return f"{day:%Y-%m}" if field == "month" else f"{day.year}Q{(day.month + 2) // 3}"


def _values(selection: Selection, field: str) -> dict[int, tuple[str, ...]]:
    """Read the values that the corpus's reviews have for `region`, or for a field of `extra`."""
    db, content = selection.db, review_contents.c
    in_corpus = _review.corpus_key + 0 == selection.corpus.key
    if field == "region":
        query = select(_review.key, _review.region).where(in_corpus, _review.region.is_not(None))
        return {key: (region,) for key, region in zip(*columns(db, query), strict=True)}

    @cache
    def values_in(extra: str) -> tuple[str, ...]:
        own = (value for name, value in leaves(msgspec.json.decode(extra)) if name == field)
        return tuple(dict.fromkeys(map(as_typed, own)))

    query = select(content.review_key, content.extra).where(
        content.review_key == _review.key,
        in_corpus,
        _review.key.in_(word_index.holding(db, [field_token(field)])),
    )
    return {key: values_in(extra) for key, extra in db.execute(query)}


def _repeated(selection: Selection, values_of: dict[int, tuple[str, ...]]) -> set[tuple[str, int]]:
    """Find each copy of a syndicated review whose group has it earlier, as `--where` would."""
    other, db = OTHER.c, selection.db
    query = select(other.key, other.signature, other.created_at, other.product_id).where(
        other.signature.in_(select(_review.signature).where(_review.is_copy)), *selection.variants
    )
    if selection.products is not None:
        query = query.where(among(db, other.product_id + "", selection.products))
    members: dict[str, list[Member]] = defaultdict(list)
    for row in db.execute(query):
        for group in values_of.get(row.key, _NO_VALUE):
            members[group].append(Member(*row))
    return {(group, key) for group, own in members.items() for key in copies_among(own)}


def _checked(db: Connection, field: str) -> str:
    """Give the name of `region` or of a field of `extra`, and refuse one that no review has."""
    name = field.removeprefix("extra.")
    if name == "region" or (
        name.isprintable() and db.scalar(word_index.holding(db, [field_token(name)]).limit(1))
    ):
        return name
    raise UserError(
        f"No review has a field {field!r}. "
        f"Name {', '.join(PUBLIC_FIELDS)}, region, or a field of extra."
    )


def _lacks(db: Connection, table: FromClause, field: str) -> Condition:
    if field == "region":
        return table.c.region.is_(None)
    return ~(table.c.key + 0).in_(word_index.holding(db, [field_token(field)]))


def _period(field: str, value: str) -> Filter:
    pattern, months, example = _PERIODS[field]
    if not (found := pattern.fullmatch(value)):
        raise UserError(f"{value!r} is not a {field}. Write it like {example}.")
    first_day = date(int(found[1]), (int(found[2]) - 1) * months + 1, 1)
    since, until = times.calendar_period(first_day, months)
    return Filter.from_keywords(since=since, until=until)
