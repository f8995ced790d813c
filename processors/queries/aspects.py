"""Count and score the aspects of a category, of a product, and of products side by side."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cache
from heapq import nsmallest
from operator import neg

from msgspec import Struct

from ...models.errors import UserError
from ...models.scores import Verdicts, category_score, shrunk_score
from ..ingest.verdicts import PRODUCT
from ..lexicons import aspects_of
from . import totals
from .counts import CorpusCounts, ProductCounts, corpus_counts, counts_of, product_counts
from .reviews import has_verdict
from .selection import Selection
from .totals import Ratings


class Scored(Struct):
    """Numbers of reviews, and a score from -1 to 1 with its 95% interval."""

    positive: int
    neutral: int
    negative: int
    score: float
    low: float
    high: float


class AspectKey(Struct):
    """The columns that say what a row of an export is about."""

    category: str
    language: str
    product_id: str | None
    aspect_id: str
    aspect: str


class AspectRow(AspectKey):
    """One product's counts and score on one aspect, as a row of an export."""

    positive: int
    neutral: int
    negative: int
    score: float
    low: float
    high: float


class SubAspectScore(Scored):
    """A sub-aspect's counts, with a score that is pulled toward its aspect's."""

    name: str


class CategoryAspect(Scored):
    """A category's counts and score on one aspect."""

    aspect_id: str
    aspect: str
    sub_aspects: list[SubAspectScore]


class CategoryView(Struct):
    """A category's number of reviews, mean rating and scored aspects, in one language."""

    category: str
    language: str
    reviews: int
    stars: float | None
    coverage: float | None
    """The share of its explicit mentions that have an aspect."""
    aspects: list[CategoryAspect]
    """The most discussed first."""
    updating: bool
    """Its reviews are being brought up to a new version, so the figures are not final."""
    copies: int
    """The repeats of syndicated reviews, which `reviews` leaves out. No filter narrows this."""


class ProductAspect(Scored):
    """A product's counts and score on one aspect, beside its category's score."""

    category: str
    language: str
    aspect_id: str
    aspect: str
    category_score: float


class ProductView(Struct):
    """A product's number of reviews, mean rating and scored aspects."""

    product_id: str
    product_name: str | None
    category: str
    language: str
    """The category and language are those of most of its reviews, but the figures cover all."""
    categories: list[str]
    languages: list[str]
    reviews: int
    stars: float | None
    aspects: list[ProductAspect]
    """The most discussed first."""
    updating: bool


class ProductGrid(Struct):
    """One page of a category's products, to be shown side by side."""

    total: int
    """How many products there are to page through."""
    aspects: dict[str, str]
    """Names by id, the most discussed first."""
    products: list[ProductView]
    updating: bool


def category_view(selection: Selection) -> CategoryView:
    """Score each aspect and sub-aspect of a selection that has one corpus."""
    corpus = selection.corpus
    stored = aspects_of(selection.db, corpus)
    counted = totals.verdicts(selection, [key for key, each in stored.by_key.items() if each.live])
    within: dict[str, list[SubAspectScore]] = defaultdict(list)
    aspects = []
    for key, own in counted.items():
        _, _, aspect_id, sub_aspect, name, *_ = stored.by_key[key]
        if sub_aspect is None:
            scored = (*own.tally, *category_score(own))
            aspects.append(CategoryAspect(*scored, aspect_id, name, within[aspect_id]))
        else:
            score = shrunk_score(own, counted[stored.keys[aspect_id, None]])
            within[aspect_id].append(SubAspectScore(*own.tally, *score, sub_aspect))
    rated, placed = totals.ratings(selection), totals.coverage(selection)
    names = corpus.category, corpus.language
    copies = totals.copies(selection.all_products())
    return CategoryView(
        *names, rated.reviews, rated.stars, placed, aspects, corpus.updating, copies
    )


