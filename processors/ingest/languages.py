"""Give a review that is too short to show its language the usual one of its category."""

from collections import defaultdict
from collections.abc import Iterable

from sqlalchemy import Connection, func, select

from ...models.text.detection import SHORT, settle_language, usual_language
from .. import corpora
from ..corpora import Corpus, folded
from ..database.schema import review_contents, stored_reviews
from ..events import Review

_LEAST_SHARE = 0.1
"""A language with less than this share of a category's reviews cannot be its usual one."""
_SAMPLE = 50
"""How many of a corpus's newest reviews are looked at."""
_TELLING = 15
"""A text of this many characters is long enough to show its language."""


def settle_languages(db: Connection, reviews: Iterable[Review]) -> None:
    """Set `language` on the short reviews that state none, in place.

    The category's stored reviews show its usual language. For a new category, the batch does.
    """
    by_category: dict[str, list[Review]] = defaultdict(list)
    for review in reviews:
        if not (review.language or review.deleted):
            by_category[review.category].append(review)
    short = {name: [r for r in own if len(r.words) <= SHORT] for name, own in by_category.items()}
    if not any(short.values()):
        return
    stored: dict[str, dict[Corpus, int]] = defaultdict(dict)
    for corpus, size in corpora.in_use(db).items():
        stored[folded(corpus.category)][corpus] = size
    for name, own in by_category.items():
        if not short[name]:
            continue
        weights = _weights(db, stored[folded(name)])
        if any(weights.values()):
            usual: str | None = max(weights, key=weights.__getitem__)
        else:
            usual = usual_language([review.words for review in own])
        if usual and usual != "en":
            for review in short[name]:
                review.language = settle_language(review.words, usual)


def _weights(db: Connection, sizes: dict[Corpus, int]) -> dict[str, float]:
    """Estimate how many of a category's reviews are really written in each language.

    Reviews that have only stars were presumed to be in a language, so they are not counted.
    """
    large = {c: size for c, size in sizes.items() if size >= _LEAST_SHARE * sum(sizes.values())}
    if len(large) < 2:
        return {corpus.language: size for corpus, size in large.items()}
    review, content, weights = stored_reviews.c, review_contents.c, {}
    for corpus, size in large.items():
        newest = (
            select(func.length(content.text))
            .join_from(stored_reviews, review_contents, content.review_key == review.key)
            .where(review.corpus_key == corpus.key)
            .order_by(review.sorted_at.desc())
            .limit(_SAMPLE)
        )
        telling = [(length or 0) >= _TELLING for length in db.scalars(newest)]
        weights[corpus.language] = size * sum(telling) / max(1, len(telling))
    return weights
