"""Compare how often two groups of reviews complain, of each aspect and of each specific problem."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, Literal, NamedTuple

import numpy as np
from msgspec import Struct
from sqlalchemy import func, select

from ...models.arrays import Bools, Ints
from ...models.errors import NotFoundError, UserError
from ...models.insights.differences import Change, Counts, differences
from .. import reviews
from ..corpora import Corpus, folded
from ..database.bulk import among, columns
from ..database.schema import packed_verdicts, stored_reviews
from ..encoding import Encoding, NoEncoderError
from ..ingest.verdicts import unpack
from ..lexicons import StoredAspect, aspects_of
from . import COMPLAINTS_SAMPLE
from .groups import group_of
from .scan import scan
from .selection import Selection

_PROBLEMS_COMPARED = 30
_FEWEST_COMPLAINTS = 100
"""However many corpora share the sample of complaints, each gets this many."""
_COST_OF_READING = 0.1
"""A review takes this much of the sample even if it has no complaint, which bounds their number."""
_ORDER: dict[Change, int] = {"real": 0, "unclear": 1, "mix": 2, "none": 3}
_review = stored_reviews.c
_NEEDED = {
    "month": ("date", _review.created_at),
    "quarter": ("date", _review.created_at),
    "stars": ("rating", _review.rating),
}


class ComparisonRow(Struct, kw_only=True):
    """How two sides differ on one aspect or problem. A rate is a share of the side's reviews."""

    kind: Literal["aspect", "problem"]
    category: str
    """Side A's, if the sides are in two."""
    language: str
    aspect_id: str | None = None
    aspect: str | None = None
    """None in a problem's row, so that nothing takes it for its aspect's."""
    problem: str | None = None
    a_rate: float
    b_rate: float
    difference: float
    low: float
    high: float
    adjusted_difference: float | None
    adjusted_low: float | None
    adjusted_high: float | None
    change: Change
    a_complaints: int
    a_reviews: int
    b_complaints: int
    b_reviews: int
    """In a problem's row, these count the reviews that were read, which may be a sample."""
    problem_aspect: str | None = None
    quote: str | None = None
    review_ids: list[str] | None = None
    """A problem's reviews, on both sides."""

    @property
    def subject(self) -> str:
        """The name of its problem or its aspect."""
        return self.problem or self.aspect or ""

    @property
    def is_rise(self) -> bool:
        """Whether B complains more. A real change goes by the adjusted difference."""
        return ((self.change == "real" and self.adjusted_difference) or self.difference) > 0


class Comparison(Struct):
    """The result of comparing two groups of reviews.

    Rows go category by category. Real changes come first, and the largest of them first.
    """

    by: str
    a: str
    b: str
    aspects: list[ComparisonRow]
    problems: list[ComparisonRow]
    notes: list[str]
    """Whole sentences on whatever limits the answer."""
    updating: bool


class _Side(NamedTuple):
    """One side's reviews in one corpus. Each array has a place for each review."""

    corpus: Corpus
    keys: Ints
    products: Ints
    """Both sides number their products alike."""
    complains: Bools
    """It has a row for each of the corpus's live aspects."""

    def only(self, places: Ints) -> "_Side":
        """Keep the reviews at these indexes."""
        parts = self.keys[places], self.products[places], self.complains[:, places]
        return _Side(self.corpus, *parts)


class _Table(NamedTuple):
    """The counts of some subjects on two sides, with the fields that name each in its row."""

    corpus: Corpus
    subjects: list[dict[str, Any]]
    a: Counts
    b: Counts


@dataclass(frozen=True, slots=True)
class _Pooled(Selection):
    """Reviews in one language that are grouped together, even if they are in two categories."""

    @property
    def corpus(self) -> Corpus:
        return self.corpora[0]


