"""Each corpus's live lexicon and weights, loaded once for each version."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import msgspec
from msgspec import Struct
from sqlalchemy import Connection, select

from ...models.lexicon.matcher import Matcher
from ...models.sentiment.emotions import Emotions
from ...models.sentiment.weights import Adjuster, Weights
from .. import corrections, lexicons
from ..corpora import Corpus, Directory
from ..database.schema import learners
from ..events import Review, TaggedReview
from .assign import Assigner
from .extract import Extraction


class Sentiment(Struct, frozen=True):
    """Weights, frozen together with the emotion dictionary that gives them a feature."""

    version: int = 0
    weights: Weights = {}
    emotions: Emotions = {}


class Assignable(NamedTuple):
    """A review that has, or is about to have, a place in the database."""

    key: int
    corpus: Corpus
    review: Review
    extraction: Extraction


def live_sentiment(db: Connection, corpus: Corpus) -> Sentiment:
    stored = db.scalar(select(learners.c.published).where(learners.c.corpus_key == corpus.key))
    return msgspec.json.decode(stored, type=Sentiment) if stored else Sentiment()


@lexicons.cached_by_corpus
def assigner_of(db: Connection, corpus: Corpus) -> Assigner:
    lexicon = lexicons.live(db, corpus)
    sentiment = live_sentiment(db, corpus) if corpus.sentiment_version else None
    return Assigner(
        corpus.label(corpus.lexicon_version),
        Matcher(lexicon) if lexicon else None,
        corpus.label(corpus.sentiment_version),
        Adjuster(sentiment.weights, sentiment.emotions) if sentiment else None,
    )


def live_assigners(db: Connection) -> Callable[[str, str], Assigner]:
    """Finds the assigner for a category and a language, while the transaction lasts."""
    directory = Directory(db)

    def assigner_for(category: str, language: str) -> Assigner:
        corpus = directory.find(category, language)
        return assigner_of(db, corpus) if corpus else Assigner()

    return assigner_for


def assign_live(
    db: Connection,
    entries: Sequence[Assignable],
    made: Mapping[int, list[corrections.Correction]],
) -> list[TaggedReview]:
    """Assign by each corpus's live versions, and lay over that the corrections `made`, by key."""
    members: dict[Corpus, list[Assignable]] = defaultdict(list)
    for entry in entries:
        members[entry.corpus].append(entry)
    tagged: dict[int, TaggedReview] = {}
    for corpus, own in members.items():
        assigner = assigner_of(db, corpus)
        keys, _, reviews, extractions = zip(*own, strict=True)
        tagged.update(zip(keys, assigner.assign(reviews, extractions), strict=True))
        for key in made.keys() & keys:
            corrections.apply(tagged[key], made[key], assigner.matcher)
    return [tagged[entry.key] for entry in entries]
