"""A corpus at a glance: what is talked about, how well it fares, and a quote from each side."""

from collections import Counter, defaultdict

from msgspec import Struct

from ...models.scores import Tally
from .. import lexicons, reviews
from ..alerts.detectors import term_form
from ..ingest.verdicts import polarities_on
from . import totals
from .quotes import best_quotes
from .reviews import newest
from .selection import Selection

_TERMS_SHOWN = 15
_REVIEWS_QUOTED_FROM = 2000


class SummaryLine(Struct):
    """An aspect or, where there is no lexicon yet, a term. The counts are of reviews."""

    name: str
    positive: int
    neutral: int
    negative: int
    praise: str | None
    complaint: str | None


class CorpusSummary(Struct):
    category: str
    language: str
    reviews: int
    products: int
    stars: float | None
    lexicon: str | None
    coverage: float | None
    note: str | None
    """Why there is no lexicon."""
    subjects: list[SummaryLine]
    copies: int
    """Copies of syndicated reviews in the whole corpus, which `reviews` leaves out."""


def summarise(selection: Selection) -> list[CorpusSummary]:
    """The fullest first."""
    return [summary for summary in map(_summary, selection.each()) if summary.reviews]


def _summary(selection: Selection) -> CorpusSummary:
    db, corpus = selection.db, selection.corpus
    recent = newest(selection, _REVIEWS_QUOTED_FROM)
    if corpus.lexicon_version:
        live = lexicons.aspects_of(db, corpus).live
        names = {each.aspect_id: each.name for each in live.values()}
        counted = {live[key].aspect_id: v.tally for key, v in totals.verdicts(selection).items()}
        chosen = best_quotes(recent, names)
    else:
        counted = _commonest_terms(selection) if corpus.model else {}
        names = {term: term for term in counted}
        chosen = best_quotes(recent, names, lambda mention: term_form(mention.term))
    quotes = {side: quote.sentence for side, quote in chosen.items()}
    attempts, rated = lexicons.history(db, corpus), totals.ratings(selection)
    return CorpusSummary(
        corpus.category,
        corpus.language,
        reviews=rated.reviews,
        products=len(totals.reviews_by_product(selection)),
        stars=rated.stars,
        lexicon=corpus.label(corpus.lexicon_version),
        coverage=totals.coverage(selection),
        note=attempts[-1].reason if attempts and not corpus.lexicon_version else None,
        subjects=[
            SummaryLine(
                names[at], *tally, quotes.get((at, "positive")), quotes.get((at, "negative"))
            )
            for at, tally in counted.items()
        ],
        copies=totals.copies(selection.all_products()),
    )


def _commonest_terms(selection: Selection) -> dict[str, Tally]:
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for *_, review in reviews.by_time(selection.db, selection.where()):
        said = polarities_on((term_form(m.term), m) for m in review.mentions if not m.implicit)
        for term, polarity in said.items():
            counts[term][polarity] += 1
    commonest = sorted(counts, key=lambda term: (-counts[term].total(), term))[:_TERMS_SHOWN]
    return {term: Tally(**counts[term]) for term in commonest}
