"""File each finding under an aspect, by its term and by what its whole clause says."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from ..arrays import Floats
from ..tagger.reading import Finding, Span
from .curation import removed_terms
from .facets import FacetScorer
from .lexicon import OVERALL, Lexicon
from .matcher import Matcher, Placement
from .spotting import Filed, TermSpotter

# These are logits of facets, chosen on model-labelled complaints from seven streams.
_UNLIKELY = -2.0
"""No finding is filed under a facet that scores less, unless its term says so."""
_LIKELY = 0.0
"""A facet that scores more may take a term from the term's own aspect."""
_SURE = 1.5
"""A clause counts for any facet that scores more, even if none of its findings is filed there."""
_SETTING = re.compile(r"\b(?:in|at|from|to|of|on|inside|near|under) (?:\w+ )?\Z", re.IGNORECASE)
"""What stands before a term that only says where, such as "rooms" in "no wifi in the rooms"."""
_clause_of = attrgetter("clause")


class _Scores(NamedTuple):
    """What the facets make of one clause. A facet is given by its number."""

    logits: Floats
    best: int
    logit: float
    """The best facet's."""
    overruling: int
    """The best of the facets that overrule terms, or -1 if none is likely."""
    sure: list[int]


class Filer(Matcher):
    """A matcher that also reads clauses with the lexicon's facets, and spots the shop's terms.

    >>> from ..tagger.tagger import Tagger
    >>> from .lexicon import Aspect, Facet
    >>> quality = Aspect(name="quality", facets=[Facet("quality", familiar="quality")])
    >>> filer, text = Filer(Lexicon(category="toys", aspects=[quality])), "It died in a month."
    >>> [[(found, place)]] = filer.file([text], [Tagger.load().read([text])[0].findings])
    >>> found.polarity, place.aspect
    ('negative', 'quality')
    """

    def __init__(self, lexicon: Lexicon) -> None:
        super().__init__(lexicon)
        # In order of name, so that a tie falls the same way however the aspects are ordered.
        owned = [(aspect, facet) for aspect in lexicon.aspects for facet in aspect.facets]
        owned.sort(key=lambda pair: pair[1].name)
        facets = [facet for _, facet in owned]
        self._scorer = FacetScorer(facets, removed_terms(lexicon)) if facets else None
        self._places = [Placement(a.id, a.name, facet.sub_aspect) for a, facet in owned]
        self._is_specific = [facet.name != OVERALL for facet in facets]
        self._overrules = [facet.overrules for facet in facets]
        # Only a familiar facet knows enough words to tell that a clause is not about its aspect.
        self._facets_of = {
            aspect.id: [at for at, (owner, _) in enumerate(owned) if owner is aspect]
            for aspect in lexicon.aspects
            if any(facet.familiar for facet in aspect.facets)
        }
        self._spotter = TermSpotter(lexicon, self)

    def file(
        self, texts: Sequence[str], findings: Sequence[Sequence[Finding]]
    ) -> list[list[Filed]]:
        """Each text's findings with their places, and the findings that the lexicon adds."""
        grouped = [[(c, list(own)) for c, own in groupby(each, _clause_of)] for each in findings]
        pairs = list(zip(texts, grouped, strict=True))
        scores = self._score([text[c[0] : c[1]] for text, own in pairs for c, _ in own if c])
        result = []
        for text, clauses in pairs:
            filed: list[Filed] = []
            for clause, own in clauses:
                if clause and self._scorer:
                    filed += self._file_clause(text, clause, own, next(scores))
                else:
                    filed += [(found, self.place(found, text)) for found in own]
            result.append(self._spotter.spot(text, filed) if self._spotter else filed)
        return result

    def _score(self, clauses: list[str]) -> Iterator[_Scores]:
        if not self._scorer:
            return iter(())
        logits = self._scorer.logits(clauses)
        overruling = np.where(self._overrules, logits, -np.inf)
        sure: list[list[int]] = [[] for _ in clauses]
        for row, facet in np.argwhere((logits > _SURE) & self._is_specific).tolist():
            sure[row].append(facet)
        return map(
            _Scores,
            logits,
            logits.argmax(axis=1).tolist(),
            logits.max(axis=1).tolist(),
            np.where(overruling.max(axis=1) > _LIKELY, overruling.argmax(axis=1), -1).tolist(),
            sure,
        )

    def _file_clause(
        self, text: str, clause: Span, findings: list[Finding], scores: _Scores
    ) -> list[Filed]:
        """An implicit finding is left out if it adds nothing, and added for an aspect missed."""
        placed = [(found, self._place_in_clause(found, text, scores)) for found in findings]
        if len(placed) == 1 and not scores.sure:
            return placed
        taken = {(f.polarity, place and place.aspect_id) for f, place in placed if not f.implicit}
        filed = []
        for found, place in placed:
            key = found.polarity, place and place.aspect_id
            if not (found.implicit and key in taken):
                filed.append((found, place))
                taken.add(key)
        sided = {found.polarity: found for found in findings if found.polarity != "neutral"}
        if len(sided) == 1:
            [(side, like)] = sided.items()
            for facet in scores.sure:
                if (key := (side, self._places[facet].aspect_id)) not in taken:
                    taken.add(key)
                    start, end = clause
                    whole = replace(
                        like,
                        start=start,
                        end=end,
                        term=text[start:end],
                        opinion=None,
                        implicit=True,
                    )
                    filed.insert(0, (whole, self._places[facet]))
        return filed

    def _place_in_clause(self, found: Finding, text: str, scores: _Scores) -> Placement | None:
        place, names_product = (None, True) if found.implicit else self._match(found.term)
        if found.polarity == "neutral":
            return place
        if place and not names_product:
            rival = self._rival(found, text, place, scores)
            return rival if rival and rival.aspect_id != place.aspect_id else place
        implied = self.place_opinion(found.opinion) if found.opinion else None
        if implied and not self._is_unlikely(implied, scores):
            return implied
        if scores.logit > _UNLIKELY and (found.implicit or self._is_specific[scores.best]):
            return self._places[scores.best]
        return place

    def _rival(
        self, found: Finding, text: str, place: Placement, scores: _Scores
    ) -> Placement | None:
        """Where the clause would have a term go, if it has a better claim than the term itself."""
        if scores.overruling >= 0:
            return self._places[scores.overruling]
        best = self._places[scores.best]
        if scores.logit <= _LIKELY or best.aspect_id == place.aspect_id:
            return None
        says_where = _SETTING.search(text, max(0, found.start - 16), found.start)
        gives_way = says_where or self._is_unlikely(place, scores)
        return best if gives_way and self._is_specific[scores.best] else None

    def _is_unlikely(self, place: Placement, scores: _Scores) -> bool:
        facets = self._facets_of.get(place.aspect_id, ())
        return bool(facets) and max(map(scores.logits.item, facets)) <= _UNLIKELY
