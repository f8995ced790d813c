"""Place the tagger's findings in a lexicon. This runs for every mention, so answers are cached."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

from msgspec import Struct

from ..tagger.reading import Finding
from .east_asian import is_east_asian, pieces, split_words
from .forms import normal_form, normal_words
from .lexicon import Lexicon

__all__ = ["Matcher", "Placement", "normal_form"]

_CACHE_SIZE = 1 << 15
_LONGEST_PHRASE = 4
_MOST_WORDS = 24
_MOST_CHARACTERS = 300
_PREPOSITIONS = frozenset(["of", "for", "with", "in", "on", "at", "from", "to", "by"])
_INTENSIFIER = re.compile(
    r"\b(?:pretty|big|huge) (?!(?:and|but|enough|for|in|on|to)\b)(?=\w)", re.I
)
"""As in "pretty good" and "big fan", which say nothing of looks or size."""


class Placement(Struct, frozen=True, gc=False):
    """Where a mention belongs."""

    aspect_id: str
    aspect: str
    sub_aspect: str | None


class Matcher:
    """Looks up terms and opinion words in one lexicon.

    >>> from .lexicon import Aspect
    >>> matcher = Matcher(Lexicon(category="bags", aspects=[Aspect(name="straps")]))
    >>> matcher.place_term("padded shoulder Strap")
    Placement(aspect_id='a1', aspect='straps', sub_aspect=None)
    """

    def __init__(self, lexicon: Lexicon) -> None:
        self._terms: dict[str, Placement] = {}
        self._opinions: dict[str, Placement] = {}
        self._cues: dict[str, Placement] = {}
        self._excluded = frozenset(map(normal_form, lexicon.excluded))
        for aspect in lexicon.aspects:
            whole = Placement(aspect.id, aspect.name, None)
            for sub in aspect.sub_aspects:
                _enter(self._terms, sub.terms, Placement(aspect.id, aspect.name, sub.name))
            _enter(self._terms, aspect.terms, whole)
            _enter(self._opinions, aspect.opinions, whole)
            _enter(self._cues, aspect.cues, whole)
        for aspect in lexicon.aspects:
            _enter(self._terms, [aspect.name], Placement(aspect.id, aspect.name, None))
        self._whole_product = {aspect.id for aspect in lexicon.aspects if aspect.whole_product}
        self.place_term = lru_cache(_CACHE_SIZE)(self._place_term)
        self.place_opinion = lru_cache(_CACHE_SIZE)(self._place_opinion)

    def place(self, finding: Finding, text: str) -> Placement | None:
        """The aspect of a finding in `text`, or None if the lexicon has none for it."""
        if finding.implicit:
            return self.place_opinion(finding.term)
        placement = self.place_term(finding.term)
        if placement is None or placement.aspect_id not in self._whole_product:
            return placement
        if finding.opinion:
            return self.place_opinion(finding.opinion) or placement
        return self._place_by_cues(text[slice(*finding.sentence)]) or placement

    def _place_by_cues(self, sentence: str) -> Placement | None:
        words: Iterable[str] = normal_words(sentence[:_MOST_CHARACTERS]) if self._cues else ()
        if is_east_asian(sentence):
            words = (word for run in words for word in split_words(run, self._cues))
        return next((self._cues[word] for word in words if word in self._cues), None)

    def _place_term(self, term: str) -> Placement | None:
        form = normal_form(term)
        if form in self._excluded:
            return None
        return _look_up(self._terms, form) or self.place_opinion(term) or _look_up(self._cues, form)

    def _place_opinion(self, opinion: str) -> Placement | None:
        form = normal_form(_INTENSIFIER.sub("", opinion))
        return None if form in self._excluded else _look_up(self._opinions, form)


def _enter(table: dict[str, Placement], terms: list[str], placement: Placement) -> None:
    for form in filter(None, map(normal_form, terms)):
        table.setdefault(form, placement)


def _look_up(table: dict[str, Placement], form: str) -> Placement | None:
    return next((table[part] for part in parts(form) if part in table), None)


def parts(form: str) -> Iterator[str]:
    """A phrase, then the runs of words within it, starting from those that end at its head.

    >>> list(parts("shoulder strap of bag"))[:4]
    ['shoulder strap of bag', 'shoulder strap', 'strap', 'shoulder strap of bag']
    """
    yield form
    words = form.split()[:_MOST_WORDS]
    head_end = next((i for i, word in enumerate(words) if i and word in _PREPOSITIONS), len(words))
    for end in (head_end, *range(len(words), 0, -1)):
        for start in range(max(0, end - _LONGEST_PHRASE), end):
            yield " ".join(words[start:end])
    if is_east_asian(form):
        yield from pieces(form[-_MOST_WORDS:])