def product_view(selection: Selection) -> ProductView:
    """Score one product's aspects in each category that it has reviews in."""
    [product] = product_counts(selection).values()
    whole = {
        (own.corpus.category, own.corpus.language): own
        for own in selection.all_products().per_corpus()
    }
    names = [(own.category, own.language) for own in product.categories]
    return scored_product(product, [corpus_counts(whole[name]) for name in names])


def scored_product(product: ProductCounts, categories: list[CorpusCounts]) -> ProductView:
    """Turn a product's counts into scores that are pulled toward its categories'.

    `categories` has the counts of each corpus in `product.categories`, in that order.
    """
    aspects = []
    for own, whole in zip(product.categories, categories, strict=True):
        usual = {each.aspect_id: each for each in whole.aspects}
        for each in own.aspects:
            prior = usual.get(each.aspect_id, each).verdicts
            scored = (*each.verdicts.tally, *shrunk_score(each.verdicts, prior))
            names = own.category, own.language, each.aspect_id, each.aspect
            aspects.append(ProductAspect(*scored, *names, category_score(prior).score))
    aspects.sort(key=lambda each: -(each.positive + each.neutral + each.negative))
    rated = Ratings.total(own.ratings for own in product.categories)
    main = min(product.categories, key=lambda own: (not own.aspects, -own.reviews))
    return ProductView(
        product.product_id,
        product.product_name,
        main.category,
        main.language,
        list(dict.fromkeys(own.category for own in product.categories)),
        list(dict.fromkeys(own.language for own in product.categories)),
        rated.reviews,
        rated.stars,
        aspects,
        any(whole.updating for whole in categories),
    )


def product_grid(
    selection: Selection,
    *,
    limit: int = 30,
    offset: int = 0,
    best_at: str | None = None,
    worst_at: str | None = None,
) -> ProductGrid:
    """List products by their number of reviews, or by how surely they are good or bad at an aspect.

    The second ranks by the cautious end of the score's interval, so a few reviews cannot bring a
    product to the top.
    """
    if best_at is not None and worst_at is not None:
        raise UserError("Give best_at or worst_at, and not both.")
    whole = counts_of(selection, Ratings(), totals.verdicts(selection.all_products()))
    if (wanted := worst_at if best_at is None else best_at) is None:
        rank: Mapping[str, float] = totals.reviews_by_product(selection)
    else:
        [aspect] = selection.find_aspects(wanted)
        priors = (each.verdicts for each in whole.aspects if each.aspect_id == aspect.aspect_id)
        prior = next(priors, Verdicts())
        speaking = [has_verdict([aspect.key], None)] if selection.conditions else []
        counted = totals.grouped_verdicts(selection.narrowed(*speaking), PRODUCT, [aspect.key])
        scored = cache(lambda own: shrunk_score(own, prior))
        scores = ((at, scored(own[aspect.key])) for at, own in counted.items() if at)
        rank = {at: -score.high if best_at is None else score.low for at, score in scores}
    best = nsmallest(offset + limit, zip(map(neg, rank.values()), rank, strict=True))
    page = [product for _, product in best[offset:]]
    counts = product_counts(replace(selection, products=tuple(page)))
    views = [scored_product(counts[product], [whole]) for product in page]
    names = {each.aspect_id: each.aspect for each in whole.aspects}
    return ProductGrid(len(rank), names, views, selection.updating)


def all_aspects(selection: Selection) -> Iterator[AspectRow]:
    """Yield each product's score on each aspect, pulled toward that of its selected category."""
    for part in selection.by_name():
        corpus, stored = part.corpus, aspects_of(part.db, part.corpus).live
        category = totals.verdicts(part.all_products())
        for product, counted in sorted(totals.grouped_verdicts(part, PRODUCT).items()):
            for key, verdicts in counted.items():
                names = corpus.category, corpus.language, product or None
                aspect, score = stored[key], shrunk_score(verdicts, category.get(key, verdicts))
                yield AspectRow(*names, aspect.aspect_id, aspect.name, *verdicts.tally, *score)
