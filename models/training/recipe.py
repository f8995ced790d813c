"""The settings of a distillation, for each bundled language."""

from dataclasses import dataclass, replace

from ..languages import language_for


@dataclass(frozen=True, slots=True)
class Recipe:
    width: int = 80
    hidden: int = 64
    function_words: int = 160
    spelling_rows: int = 16_000
    pair_rows: int = 0
    least_count: int = 12
    """A rarer word has no vector of its own and is read by its spelling."""
    steps: int = 22_000
    batch_sentences: int = 768
    learning_rate: float = 0.006
    weight_decay: float = 0.06
    dropout: float = 0.15
    swap_rate: float = 0.03
    """The share of words swapped for rare ones, which teaches reading by context."""
    stance_weight: float = 1.6
    """How often to draw a sentence that has only stances, where plain praise with terms is 1."""
    gold_weight: float = 2.0
    """How much more often to draw the sentences that people labelled for the teacher."""
    seed: int = 0


_SYLLABIC = Recipe(
    width=48,
    hidden=64,
    function_words=0,
    spelling_rows=1000,
    pair_rows=30_000,
    least_count=3,
    steps=4500,
    batch_sentences=1024,
    learning_rate=0.01,
    weight_decay=0.1,
    dropout=0.25,
    swap_rate=0.08,
)


def recipe_for(language: str) -> Recipe:
    if language == "ko":
        return replace(_SYLLABIC, pair_rows=16_000, steps=2000, batch_sentences=768, dropout=0.35)
    return _SYLLABIC if language_for(language).splitting.syllabic else Recipe()
