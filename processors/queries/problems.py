"""Rank specific problems by their harm and strengths by their appeal, and list pros and cons."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice
from math import sqrt
from statistics import fmean
from typing import Literal

from msgspec import Struct
from msgspec.structs import asdict

from ...models.problems.groups import appeal, harm
from ...models.problems.wording import name_of
from ...models.quoting import LONGEST_QUOTE, quotability, tidy
from ..encoding import Encoding
from ..lexicons import aspects_of
from . import PROBLEMS_SAMPLE, PROBLEMS_SHOWN
from .clauses import Clause, GroupedClauses, grouped_clauses
from .selection import Selection

Side = Literal["negative", "positive"]
_QUOTES = 3
_QUOTED_FROM = 12
"""Quotes come from about this many of a problem's most typical clauses, and more if it is large."""
_FEWEST_REVIEWS, _FEW_REVIEWS = 3, 300
"""A problem needs three reviews, or two if it is a hazard or under 300 were read."""
_FILED = 0.4
"""The share of a problem's clauses that one aspect must have, to be that problem's."""
_CLAUSES_FOR_PROS_AND_CONS: dict[Side, int] = {"positive": 2000, "negative": 5000}
"""Someone is waiting for the page, so only the latest reviews are read."""


class ProblemRow(Struct):
    """One specific problem or strength, with the reviews that report it."""

    name: str
    category: str
    language: str
    aspect_id: str | None
    aspect: str | None
    reviews: int
    share: float
    """Its reviews as a share of those that were read, from 0 to 1."""
    stars_lost: float | None
    """How far below the other reviews these are rated. A strength's is mostly negative."""
    quotes: list[str]
    review_ids: list[str]
    """All of them: first those that are quoted, in that order, and then the most typical."""


def problems(
    selection: Selection,
    encoding: Encoding,
    side: Side = "negative",
    *,
    top: int = PROBLEMS_SHOWN,
    sample: int = PROBLEMS_SAMPLE,
    no_aspect: bool = False,
) -> Iterator[ProblemRow]:
    """Yield each corpus's `top` problems or, for the positive side, its strengths."""
    for part in selection.by_name():
        rows = ranked(part, grouped_clauses(part, encoding, side, sample), side)
        yield from islice((row for row in rows if not (no_aspect and row.aspect)), top)


class ProblemWithClauses(ProblemRow, kw_only=True):
    """A problem or a strength with each review's clause, so that it can be shown in place."""

    out_of: int
    """How many reviews were read."""
    clauses: list[str]
    """The clause that says it in each of `review_ids`, exactly as it was written."""


def problems_with_clauses(
    selection: Selection, encoding: Encoding, side: Side, *, top: int, sample: int, no_aspect: bool
) -> Iterator[ProblemWithClauses]:
    """Yield the rows of `problems` in the same order, each with its reviews' clauses."""
    for part in selection.by_name():
        grouped = grouped_clauses(part, encoding, side, sample)
        rows = ranked_with_clauses(part, grouped, side)
        wanted = (each for each in rows if not (no_aspect and each[0].aspect))
        for row, members in islice(wanted, top):
            # Of a review's clauses, the most typical is kept.
            texts = {each.review_id: each.text for each in reversed(members)}
            clauses = [texts[review_id] for review_id in row.review_ids]
            yield ProblemWithClauses(**asdict(row), out_of=len(grouped.ratings), clauses=clauses)


class ProOrCon(Struct):
    """One pro or con of a product, with a quote from one of the reviews that make it."""

    name: str
    category: str
    language: str
    aspect_id: str | None
    aspect: str | None
    reviews: int
    out_of: int
    """How many reviews were read, of which `reviews` make this point."""
    quote: str
    review_id: str


class ProsAndCons(Struct):
    """A product's greatest strengths and worst problems."""

    pros: list[ProOrCon]
    cons: list[ProOrCon]
    """One aspect may be on both sides, under two names."""
    updating: bool


def pros_and_cons(selection: Selection, encoding: Encoding, *, points: int = 5) -> ProsAndCons:
    """Find up to `points` strengths and as many problems, taking from each corpus in turn."""

    def side(polarity: Side) -> list[ProOrCon]:
        found = []
        for part in selection.per_corpus():
            grouped = grouped_clauses(
                part, encoding, polarity, most_clauses=_CLAUSES_FOR_PROS_AND_CONS[polarity]
            )
            rows = list(ranked(part, grouped, polarity, fewest=1))
            # What a single review says comes last, and only fills a list that would be short.
            rows.sort(key=lambda row: row.reviews == 1)
            for place, row in enumerate(islice(rows, points)):
                about = row.name, row.category, row.language, row.aspect_id, row.aspect
                counts = row.reviews, len(grouped.ratings)
                found.append((place, ProOrCon(*about, *counts, row.quotes[0], row.review_ids[0])))
        return [point for _, point in sorted(found, key=lambda each: each[0])[:points]]

    return ProsAndCons(side("positive"), side("negative"), selection.updating)