def compare(
    selection: Selection,
    by: str,
    a: str,
    b: str,
    encoding: Encoding | None = None,
    *,
    sample: int = COMPLAINTS_SAMPLE,
) -> Comparison:
    """Compare the reviews whose field `by` is `a` with those where it is `b`.

    Problems are compared too if there is an `encoding`, in about `sample` complaints.
    """
    if a.strip() == b.strip():
        raise UserError(f"Both sides are {a!r}. Give two different values of {by}.")
    first, second = group_of(selection, by, a), group_of(selection, by, b)
    sides = Sides(first, second, rivals=by in ("product", "category"))
    emptied = []
    for value in (a, b) if not sides.pairs else ():
        if _is_empty(group_of(Selection.of(selection.db), by, value)):
            raise NotFoundError(
                f"There are no reviews whose {by} is {value!r}.{_unfilled(selection, by)}"
            )
        if _is_empty(group_of(selection, by, value)):
            emptied.append(f"The filter keeps no review whose {by} is {value!r}.")
    sides.notes = emptied or sides.notes
    aspects = sides.aspects()
    problems = sides.problems(encoding, sample) if encoding else []
    return Comparison(by, a, b, aspects, problems, sides.notes, selection.updating)


class Sides:
    """Two selections of reviews, read once so that both aspects and problems can be compared.

    They are `rivals` if they are two products or categories, which have no mix to hold fixed.
    """

    def __init__(self, a: Selection, b: Selection, rivals: bool = False) -> None:
        self._db, self._rivals = a.db, rivals
        self.notes: list[str] = []
        self.pairs: list[tuple[_Side, _Side]] = []
        for own_a, own_b in _paired(a, b, rivals):
            numbers: dict[str | None, int] = {}
            first, second = _read(own_a, numbers), _read(own_b, numbers)
            if len(first.keys) and len(second.keys):
                self.pairs.append((first, second))
                self.notes += self._cautions(first, second)
        if not self.pairs:
            self.notes.append("No category has tagged reviews in one language on both sides.")

    def aspects(self) -> list[ComparisonRow]:
        """Compare the sides on each aspect. Two categories are matched by their aspects' names."""
        tables = []
        for a, b in self.pairs:
            ours, theirs = self._aspects(a), self._aspects(b)
            places = {folded(each.name): place for place, each in enumerate(theirs)}
            own = [at for at, each in enumerate(ours) if folded(each.name) in places]
            other = own if a.corpus == b.corpus else [places[folded(ours[at].name)] for at in own]
            subjects: list[dict[str, Any]] = [
                {"kind": "aspect", "aspect_id": ours[at].aspect_id, "aspect": ours[at].name}
                for at in own
            ]
            tables.append(_table(subjects, a, a.complains[own], b, b.complains[other]))
        return self._rows(tables)

    def problems(
        self, encoding: Encoding, sample: int = COMPLAINTS_SAMPLE, *, corpora: int = 20
    ) -> list[ComparisonRow]:
        """Group both sides' complaints together, so that a problem means the same on each.

        Only the fullest `corpora` are read, and they share a `sample` of about so many complaints.
        """
        pairs, tables = self.pairs[:corpora], []
        if len(pairs) < len(self.pairs):
            self.notes.append(f"Problems are compared in the {len(pairs)} fullest categories.")
        in_all = sum(len(side.keys) for pair in pairs for side in pair)
        for a, b in pairs:
            size = len(a.keys) + len(b.keys)
            some_a, some_b = _sampled(a, b, max(sample * size / in_all, _FEWEST_COMPLAINTS))
            is_sample = len(some_a.keys) + len(some_b.keys) < size
            try:
                tables.append(self._problem_table(some_a, some_b, encoding, is_sample))
            except NoEncoderError as error:
                self.notes.append(f"Problems could not be compared. {error}")
                break
            if is_sample:
                self.notes.append(
                    f"Problems in {_name(a.corpus)} are compared in a sample: "
                    f"{len(some_a.keys):,} of {len(a.keys):,} reviews against "
                    f"{len(some_b.keys):,} of {len(b.keys):,}."
                )
        return self._rows(tables)

    def _problem_table(self, a: _Side, b: _Side, encoding: Encoding, is_sample: bool) -> _Table:
        # These are slow to import, and aspects do not need them.
        from .clauses import grouped_clauses
        from .problems import ranked

        keys = np.union1d(a.keys, b.keys).tolist()
        chosen = among(self._db, _review.key, keys)
        corpora = tuple(dict.fromkeys([a.corpus, b.corpus]))
        pooled = _Pooled(self._db, corpora, conditions=(chosen,), keeps_copies=True)
        # In a sample, the encoder's time is better spent on complaints than on doubtful clauses.
        said = grouped_clauses(pooled, encoding, "negative", len(keys), with_untagged=not is_sample)
        found = list(islice(ranked(pooled, said, "negative"), _PROBLEMS_COMPARED))
        named = columns(self._db, select(_review.review_id, _review.key).where(chosen))
        key_of = dict(zip(*named, strict=True))
        members = [[key_of[review_id] for review_id in row.review_ids] for row in found]
        in_a, in_b = (
            np.array([np.isin(side.keys, own) for own in members]).reshape(-1, len(side.keys))
            for side in (a, b)
        )
        subjects: list[dict[str, Any]] = [
            {
                "kind": "problem",
                "problem": row.name,
                # Two lexicons give one id to different aspects.
                "problem_aspect": row.aspect if a.corpus == b.corpus else None,
                "quote": row.quotes[0],
                "review_ids": row.review_ids,
            }
            for row in found
        ]
        return _table(subjects, a, in_a, b, in_b)

    def _rows(self, tables: Sequence[_Table]) -> list[ComparisonRow]:
        tested = iter(differences([(each.a, each.b) for each in tables], rivals=self._rivals))
        rows = []
        for corpus, subjects, a, b in tables:
            own = []
            for at, subject in enumerate(subjects):
                fields = subject | next(tested)._asdict()
                for name, side in (("a", a), ("b", b)):
                    complaints, size = int(side.complaints[at].sum()), int(side.reviews.sum())
                    fields[f"{name}_complaints"], fields[f"{name}_reviews"] = complaints, size
                    fields[f"{name}_rate"] = round(complaints / size, 5)
                own.append(
                    ComparisonRow(category=corpus.category, language=corpus.language, **fields)
                )
            rows += sorted(own, key=lambda row: (_ORDER[row.change], -abs(row.difference)))
        return rows

    def _aspects(self, side: _Side) -> list[StoredAspect]:
        return list(aspects_of(self._db, side.corpus).live.values())

    def _cautions(self, a: _Side, b: _Side) -> Iterator[str]:
        """Yield a sentence on each thing that limits the comparison of these two sides."""
        name = _name(a.corpus)
        if a.corpus != b.corpus:
            yield f"Only the aspects that both {name} and {_name(b.corpus)} have are compared."
        for corpus in dict.fromkeys([a.corpus, b.corpus]):
            if not corpus.lexicon_version:
                yield f"There are no aspects in {_name(corpus)} yet."
        if both := self._on_both_sides(a, b):
            yield f"Both sides have {both:,} of the same reviews in {name}, and so look alike."
        shared = np.isin(a.products, b.products).mean(), np.isin(b.products, a.products).mean()
        if not shared[0]:
            yield f"The sides share no product in {name}, so the mix cannot be held fixed."
        elif min(shared) < 0.5:
            yield (
                f"In {name}, real change is judged from the products that both sides have, which "
                f"hold {shared[0]:.0%} of the first side's reviews and {shared[1]:.0%} of the "
                "second's."
            )

    def _on_both_sides(self, a: _Side, b: _Side) -> int:
        """Count the reviews on both sides. Rivals can share only syndicated copies."""
        if not self._rivals:
            return int(np.isin(a.keys, b.keys).sum())
        if a.corpus != b.corpus:
            return 0
        ours, theirs = (among(self._db, _review.key, side.keys.tolist()) for side in (a, b))
        both = select(_review.signature).where(ours, _review.signature.is_not(None))
        both_have = both.intersect(select(_review.signature).where(theirs)).subquery()
        return self._db.scalar(select(func.count()).select_from(both_have)) or 0


