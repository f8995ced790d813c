"""Decide when a corpus is due for retraining."""

from datetime import datetime, timedelta

from river.drift import ADWIN
from sqlalchemy import Connection

from .. import lexicons
from ..corpora import Corpus
from ..queries import totals
from ..queries.selection import Selection

_FEWEST_NEW_REVIEWS = 30
_MOST_MENTIONS_FED = 5_000
_FALL = 0.02
"""A smaller fall in coverage is not worth a retraining, however sure it is."""


class CoverageMonitor:
    """Detects a fall in the share of a corpus's mentions that have an aspect, with ADWIN."""

    def __init__(self, placed: int, mentions: int) -> None:
        self._detector = ADWIN()
        self._usual = placed / mentions
        self._placed = self._mentions = 0
        self.fell = False
        self.update(placed, mentions)

    def update(self, placed: int, mentions: int) -> None:
        """Feed the detector the mentions that are new in these running totals."""
        if (new := mentions - self._mentions) > 0:
            share = min(max((placed - self._placed) / new, 0), 1)
            for number in range(min(new, _MOST_MENTIONS_FED)):
                # Ones and zeros, spread evenly, since only their totals are known.
                self._detector.update(int((number + 1) * share) - int(number * share))
                if self._detector.drift_detected:
                    self.fell |= self._detector.estimation < self._usual - _FALL
        self._placed, self._mentions = placed, mentions


class Triggers:
    """Decides when to retrain: on new reviews, on a schedule, or when coverage falls."""

    def __init__(self, every: timedelta, after_reviews: int) -> None:
        self._every = every
        self._after_reviews = after_reviews
        self._monitors: dict[int, tuple[lexicons.Attempt, CoverageMonitor]] = {}

    def cause(self, db: Connection, corpus: Corpus, reviews: int, now: datetime) -> str | None:
        """Return why a corpus with this many reviews should be retrained now, or None."""
        attempts = lexicons.history(db, corpus)
        if not attempts:
            return "first lexicon" if reviews >= _FEWEST_NEW_REVIEWS else None
        # An edit learns nothing from the reviews, so it does not put retraining off.
        last = next((a for a in reversed(attempts) if a.cause != lexicons.EDITED), attempts[0])
        new = reviews - last.reviews
        if not any(attempt.version for attempt in attempts):
            return "first lexicon" if new > last.reviews / 4 else None
        if self._coverage_fell(db, corpus, attempts[-1]) and new >= _FEWEST_NEW_REVIEWS:
            return "coverage fell"
        if new >= self._after_reviews:
            return "new reviews"
        if new and now - last.at >= self._every:
            return "schedule"
        # A young lexicon is soon outgrown, unless the shop brought it from elsewhere.
        if new >= max(last.reviews, _FEWEST_NEW_REVIEWS) and last.cause != lexicons.FROM_FILE:
            return "reviews doubled"
        return None

    def _coverage_fell(self, db: Connection, corpus: Corpus, last: lexicons.Attempt) -> bool:
        placed, mentions = totals.mention_counts(Selection(db, (corpus,)))
        # Reassignment moves the counts too, so watching starts when it has finished.
        if not mentions or corpus.updating:
            return False
        if corpus.key not in self._monitors or self._monitors[corpus.key][0] != last:
            self._monitors[corpus.key] = last, CoverageMonitor(placed, mentions)
        monitor = self._monitors[corpus.key][1]
        monitor.update(placed, mentions)
        return monitor.fell