def ranked(
    selection: Selection, grouped: GroupedClauses, side: Side, fewest: int | None = None
) -> Iterator[ProblemRow]:
    """Give problems in order of their harm, or strengths in order of their appeal."""
    return (row for row, _ in ranked_with_clauses(selection, grouped, side, fewest))


def ranked_with_clauses(
    selection: Selection, grouped: GroupedClauses, side: Side, fewest: int | None = None
) -> Iterator[tuple[ProblemRow, list[Clause]]]:
    """Give the rows of `ranked`, each with its clauses, the most typical first."""
    corpus, names = selection.corpus, _aspect_names(selection)
    rated = {key: stars for key, stars in grouped.ratings.items() if stars is not None}
    all_stars, weighed = sum(rated.values()), []
    for group in grouped.groups:
        keys = {grouped.clauses[row].review_key for row in group.rows}
        is_lenient = group.hazard > 0.5 or len(grouped.ratings) < _FEW_REVIEWS
        if len(keys) < (fewest or _FEWEST_REVIEWS - is_lenient):
            continue
        own, lost = [rated[key] for key in keys if key in rated], None
        if 0 < len(own) < len(rated):
            others = (all_stars - sum(own)) / (len(rated) - len(own))
            lost = round(others - sum(own) / len(own), 2) + 0.0
        weight = harm(group, len(keys), lost) if side == "negative" else appeal(group, len(keys))
        intensity = fmean(filter(None, (grouped.clauses[row].intensity for row in group.rows)))
        weighed.append((weight * intensity, group, lost))
    for _, group, lost in sorted(weighed, key=lambda each: -each[0]):
        members = [grouped.clauses[at] for at in group.rows]
        aspect_id = _aspect_of(members, names)
        quotes = _quotes(members, aspect_id)
        review_ids = list(dict.fromkeys([*quotes, *(each.review_id for each in members)]))
        row = ProblemRow(
            name_of(grouped.clauses[group.named_by].text),
            corpus.category,
            corpus.language,
            aspect_id,
            names.get(aspect_id or ""),
            len(review_ids),
            round(len(review_ids) / len(grouped.ratings), 5),
            lost,
            list(quotes.values()),
            review_ids,
        )
        yield row, members


def _aspect_names(selection: Selection) -> dict[str, str]:
    specific = aspects_of(selection.db, selection.corpus).specific
    return {each.aspect_id: each.name for each in specific.values()}


def _aspect_of(members: list[Clause], names: dict[str, str]) -> str | None:
    """Return the id of the aspect that most of a group's clauses have, if enough of them do."""
    members = [each for each in members if each.mentions]
    filed = (dict.fromkeys(mention.aspect_id for mention in each.mentions) for each in members)
    counts = Counter(aspect_id for own in filed for aspect_id in own if aspect_id in names)
    return next((at for at, n in counts.most_common(1) if n >= _FILED * len(members)), None)


def _quotes(members: list[Clause], aspect_id: str | None) -> dict[str, str]:
    """Choose typical sentences that stand well alone and say little else, by review id."""
    typical = members[: max(_QUOTES, min(len(members) // 3, _QUOTED_FROM + len(members) // 10))]

    def worth(at: int) -> float:
        clause = typical[at]
        on_the_point = len(clause.text) / max(len(clause.sentence), 1)
        if aspect_id and all(each.aspect_id != aspect_id for each in clause.mentions):
            on_the_point /= 10
        # Saying what the name says matters more than reading well.
        return sqrt(quotability(clause.sentence)) * on_the_point / (1 + 3 * at / len(typical))

    quotes: dict[str, str] = {}
    for clause in map(typical.__getitem__, sorted(range(len(typical)), key=worth, reverse=True)):
        whole = clause.sentence if len(clause.sentence) <= LONGEST_QUOTE else clause.text
        quote = tidy(whole[:LONGEST_QUOTE])
        if len(quotes) < _QUOTES and quote.casefold() not in map(str.casefold, quotes.values()):
            quotes.setdefault(clause.review_id, quote)
    return quotes