def _name(corpus: Corpus) -> str:
    return corpus.category if corpus.language == "en" else f"{corpus.category} ({corpus.language})"


def _is_empty(selection: Selection) -> bool:
    return not reviews.keys_by_time(selection.db, selection.where(), 1)


def _unfilled(selection: Selection, by: str) -> str:
    """Give a sentence that says so if no review at all has the date or rating that `by` needs."""
    if by not in _NEEDED:
        return ""
    name, column = _NEEDED[by]
    is_filled = selection.db.scalar(select(_review.key).where(column.is_not(None)).limit(1))
    return "" if is_filled is not None else f" No stored review has a {name}."


def _paired(a: Selection, b: Selection, rivals: bool) -> list[tuple[Selection, Selection]]:
    """Pair each corpus with itself. Rivals that share none are paired language by language."""
    ours, theirs = ([own for own in side.per_corpus() if own.corpus.model] for side in (a, b))
    pairs = [(one, other) for one in ours for other in theirs if one.corpus == other.corpus]
    if pairs or not rivals:
        return pairs
    fullest = [{own.corpus.language: own for own in reversed(side)} for side in (ours, theirs)]
    return [(own, fullest[1][at]) for at, own in reversed(fullest[0].items()) if at in fullest[1]]


def _read(selection: Selection, numbers: dict[str | None, int]) -> _Side:
    """Read which aspects each review complains of. New products are added to `numbers`."""
    aspect_keys = list(aspects_of(selection.db, selection.corpus).live)
    keys: list[int] = []
    products: list[int] = []
    parts = []
    wanted = _review.key, _review.product_id, packed_verdicts.c.verdicts
    for own_keys, product_ids, packed in scan(selection, *wanted):
        for product_id in dict.fromkeys(product_ids):
            numbers.setdefault(product_id, len(numbers))
        keys += own_keys
        products += map(numbers.__getitem__, product_ids)
        found = unpack(packed, aspect_keys)
        parts.append(np.zeros((len(aspect_keys), len(packed)), np.bool_))
        parts[-1][found.aspect, found.review] = found.sign < 0
    places = np.array(keys, np.int64), np.array(products, np.int64)
    return _Side(selection.corpus, *places, np.hstack(parts))


