"""Tag reviews and build lexicons without a database, for `tag` and `lexicon build`."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

import msgspec

from ...models.discovery.options import BuildOptions
from ...models.errors import UserError
from ...models.lexicon.lexicon import Lexicon
from ...models.tagger.taggers import Taggers
from ...processors.events import DEFAULT_CATEGORY, Review, TaggedReview
from ...processors.ingest.assign import Assigner, tag
from ...processors.ingest.extract import language_of

_encode_lines = msgspec.json.Encoder().encode_lines


class FixedTagging:
    """A tagger that applies one given lexicon, or none, to every review of any category."""

    def __init__(self, models: Sequence[Path] = (), lexicon: bytes | None = None) -> None:
        self._taggers = Taggers(models)
        self._assigner = Assigner.of(Lexicon.from_json(lexicon) if lexicon else None)

    def tag(self, reviews: Sequence[Review]) -> list[TaggedReview]:
        """Find each review's mentions, and assign them to the lexicon's aspects."""
        return tag(self._taggers, lambda *_: self._assigner, reviews)

    def json_lines(self, reviews: Sequence[Review]) -> bytes:
        """Tag the reviews, and return them encoded as JSON Lines."""
        return _encode_lines(self.tag(reviews))


def read_lexicon(path: Path) -> Lexicon:
    """Read a lexicon from a JSON file. An error names the file."""
    try:
        return Lexicon.from_json(path.read_bytes())
    except UserError as error:
        raise UserError(f"{path}: {error}") from None


def lexicon_from(
    reviews: Iterable[Review],
    taggers: Taggers,
    options: BuildOptions,
    previous: Lexicon | None = None,
    language: str | None = None,
) -> Lexicon:
    """Learn one lexicon, for the category and the language that most of the reviews have."""
    from ...models.discovery.corpus import Corpus
    from ...processors.retraining.learning import build
    from ...processors.retraining.sample import Sample

    samples: dict[str, Sample[Review]] = defaultdict(Sample)
    categories: Counter[str] = Counter()
    languages: Counter[str] = Counter()
    for review in reviews:
        if not review.deleted:
            detected = language_of(review)
            samples[detected].offer(review.text or review.title, review)
            categories[review.category] += 1
            languages[detected] += 1
    category = max(categories, key=categories.__getitem__, default=DEFAULT_CATEGORY)
    if previous:
        category, language = previous.category, language or previous.language
    language = language or max(languages, key=languages.__getitem__, default="en")
    if (tagger := taggers.get(language)) is None:
        raise UserError(f"There is no tagger for {language!r}. Name one with --model.")
    texts = [text for each in samples[language].items() for text in (each.title, each.text) if text]
    return build(Corpus(texts, tagger.read(texts), language), category, options, previous)
