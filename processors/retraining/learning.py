"""Learn a corpus's next lexicon, and publish it if it is no worse than the live one.

The discovery methods take seconds to import, so they are loaded only to be used.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from sqlalchemy import func, select

from ...models.discovery.corpus import Corpus as Texts
from ...models.discovery.corpus import require_min_corpus
from ...models.discovery.options import BuildOptions, TooFewReviews
from ...models.errors import UserError, without_paths
from ...models.lexicon.diff import diff
from ...models.lexicon.lexicon import Lexicon
from .. import corpora, lexicons
from ..database.engine import Database
from ..database.schema import erased_users
from .sample import sample_stored, stored_texts

ProgressCallback = Callable[[float], None]
"""A progress callback, which is given the share of a build that is done."""
ERASURES = select(func.count()).select_from(erased_users)
"""This query counts erased users, so that a long job can tell if one was erased meanwhile."""


class Outcome(NamedTuple):
    """The lexicon that a retraining published, if any, and the reason."""

    lexicon: Lexicon | None
    """None if nothing was published."""
    reason: str

    def __str__(self) -> str:
        return f"Published {self.lexicon.label}. {self.reason}" if self.lexicon else self.reason


def build(
    texts: Texts,
    category: str,
    options: BuildOptions,
    previous: Lexicon | None = None,
    report: ProgressCallback = lambda share: None,
) -> Lexicon:
    """Learn a lexicon from texts, or raise `TooFewReviews` before any slow import."""
    require_min_corpus(texts, category)

    from ...models.discovery.build import build_lexicon

    return build_lexicon(texts, category, options, previous=previous, report=report)


@contextmanager
def recording_failure(database: Database, corpus_keys: Iterable[int], cause: str) -> Iterator[None]:
    """If learning fails, as when the encoder cannot be had, say why in the corpora's histories.

    Only those with no lexicon are told. No reviews are counted, so the next attempt is not put off.
    """
    try:
        yield
    except TooFewReviews:
        raise
    except UserError as error:
        reason = without_paths(str(error))
        with database.write() as db:
            for corpus in (corpora.get(db, key) for key in corpus_keys):
                if not corpus.lexicon_version and lexicons.last_reason(db, corpus) != reason:
                    lexicons.record_attempt(db, corpus, None, cause, reason, reviews=0)
        raise


def retrain(
    database: Database,
    corpus_key: int,
    options: BuildOptions,
    cause: str,
    report: ProgressCallback = lambda share: None,
) -> Outcome:
    """Learn and validate a corpus's next lexicon, and publish it if it passes.

    Publishing is a compare-and-set: if the live version has changed meanwhile, that one stays.
    """
    while not (outcome := _retrain_once(database, corpus_key, options, cause, report)):
        pass
    return outcome


def _retrain_once(
    database: Database, corpus_key: int, options: BuildOptions, cause: str, report: ProgressCallback
) -> Outcome | None:
    """Make one attempt. Return None if a user was erased meanwhile, whose words it may hold."""
    with database.read() as db:
        corpus, erasures = corpora.get(db, corpus_key), db.scalar(ERASURES)
        live, sample = lexicons.live(db, corpus), sample_stored(db, corpus)
        # A borrowed lexicon gives its ids and names, but is no rival to the category's own.
        rival = None if cause == lexicons.GRADUATED else live
        sides = sample.split() if rival else (sample.items(), [])
        texts, held_out = (stored_texts(db, corpus.language, keys) for keys in sides)
    try:
        with recording_failure(database, [corpus_key], cause):
            candidate = build(texts, corpus.category, options, live, report)
    except TooFewReviews as error:
        outcome = Outcome(None, str(error))
    else:
        first = Outcome(candidate, f"Learnt from {len(sample):,} reviews.")
        outcome = _validated(candidate, rival, held_out, options) if rival else first
    with database.write() as db:
        corpus = corpora.get(db, corpus_key)
        if outcome.lexicon is None:
            lexicons.record_attempt(db, corpus, None, cause, outcome.reason)
            return outcome
        if lexicons.live(db, corpus) != live:
            return Outcome(None, f"Another version of {corpus} was published meanwhile, and stays.")
        if db.scalar(ERASURES) != erasures:
            return None
        published = lexicons.publish(db, corpus, outcome.lexicon, cause, outcome.reason)
        return Outcome(published, outcome.reason)


def _validated(
    candidate: Lexicon, live: Lexicon, held_out: Texts, options: BuildOptions
) -> Outcome:
    if not diff(live, candidate):
        return Outcome(None, f"Retraining found nothing to change in {live.label}.")

    from ...models.discovery.validation import validate_lexicon

    validation = validate_lexicon(candidate, live, held_out, options)
    if validation.publish:
        return Outcome(candidate, validation.reason)
    return Outcome(None, f"Kept {live.label}, as the candidate did worse. {validation.reason}")