def _table(subjects: list[dict[str, Any]], a: _Side, in_a: Bools, b: _Side, in_b: Bools) -> _Table:
    """Count each side's reviews and complaints by product.

    `in_a` and `in_b` have a row for each subject, which marks the reviews that complain.
    """
    size = max(a.products.max(), b.products.max()) + 1

    def counts(side: _Side, complains: Bools) -> Counts:
        by_product = [np.bincount(side.products[row], minlength=size) for row in complains]
        complaints = np.array(by_product, np.int64).reshape(len(subjects), size)
        return Counts(np.bincount(side.products, minlength=size), complaints)

    return _Table(a.corpus, subjects, counts(a, in_a), counts(b, in_b))


def _sampled(a: _Side, b: _Side, complaints: float) -> tuple[_Side, _Side]:
    """Draw reviews that hold about this many complaints: half from each side, if both have them."""
    costs = [side.complains.sum() + _COST_OF_READING * len(side.keys) for side in (a, b)]
    allowed = max(complaints / 2, complaints - min(costs))

    def drawn(side: _Side, cost: float) -> _Side:
        # Fibonacci hashing spreads the sample evenly over the keys, and draws it alike each time.
        order = np.argsort(side.keys.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15))
        return side.only(order[: int(np.ceil(len(order) * allowed / cost))])

    return drawn(a, costs[0]), drawn(b, costs[1])
