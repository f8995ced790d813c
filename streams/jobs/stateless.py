"""Tagging and lexicon building that touch no store."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path

from ...models.discovery.options import BuildOptions
from ...models.errors import UserError
from ...models.lexicon.lexicon import Lexicon
from ...models.tagger.taggers import Taggers
from ...processors.events import DEFAULT_CATEGORY, Review, Shelf
from ...processors.published import published_as
from ...processors.retraining.learning import LexiconLearner
from ...processors.retraining.sample import Sample
from ...processors.tagging import Tagging, shelf_of


def read_lexicon(path: Path) -> Lexicon:
    try:
        return Lexicon.from_json(path.read_bytes())
    except UserError as error:
        raise UserError(f"{path}: {error}") from None


def fixed_tagging(taggers: Taggers, lexicon: Lexicon | None) -> Tagging:
    """One lexicon for every review, whatever its category."""
    published = published_as(lexicon)
    return Tagging(taggers, lambda shelf: published)


def lexicon_from(
    reviews: Iterable[Review],
    taggers: Taggers,
    options: BuildOptions,
    previous: Lexicon | None = None,
    language: str | None = None,
) -> Lexicon:
    """Learn one lexicon, for the category and the language that most of the reviews have."""
    samples: dict[str, Sample] = defaultdict(Sample)
    categories: Counter[str] = Counter()
    languages: Counter[str] = Counter()
    for review in reviews:
        if not review.deleted:
            shelf = shelf_of(review)
            samples[shelf.language].offer(review)
            categories[shelf.category] += 1
            languages[shelf.language] += 1
    category = max(categories, key=categories.__getitem__, default=DEFAULT_CATEGORY)
    if previous:
        category, language = previous.category, language or previous.language
    language = language or max(languages, key=languages.__getitem__, default="en")
    texts = samples[language].texts()
    return LexiconLearner(taggers, options).build(Shelf(category, language), texts, previous)
