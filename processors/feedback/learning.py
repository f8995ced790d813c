"""Train each corpus's sentiment learner on new corrections, and publish weights that do better."""

import logging
from typing import NamedTuple

import msgspec
from msgspec import Struct, field
from msgspec.structs import replace
from sqlalchemy import Connection, select, update

from ...models.sentiment.emotions import Cooccurrence
from ...models.sentiment.prequential import PrequentialState
from ...models.sentiment.weights import Adjuster
from .. import corpora, corrections, reviews
from ..corpora import Corpus
from ..database.engine import Database
from ..database.schema import learners, stored_reviews
from ..ingest.published import LearntSentiment, live_sentiment
from ..syndication import counted_once
from .rules import learn_rules

log = logging.getLogger(__name__)
_MOST_REVIEWS_COUNTED = 5000
"""How many of the newest reviews the emotion dictionary is grown from in one pass."""
_learner = learners.c


class Progress(Struct):
    """The stored state of one corpus's learner."""

    through: int = 0
    """It has learnt the corrections up to this number."""
    state: PrequentialState = field(default_factory=PrequentialState, name="course")
    void: bool = False
    """The live weights were learnt from something that has been erased."""
    filings: tuple[int, int] = (0, 0)
    """How many moves and dismissals the live rules come from, and the number of the last."""


class LearnerStatus(Struct, frozen=True):
    """How a corpus's learner is doing on corrections, each scored before it was learnt from."""

    version: int
    scored: int
    accuracy: float
    """Over the last thousand."""
    drifts: int
    withheld: bool
    """Whether its newest weights are unpublished, having yet to prove better than the live ones."""


class _Learnt(NamedTuple):
    progress: Progress
    cooccurrence: Cooccurrence
    reviews_counted: int
    sentiment: LearntSentiment | None
    """What is to be published, if anything."""


def learn(database: Database) -> None:
    """Bring every corpus's learner up to date with its corrections.

    It costs one small read if nothing is due. Two processes may call it, and each example still
    counts once.
    """
    due = select(_learner.corpus_key, _learner.changes, _learner.changes_learnt)
    due = due.where(_learner.changes > _learner.changes_learnt)
    while True:
        with database.read() as db:
            if (row := db.execute(due).first()) is None:
                return
            learnt = _update_learner(db, corpora.get(db, row.corpus_key), row.changes)
        with database.write() as db:
            if db.execute(due.where(_learner.corpus_key == row.corpus_key)).first() == row:
                _save(db, corpora.get(db, row.corpus_key), row.changes, learnt)


def learner_statuses(db: Connection) -> dict[Corpus, LearnerStatus]:
    """Report how the learner is doing, for each corpus that has had corrections."""
    known = corpora.by_key(db)
    return {
        known[key]: LearnerStatus(
            version=known[key].sentiment_version,
            scored=state.scored,
            accuracy=sum(state.recent) / len(state.recent),
            drifts=state.drifts,
            withheld=bool(state.trial),
        )
        for key, stored in db.execute(select(_learner.corpus_key, _learner.progress))
        if (state := _progress(stored).state).scored
    }


def live_rules(db: Connection) -> dict[Corpus, int]:
    """Count the rules that move or dismiss mentions, for each corpus that has any."""
    trained = (corpus for corpus in corpora.by_key(db).values() if corpus.sentiment_version)
    return {corpus: len(rules) for corpus in trained if (rules := live_sentiment(db, corpus).rules)}


def reset_learner(db: Connection, corpus: Corpus) -> None:
    """Have the next pass replace all that was learnt, using only what is then stored.

    The counts of words cannot tell whose words they hold, so they start again too.
    """
    void = msgspec.json.encode(Progress(void=True))
    reset = update(learners).where(_learner.corpus_key == corpus.key)
    db.execute(
        reset.values(
            changes=_learner.changes + 1, progress=void, cooccurrence=None, reviews_counted=0
        )
    )


def _update_learner(db: Connection, corpus: Corpus, changes: int) -> _Learnt:
    """Train a corpus's learner on its new corrections, and decide what to publish."""
    row = db.execute(select(learners).where(_learner.corpus_key == corpus.key)).one()
    progress, made = _progress(row.progress), corrections.to_learn(db, corpus.key)
    state, live = progress.state, live_sentiment(db, corpus)
    filed = [each for each in made if each.filing]
    filings = len(filed), filed[-1].number if filed else 0
    is_stale = progress.void or filings != progress.filings
    rules = learn_rules(db, corpus, filed) if is_stale else live.rules
    next_version, rules_differ = live.version + 1, rules != live.rules
    examples = [each.example for each in made if each.example]
    # A correction that has gone must leave no trace, so learning starts again without it.
    remaining = sum(each.number <= progress.through for each in made if each.example)
    if withdrawn := progress.void or remaining < state.scored:
        state, live = PrequentialState(), LearntSentiment()
    seen, size = _grown(db, corpus, row.cooccurrence, row.reviews_counted)
    drifts, passed = state.drifts, False
    if len(examples) > state.scored:
        passed = state.update(
            examples, seen, Adjuster(live.weights, live.emotions, corpus.language)
        )
    if state.drifts > drifts:
        log.info("%s: the share of corrections that the learner foresees has changed.", corpus)
    sentiment = None
    if passed:
        sentiment = LearntSentiment(
            next_version, state.weights, seen.emotions(corpus.language), rules
        )
    elif withdrawn or rules_differ:
        sentiment = replace(live, version=next_version, rules=rules)
    return _Learnt(Progress(changes, state, filings=filings), seen, size, sentiment)


def _grown(
    db: Connection, corpus: Corpus, stored: bytes | None, counted: int
) -> tuple[Cooccurrence, int]:
    """Add the reviews since the last pass to the word counts. Return them and the corpus's size."""
    seen = msgspec.json.decode(stored or b"{}", type=Cooccurrence)
    size = corpora.sizes(db).get(corpus.key, 0)
    own = [stored_reviews.c.corpus_key == corpus.key, counted_once()]
    arrived = reviews.by_time(db, own, min(size - counted, _MOST_REVIEWS_COUNTED))
    seen.add(
        (f"{each.text_of('title')}. {each.text_of('text')}" for *_, each in arrived),
        corpus.language,
    )
    return seen, size


def _save(db: Connection, corpus: Corpus, changes: int, learnt: _Learnt) -> None:
    own = update(learners).where(_learner.corpus_key == corpus.key)
    db.execute(
        own.values(
            changes_learnt=changes,
            reviews_counted=learnt.reviews_counted,
            progress=msgspec.json.encode(learnt.progress),
            cooccurrence=msgspec.json.encode(learnt.cooccurrence),
        )
    )
    if sentiment := learnt.sentiment:
        # Only the live weights are kept, so an erased user's words stay in no earlier ones.
        db.execute(own.values(published=msgspec.json.encode(sentiment)))
        version = sentiment.version if sentiment.weights or sentiment.rules else 0
        if version != corpus.sentiment_version:
            corpora.publish(db, replace(corpus, sentiment_version=version), reassign=True)


def _progress(stored: bytes | None) -> Progress:
    return msgspec.json.decode(stored or b"{}", type=Progress)
