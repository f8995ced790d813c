"""Learn a shelf's next lexicon, and publish it if it is no worse than the live one."""

from dataclasses import dataclass
from typing import NamedTuple

from ...models.discovery.corpus import Corpus
from ...models.discovery.enough import require_enough
from ...models.discovery.options import BuildOptions, TooFewReviews
from ...models.errors import UserError
from ...models.lexicon.diff import diff
from ...models.lexicon.lexicon import Lexicon
from ...models.tagger.taggers import Taggers
from .. import lexicons
from ..events import Shelf
from ..store.interface import Store
from .sample import Sample


class Outcome(NamedTuple):
    lexicon: Lexicon | None
    """None if nothing was published."""
    reason: str

    def __str__(self) -> str:
        return f"Published {self.lexicon.label}. {self.reason}" if self.lexicon else self.reason


@dataclass(frozen=True, slots=True)
class LexiconLearner:
    """The discovery methods take seconds to import, so they are loaded only to be used."""

    taggers: Taggers
    options: BuildOptions

    def build(self, shelf: Shelf, texts: list[str], previous: Lexicon | None = None) -> Lexicon:
        corpus = self._corpus(shelf, texts)
        require_enough(corpus, shelf.category)

        from ...models.discovery.build import build_lexicon

        return build_lexicon(corpus, shelf.category, self.options, previous=previous)

    def retrain(
        self,
        store: Store,
        shelf: Shelf,
        cause: str,
        sample: Sample | None = None,
        arriving: int = 0,
    ) -> Outcome:
        """Learn from the stored reviews, and from a `sample` of any that are `arriving`."""
        sample = sample or Sample()
        sample.offer_stored(store, shelf)
        live = lexicons.live(store, shelf)
        candidate, reason = self._candidate(shelf, sample, live)
        if candidate is None:
            lexicons.refuse(store, shelf, cause=cause, reason=reason, arriving=arriving)
            return Outcome(None, reason)
        published = lexicons.publish(
            store,
            shelf,
            lambda current: candidate if current == live else None,
            cause=cause,
            reason=reason,
            arriving=arriving,
        )
        overtaken = f"Another version of {shelf} was published meanwhile, and stays."
        return Outcome(published, reason if published else overtaken)

    def _candidate(self, shelf: Shelf, sample: Sample, live: Lexicon | None) -> Outcome:
        texts, held_out = sample.split() if live else (sample.texts(), [])
        try:
            candidate = self.build(shelf, texts, live)
        except TooFewReviews as error:
            return Outcome(None, str(error))
        if live is None:
            return Outcome(candidate, f"Learnt from {len(sample):,} reviews.")
        if not diff(live, candidate):
            return Outcome(None, f"Retraining found nothing to change in {live.label}.")

        from ...models.discovery.judge import judge

        verdict = judge(candidate, live, self._corpus(shelf, held_out), self.options)
        if verdict.publish:
            return Outcome(candidate, verdict.reason)
        return Outcome(None, f"Kept {live.label}, as the candidate did worse. {verdict.reason}")

    def _corpus(self, shelf: Shelf, texts: list[str]) -> Corpus:
        if (tagger := self.taggers.get(shelf.language)) is None:
            raise UserError(f"There is no tagger for {shelf.language!r}. Name one with --model.")
        return Corpus(texts, tagger.read(texts), shelf.language)
