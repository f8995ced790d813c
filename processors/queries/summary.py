"""A shelf at a glance: what is talked about, how well it fares, and a quote from each side."""

from collections import Counter
from collections.abc import Callable
from itertools import chain, islice
from math import log

from msgspec import Struct

from ...models.lexicon.forms import normal_form
from ...models.quoting import quotability, tidy
from .. import lexicons
from ..events import Mention, Shelf
from ..reviews import listed
from ..store.interface import Store, key
from .aspects import aspect_names, tallies
from .shelves import counter, coverage, mean_stars, products, shelves

_TERMS_SHOWN = 15
_REVIEWS_QUOTED_FROM = 6000


class Subject(Struct):
    """An aspect or, where there is no lexicon yet, a term. The counts are of reviews."""

    name: str
    positive: int
    neutral: int
    negative: int
    praise: str | None
    complaint: str | None


class ShelfSummary(Struct):
    category: str
    language: str
    reviews: int
    products: int
    stars: float | None
    lexicon: str | None
    coverage: float | None
    note: str | None
    """Why there is no lexicon."""
    subjects: list[Subject]


def summarise(store: Store) -> list[ShelfSummary]:
    return [_summary(store, shelf, reviews) for shelf, reviews in shelves(store).items()]


def _summary(store: Store, shelf: Shelf, reviews: int) -> ShelfSummary:
    lexicon = lexicons.live(store, shelf)
    if lexicon:
        names = aspect_names(store, shelf)
        counted = tallies(counter(store, "aspects", *shelf))
        quotes = _quotes(store, shelf, names, lambda mention: mention.aspect_id)
    else:
        counted = tallies(counter(store, "terms", *shelf))
        names = {term: term for term in islice(counted, _TERMS_SHOWN)}
        quotes = _quotes(store, shelf, names, lambda mention: normal_form(mention.term))
    attempts = lexicons.history(store, shelf)
    return ShelfSummary(
        *shelf,
        reviews=reviews,
        products=sum(map(bool, products(store, shelf))),
        stars=mean_stars(store, shelf),
        lexicon=lexicon.label if lexicon else None,
        coverage=coverage(store, shelf) if lexicon else None,
        note=attempts[-1].reason if attempts and not lexicon else None,
        subjects=[
            Subject(names[at], *tally, quotes.get((at, "positive")), quotes.get((at, "negative")))
            for at, tally in counted.items()
            if at in names
        ],
    )


def _quotes(
    store: Store, shelf: Shelf, names: dict[str, str], subject_of: Callable[[Mention], str | None]
) -> dict[tuple[str, str], str]:
    """For each subject and side, a clear sentence that says what many others say."""
    said: dict[tuple[str, str], list[tuple[float, str, str, str]]] = {}
    recent = chain.from_iterable(listed(store, key("shelf", *shelf), newest_first=True))
    for review in islice(recent, _REVIEWS_QUOTED_FROM):
        for mention in review.mentions:
            if (subject := subject_of(mention)) and subject in names:
                sentence = review.sentence_of(mention)
                others = sum(
                    other.sentence == mention.sentence and subject_of(other) != subject
                    for other in review.mentions
                )
                worth = mention.confidence**4 * quotability(sentence) / (1 + others)
                worth *= 1.5 if normal_form(mention.term) == normal_form(names[subject]) else 1
                words = (mention.term.lower(), (mention.opinion or "").lower())
                said.setdefault((subject, mention.polarity), []).append((worth, sentence, *words))
    return {side: tidy(_most_typical(candidates)) for side, candidates in said.items()}


def _most_typical(candidates: list[tuple[float, str, str, str]]) -> str:
    terms = Counter(term for _, _, term, _ in candidates)
    opinions = Counter(opinion for *_, opinion in candidates if opinion)
    return max(
        (worth * log(2 + terms[term]) * log(1.5 + opinions[opinion]), sentence)
        for worth, sentence, term, opinion in candidates
    )[1]
