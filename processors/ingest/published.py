"""Load each corpus's live lexicon and weights once for each version, and assign reviews by them."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import msgspec
from msgspec import Struct
from sqlalchemy import Connection, select

from ...models.lexicon.filing import Filer
from ...models.lexicon.lexicon import Lexicon
from ...models.sentiment.emotions import Emotions
from ...models.sentiment.overrides import Rule
from ...models.sentiment.weights import Adjuster, Weights
from .. import corrections, lexicons
from ..corpora import Corpus, CorpusIndex
from ..database.schema import learners
from ..events import Review, TaggedReview
from . import corrected_tags
from .assign import Assigner
from .definitions import DefinitionMatcher
from .extract import Extraction
from .overriding import Overrider

CorrectionsByReview = Mapping[int, list[corrections.Correction]]
"""The corrections that have been made, by review key."""


class LearntSentiment(Struct, frozen=True):
    """What has been learnt from corrections: weights, an emotion dictionary, and rules."""

    version: int = 0
    weights: Weights = {}
    emotions: Emotions = {}
    rules: list[Rule] = []


class Assignable(NamedTuple):
    """A review that is ready to be assigned, with its database key and the tagger's findings."""

    key: int
    corpus: Corpus
    review: Review
    extraction: Extraction


def live_sentiment(db: Connection, corpus: Corpus) -> LearntSentiment:
    """Load what a corpus has learnt from corrections and published, which may be nothing."""
    stored = db.scalar(select(learners.c.published).where(learners.c.corpus_key == corpus.key))
    return msgspec.json.decode(stored, type=LearntSentiment) if stored else LearntSentiment()


class LiveVersions(NamedTuple):
    """A corpus's live lexicon and weights, as plain data that can be sent to another process."""

    corpus: Corpus
    lexicon: Lexicon | None
    sentiment: LearntSentiment | None

    @classmethod
    def of(cls, db: Connection, corpus: Corpus) -> "LiveVersions":
        """Load a corpus's live versions."""
        sentiment = live_sentiment(db, corpus) if corpus.sentiment_version else None
        return cls(corpus, lexicons.live(db, corpus), sentiment)

    def assigner(self) -> Assigner:
        """Build the assigner that tags reviews by these versions."""
        corpus, lexicon, sentiment = self
        matcher, learnt = Filer(lexicon) if lexicon else None, sentiment or LearntSentiment()
        return Assigner(
            corpus.label(corpus.lexicon_version),
            matcher,
            corpus.label(corpus.sentiment_version),
            Adjuster(learnt.weights, learnt.emotions, corpus.language) if learnt.weights else None,
            Overrider(lexicon, matcher, learnt.rules),
            DefinitionMatcher(lexicon),
        )


@lexicons.cached_by_corpus
def assigner_of(db: Connection, corpus: Corpus) -> Assigner:
    """Return the assigner for a corpus's live versions. It is cached until they change."""
    return LiveVersions.of(db, corpus).assigner()


def live_assigners(db: Connection) -> Callable[[str, str], Assigner]:
    """Return a function that finds a category and language's assigner in this transaction."""
    index = CorpusIndex(db)

    def assigner_for(category: str, language: str) -> Assigner:
        corpus = index.find(category, language)
        return assigner_of(db, corpus) if corpus else Assigner()

    return assigner_for


def assign_live(
    db: Connection, entries: Sequence[Assignable], made: CorrectionsByReview
) -> list[TaggedReview]:
    """Assign reviews of any corpora, each by its own corpus's live versions."""
    members: dict[Corpus, list[Assignable]] = defaultdict(list)
    for entry in entries:
        members[entry.corpus].append(entry)
    tagged: dict[int, TaggedReview] = {}
    for corpus, own in members.items():
        tagged |= assign_and_correct(assigner_of(db, corpus), own, made)
    return [tagged[entry.key] for entry in entries]


def assign_and_correct(
    assigner: Assigner, entries: Sequence[Assignable], made: CorrectionsByReview
) -> dict[int, TaggedReview]:
    """Assign one corpus's reviews and apply their corrections. Return them by key."""
    tagged = _assigned(assigner, [entry for entry in entries if entry.key not in made])
    corrected = [entry for entry in entries if entry.key in made]
    # A review's own corrections outrank the rules, so these are applied together.
    tagged |= _assigned(replace(assigner, overrider=Overrider()), corrected)
    for key, corpus, _, _ in corrected:
        own = [each for each in made[key] if each.holds_in(corpus.key)]
        corrected_tags.apply(tagged[key], own, assigner)
    return tagged


def _assigned(assigner: Assigner, entries: Sequence[Assignable]) -> dict[int, TaggedReview]:
    assigned = assigner.assign([e.review for e in entries], [e.extraction for e in entries])
    return {entry.key: review for entry, review in zip(entries, assigned, strict=True)}
