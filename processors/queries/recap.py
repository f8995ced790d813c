"""Make the recap that ends an import: each corpus's worst problems and its aspects, with quotes."""

import logging
from collections import Counter, defaultdict

from msgspec import Struct

from ...models.scores import Tally
from .. import lexicons, reviews
from ..alerts.detectors import term_form
from ..encoding import Encoding, NoEncoderError
from ..ingest.verdicts import polarities_on
from . import totals
from .clauses import grouped_clauses
from .problems import ProblemRow, ranked
from .quotes import best_quotes
from .reviews import newest
from .selection import Selection

log = logging.getLogger(__name__)
CORPORA_SHOWN, _PROBLEMS_SHOWN, _TERMS_SHOWN = 20, 5, 15
_MOST_CLAUSES = 3000
"""For all corpora together, which keeps the encoder from adding more than seconds to an import."""
_REVIEWS_QUOTED_FROM = 2000


class RecapLine(Struct):
    """An aspect or, where there is no lexicon yet, a term. The counts are of reviews."""

    name: str
    positive: int
    neutral: int
    negative: int
    praise: str | None
    complaint: str | None


class CorpusRecap(Struct):
    """The recap of one category in one language."""

    category: str
    language: str
    reviews: int
    products: int
    stars: float | None
    lexicon: str | None
    coverage: float | None
    note: str | None
    """Why there is no lexicon."""
    subjects: list[RecapLine]
    copies: int
    """Copies of syndicated reviews in the whole corpus, which `reviews` leaves out."""
    problems: list[ProblemRow] = []
    """The worst few, in the latest `problems_of` reviews."""
    problems_of: int = 0


def recap_corpora(selection: Selection, encoding: Encoding) -> list[CorpusRecap]:
    """Recap each corpus, the largest first. The first few with a lexicon also list problems."""
    recaps = [(own, recap) for own in selection.per_corpus() if (recap := _recap(own)).reviews]
    learnt = [(own, recap) for own, recap in recaps[:CORPORA_SHOWN] if recap.lexicon]
    for own, recap in learnt:
        try:
            _add_problems(recap, own, encoding, _MOST_CLAUSES // len(learnt))
        except NoEncoderError as error:
            log.warning("The recap lists no problems. %s", error)
            break
    return [recap for _, recap in recaps]


def _add_problems(
    recap: CorpusRecap, selection: Selection, encoding: Encoding, most_clauses: int
) -> None:
    """Add the worst problems to a recap, and quote each aspect's complaint from its worst one."""
    grouped = grouped_clauses(selection, encoding, "negative", most_clauses=most_clauses)
    rows = list(ranked(selection, grouped, "negative"))
    recap.problems, recap.problems_of = rows[:_PROBLEMS_SHOWN], len(grouped.ratings)
    worst = {row.aspect: row.quotes[0] for row in reversed(rows)}
    for subject in recap.subjects:
        subject.complaint = worst.get(subject.name, subject.complaint)


def _recap(selection: Selection) -> CorpusRecap:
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
    rated = totals.ratings(selection)
    return CorpusRecap(
        corpus.category,
        corpus.language,
        reviews=rated.reviews,
        products=len(totals.reviews_by_product(selection)),
        stars=rated.stars,
        lexicon=corpus.label(corpus.lexicon_version),
        coverage=totals.coverage(selection),
        note=None if corpus.lexicon_version else lexicons.last_reason(db, corpus),
        subjects=[
            RecapLine(names[at], *tally, quotes.get((at, "positive")), quotes.get((at, "negative")))
            for at, tally in counted.items()
        ],
        copies=totals.copies(selection.all_products()),
    )


def _commonest_terms(selection: Selection) -> dict[str, Tally]:
    """Count the verdicts on the commonest terms, for a corpus that has no lexicon yet."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for *_, review in reviews.by_time(selection.db, selection.where()):
        grouped = polarities_on((term_form(m.term), m) for m in review.mentions if not m.implicit)
        for term, polarity in grouped.items():
            counts[term][polarity] += 1
    commonest = sorted(counts, key=lambda term: (-counts[term].total(), term))[:_TERMS_SHOWN]
    return {term: Tally(**counts[term]) for term in commonest}
