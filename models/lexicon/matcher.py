"""Place the tagger's findings in a lexicon. This runs for every mention, so answers are cached."""

import re
from collections.abc import Iterator
from functools import lru_cache

from msgspec import Struct

from ..languages.east_asian import is_east_asian, known_words_in, pieces
from ..tagger.reading import Finding
from .forms import normal_form
from .lexicon import Lexicon, Listing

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
    """The aspect, and any sub-aspect, that a mention belongs to."""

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
        self._terms, self._opinions, self._cues = map(_Phrases, lexicon.listings().values())
        self._excluded = frozenset(map(normal_form, lexicon.excluded))
        self._names = {aspect.id: aspect.name for aspect in lexicon.aspects}
        self._match = lru_cache(_CACHE_SIZE)(self._match_term)
        self.place_term = lru_cache(_CACHE_SIZE)(self._place_term)
        self.place_opinion = lru_cache(_CACHE_SIZE)(self._place_opinion)

    def place(self, finding: Finding, text: str) -> Placement | None:
        """Return the aspect of a finding in `text`, or None if the lexicon has none for it."""
        if finding.implicit:
            return self.place_opinion(finding.opinion or finding.term)
        placement, whole_product = self._match(finding.term)
        if not whole_product:
            return placement
        if finding.opinion:
            return self.place_opinion(finding.opinion) or placement
        return self._place_by_cues(text[slice(*finding.sentence)]) or placement

    def listing_of(self, term: str) -> Listing | None:
        """Find the listing that places a term: its own, or that of a word in it."""
        form = normal_form(term)
        if form in self._excluded:
            return None
        return self._terms.find(form) or self._opinion_listing(term) or self._cues.find(form)

    def _opinion_listing(self, opinion: str) -> Listing | None:
        form = normal_form(_INTENSIFIER.sub("", opinion))
        return None if form in self._excluded else self._opinions.find(form)

    def _match_term(self, term: str) -> tuple[Placement | None, bool]:
        """Return a term's placement, and whether it names the product itself."""
        listing = self.listing_of(term)
        return self._placement(listing), bool(listing and listing.whole_product)

    def _place_term(self, term: str) -> Placement | None:
        return self._placement(self.listing_of(term))

    def _place_opinion(self, opinion: str) -> Placement | None:
        return self._placement(self._opinion_listing(opinion))

    def _place_by_cues(self, sentence: str) -> Placement | None:
        cues = self._cues.listings
        words = known_words_in(sentence[:_MOST_CHARACTERS], cues) if cues else []
        return self._placement(next(filter(None, map(cues.get, words)), None))

    def _placement(self, listing: Listing | None) -> Placement | None:
        if listing is None:
            return None
        return Placement(listing.aspect, self._names[listing.aspect], listing.sub_aspect)


class _Phrases:
    """Listings by phrase, in normal form."""

    def __init__(self, listings: dict[str, Listing]) -> None:
        self.listings = listings
        self._words = {word for form in listings for word in form.split()}

    def find(self, form: str) -> Listing | None:
        """Return the listing of a phrase, or else of the first of its `parts` that has one."""
        if self._words.isdisjoint(form.split()) and not is_east_asian(form):
            return None
        return next(filter(None, map(self.listings.get, parts(form))), None)


def parts(form: str) -> Iterator[str]:
    """Yield a phrase and then the runs of words in it, starting with those that end at its head.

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
