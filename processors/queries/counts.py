"""Gather the counts that a product's scores are computed from. Redis holds the same documents."""

from collections.abc import Iterable
from dataclasses import replace

from msgspec import Struct
from sqlalchemy import Connection, select

from ...models.scores import Tally, Verdicts
from .. import corpora
from ..database.bulk import among
from ..database.schema import review_contents, review_totals, stored_reviews
from ..ingest.verdicts import PRODUCT
from ..lexicons import aspects_of
from . import totals
from .selection import Selection
from .totals import Ratings

_NAMED_FROM = 3
"""A product's name is looked for in this many of its newest reviews."""


class AspectCounts(Struct, gc=False):
    """How many reviews praise one aspect, are neutral on it, and complain of it."""

    aspect_id: str
    aspect: str
    positive: int
    neutral: int
    negative: int
    sentiment: float
    """The sum of the reviews' scores."""

    @property
    def verdicts(self) -> Verdicts:
        """The same counts, in the form that the scoring functions take."""
        return Verdicts(Tally(self.positive, self.neutral, self.negative), self.sentiment)


class CorpusCounts(Struct, gc=False):
    """The counts for one category in one language: for all its reviews, or for one product's."""

    category: str
    language: str
    reviews: int
    rated: int
    microstars: int
    """The sum of the ratings, in millionths of a star."""
    aspects: list[AspectCounts]
    """The most discussed first."""
    updating: bool

    @property
    def ratings(self) -> Ratings:
        """Its numbers of reviews and ratings, from which the mean rating follows."""
        return Ratings(self.reviews, self.rated, self.microstars)


class ProductCounts(Struct, gc=False):
    """A product's counts in each corpus that has reviews of it."""

    product_id: str
    product_name: str | None
    categories: list[CorpusCounts]


def corpus_counts(selection: Selection) -> CorpusCounts:
    """Count the ratings and verdicts of a selection that has one corpus."""
    return counts_of(selection, totals.ratings(selection), totals.verdicts(selection))


def product_counts(selection: Selection) -> dict[str, ProductCounts]:
    """Count each selected product's ratings and verdicts in each corpus, the largest first."""
    ids = selection.products or ()
    names = product_names(selection.db, ids)
    found = {product: ProductCounts(product, names.get(product), []) for product in ids}
    for own in selection.per_corpus():
        rated, counted = totals.ratings_by_product(own), totals.grouped_verdicts(own, PRODUCT)
        # A product that the conditions leave with no reviews is still in its categories.
        for product in (
            totals.ratings_by_product(replace(own, conditions=())) if own.conditions else rated
        ):
            counts = counts_of(own, rated.get(product, Ratings()), counted.get(product, {}))
            found[product].categories.append(counts)
    for each in found.values():
        each.categories.sort(key=lambda own: (-own.reviews, own.category, own.language))
    return found


def product_names(db: Connection, product_ids: Iterable[str]) -> dict[str, str | None]:
    """Look up the name that each product's newest reviews give it, by product id."""
    review, content, total = stored_reviews.c, review_contents.c, review_totals.c
    newest = select(review.key).where(review.product_id == total.member).correlate(review_totals)
    newest = newest.order_by(review.sorted_at.desc(), review.key.desc()).limit(_NAMED_FROM)
    named = select(content.product_name).where(
        content.review_key.in_(newest), content.product_name.is_not(None)
    )
    name = named.order_by(content.review_key.desc()).limit(1).scalar_subquery()
    query = select(total.member, name).where(
        total.corpus_key.in_(select(corpora.KEY)),
        total.grain == PRODUCT,
        among(db, total.member, product_ids),
    )
    return dict(db.execute(query).all())


def counts_of(selection: Selection, rated: Ratings, counted: dict[int, Verdicts]) -> CorpusCounts:
    """Put one corpus's ratings and verdicts together, with its aspects' ids and names."""
    corpus = selection.corpus
    stored = aspects_of(selection.db, corpus).live
    aspects = [
        AspectCounts(stored[key].aspect_id, stored[key].name, *own.tally, own.sentiment)
        for key, own in counted.items()
    ]
    return CorpusCounts(corpus.category, corpus.language, *rated, aspects, corpus.updating)
