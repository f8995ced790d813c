"""What the rest of the code may ask about a language."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from ..lexicon.forms import normal_form
from ..text.splitting import SplittingRules
from .wording import ComplaintWording, SummaryWording


@dataclass(frozen=True, eq=False)
class Language:
    """One language's rules and word lists. Only `splitting` is needed to tag its reviews."""

    splitting: SplittingRules
    folder: Path | None = None
    """Holds its optional files: `seed_aspects.toml`, and `phrasebook.txt` to train a tagger on."""

    # Words. Every list is in lower case and without accents.
    joins_words: bool = False
    """Its words run together or carry particles, so they are found by looking for known ones."""
    stop_words: frozenset[str] = frozenset()
    """Words that say nothing of what a sentence is about."""
    demonstratives: tuple[str, ...] = ()
    """Words such as "this", which stand before the product's own name."""
    phrase_endings: tuple[str, ...] = ()
    """Stop words that may end the name of an aspect, as "in" ends "check in"."""

    # Learning sentiment from corrections.
    singular: Callable[[str], str] = str
    """Takes the plural ending off a word."""
    negation: re.Pattern[str] | None = None
    """Matches the whole of a word that reverses the next one."""
    intensifiers: frozenset[str] = frozenset()
    positive_words: frozenset[str] = frozenset()
    """A few words of clear praise, from which the emotion dictionary is grown."""
    negative_words: frozenset[str] = frozenset()

    # Problems, search and summaries.
    complaints: ComplaintWording = field(default_factory=ComplaintWording)
    summary: SummaryWording | None = None
    """Without this, its products are summarised in English."""

    # Pretrained models.
    multilingual_encoder: bool = True
    """It needs the multilingual sentence encoder, since the default one cannot read it."""
    has_seed_facets: bool = False
    """The bundled facets of the seed aspects can read it."""
    spacy_pipeline: str | None = None
    """The name of the spaCy pipeline that parses it for the papers' methods."""

    def file(self, name: str) -> Path | None:
        """Return the path of one of the language's optional files, or None if it lacks that one."""
        return self.folder / name if self.folder and (self.folder / name).exists() else None

    def is_content_word(self, word: str) -> bool:
        """Say whether a word, as written or in normal form, can name or describe something."""
        is_letter = len(word) == 1 and word.isascii()
        return word[0].isalnum() and not (is_letter or word.isdigit() or word in self.stop_forms)

    def is_whole_phrase(self, term: str) -> bool:
        """Say whether a term can stand as a name, as the fragments "cup of" and "e oil" cannot.

        >>> from . import language_for
        >>> list(map(language_for("en").is_whole_phrase, ["check in", "cup of", "e oil"]))
        [True, False, False]
        """
        first, last = term.split()[0], term.split()[-1]
        ends_well = self.is_content_word(last) or last in self.phrase_endings
        return self.is_content_word(first) and ends_well

    @cached_property
    def stop_forms(self) -> frozenset[str]:
        """The stop words, both as they are listed and in normal form."""
        return self.stop_words.union(map(normal_form, self.stop_words))


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())
