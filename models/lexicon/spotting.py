"""Count the terms that a shop has listed wherever they occur, marked by the tagger or not."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from ..languages.east_asian import is_east_asian
from ..tagger.reading import Finding, Span
from .curation import shop_terms
from .forms import normal_words
from .lexicon import Lexicon
from .matcher import Matcher, Placement

Filed = tuple[Finding, Placement | None]
"""A finding, with its aspect if it has one."""
_WORD = re.compile(r"[^\W_]+(?:['’][^\W_]+)*")
_SENTENCE = re.compile(r"[^.!?。！？\s][^.!?。！？\n]*[.!?。！？]*")


class TermSpotter:
    """Finds the shop's own terms in a text. It is false if the shop has listed none."""

    def __init__(self, lexicon: Lexicon, matcher: Matcher) -> None:
        self.terms = shop_terms(lexicon)
        self._place = matcher.place_term
        joined = sorted(filter(is_east_asian, self.terms), key=lambda term: (-len(term), term))
        self._joined = re.compile("|".join(map(re.escape, joined)), re.I) if joined else None
        self._firsts = {term.split()[0] for term in self.terms}
        self._longest = max((len(term.split()) for term in self.terms), default=0)

    def __bool__(self) -> bool:
        return bool(self.terms)

    def spot(self, text: str, filed: list[Filed]) -> list[Filed]:
        """Return the findings, with each of the shop's terms in `text` counted under its aspect."""
        for span in self._occurrences(text):
            filed = _with_term(filed, text, span, self._place(text[slice(*span)]))
        return filed

    def _occurrences(self, text: str) -> Iterator[Span]:
        if self._joined:
            yield from (found.span() for found in self._joined.finditer(text))
        if self._firsts.isdisjoint(normal_words(text)):
            return
        words = [word for word in _WORD.finditer(text) if not is_east_asian(word[0])]
        forms, at = ["".join(normal_words(word[0])) for word in words], 0
        while at < len(words):
            ends = range(min(at + self._longest, len(words)), at, -1)
            end = next((end for end in ends if " ".join(forms[at:end]) in self.terms), None)
            if end:
                yield words[at].start(), words[end - 1].end()
            at = end or at + 1


def _with_term(filed: list[Filed], text: str, span: Span, place: Placement | None) -> list[Filed]:
    """Give `place` to the finding that overlaps a span, or add a finding there if none does."""
    start, end = span
    for at, (found, _) in enumerate(filed):
        if not found.implicit and found.start < end and start < found.end:
            return [*filed[:at], (found, place), *filed[at + 1 :]]
    beside = [f for f, _ in filed if f.clause and f.clause[0] <= start and end <= f.clause[1]]
    if not beside:
        around = (each.span() for each in _SENTENCE.finditer(text, max(0, start - 300), end + 300))
        sentence = next(((a, max(b, end)) for a, b in around if a <= start < b), span)
        beside = [Finding(*span, "", None, False, "neutral", 0.0, 0.5, 0.0, sentence, sentence)]
    # It takes the side of the nearest finding that has one, and stands in for an implicit one.
    near = min(beside, key=lambda each: (each.polarity == "neutral", abs(each.start - start)))
    added = replace(near, start=start, end=end, term=text[start:end], implicit=False)
    covers = near.implicit and near.start < end and start < near.end
    kept = [each for each in filed if not (covers and each[0] is near)]
    return sorted([*kept, (added, place)], key=lambda each: each[0].start)
