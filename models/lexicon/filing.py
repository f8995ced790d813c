"""File each finding under an aspect, by its term and by what its whole clause says."""

import re
from collections.abc import Sequence
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from ..arrays import Floats
from ..tagger.reading import Finding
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
    """The facets' scores for a batch of clauses, by row. A facet is given by its number."""

    logits: Floats
    best: list[int]
    top: list[float]
    """The best facet's logit."""
    overruling: list[int]
    """The best of the facets that overrule terms, or -1 if none is likely."""
    sure: dict[int, list[int]]
    """For each row that has any, the specific facets that score above `_SURE`."""


class Filer(Matcher):
    """A matcher that also reads clauses with the lexicon's facets, and spots the shop's terms.

    >>> from ..tagger.tagger import Tagger
    >>> from .lexicon import Aspect, Facet
    >>> quality = Aspect(name="quality", facets=[Facet("quality", seed_aspect="quality")])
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
        self._owners = [aspect.id for aspect, _ in owned]
        self._is_specific = [facet.name != OVERALL for facet in facets]
        self._overrules = [facet.overrules for facet in facets]
        # Only a seed facet knows enough words to tell that a clause is not about its aspect.
        self._facets_of = {
            aspect.id: [at for at, (owner, _) in enumerate(owned) if owner is aspect]
            for aspect in lexicon.aspects
            if any(facet.seed_aspect for facet in aspect.facets)
        }
        self._spotter = TermSpotter(lexicon, self)

    def file(
        self, texts: Sequence[str], findings: Sequence[Sequence[Finding]]
    ) -> list[list[Filed]]:
        """Pair each text's findings with their aspects, and add any that the lexicon finds."""
        if self._scorer:
            filed = self._file_by_facets(self._scorer, texts, findings)
        else:
            pairs = zip(texts, findings, strict=True)
            filed = [[(found, self.place(found, text)) for found in own] for text, own in pairs]
        return list(map(self._spotter.spot, texts, filed)) if self._spotter else filed

    def _file_by_facets(
        self, scorer: FacetScorer, texts: Sequence[str], findings: Sequence[Sequence[Finding]]
    ) -> list[list[Filed]]:
        filed: list[list[Filed]] = [[] for _ in texts]
        clauses: list[str] = []
        # A clause that takes no side is not worth scoring, and has the row -1.
        members: list[tuple[list[Filed], str, list[Finding], int]] = []
        for text, own, placed in zip(texts, findings, filed, strict=True):
            for clause, group in groupby(own, _clause_of):
                within, row = list(group), -1
                if clause and (len(within) > 1 or within[0].polarity != "neutral"):
                    row = len(clauses)
                    clauses.append(text[clause[0] : clause[1]])
                members.append((placed, text, within, row))
        scores, place = self._score(scorer, clauses), self._place_in_clause
        for placed, text, within, row in members:
            sure, found = scores.sure.get(row, ()), within[0]
            if not found.clause:
                placed += [(each, self.place(each, text)) for each in within]
            elif len(within) > 1:
                places = [(each, place(each, text, scores, row)) for each in within]
                placed += self._completed(places, clauses[row], sure)
            else:
                at = place(found, text, scores, row)
                if not sure or (at and len(sure) == 1 and self._owners[sure[0]] == at.aspect_id):
                    placed.append((found, at))
                else:
                    placed += self._completed([(found, at)], clauses[row], sure)
        return filed

    def _score(self, scorer: FacetScorer, clauses: list[str]) -> _Scores:
        logits = scorer.logits(clauses)
        rows, best = np.arange(len(clauses)), logits.argmax(axis=1)
        overruling = np.where(self._overrules, logits, -np.inf).argmax(axis=1)
        is_likely = (logits[rows, overruling] > _LIKELY) & any(self._overrules)
        sure: dict[int, list[int]] = {}
        for row, facet in np.argwhere((logits > _SURE) & self._is_specific).tolist():
            sure.setdefault(row, []).append(facet)
        overruling[~is_likely] = -1
        return _Scores(
            logits, best.tolist(), logits[rows, best].tolist(), overruling.tolist(), sure
        )

    def _completed(self, placed: list[Filed], clause: str, sure: Sequence[int]) -> list[Filed]:
        """Drop a clause's implicit findings that add nothing, and add one for an aspect missed."""
        taken = {(f.polarity, place and place.aspect_id) for f, place in placed if not f.implicit}
        named = {aspect_id for side, aspect_id in taken if side != "neutral"}
        filed = []
        for found, place in placed:
            # In "a pity, as the sound is lovely", the word "sound" is spoken for.
            if found.implicit and place and place.aspect_id in named:
                is_same = (found.polarity, place.aspect_id) in taken
                place = place if is_same else self.place_opinion(found.opinion or "")
            key = found.polarity, place and place.aspect_id
            if not (found.implicit and key in taken):
                filed.append((found, place))
                taken.add(key)
        sided = {f.polarity: f for f, _ in placed if f.polarity != "neutral"} if sure else {}
        if len(sided) == 1:
            [(side, like)] = sided.items()
            for facet in sure:
                if (key := (side, self._owners[facet])) not in taken and like.clause:
                    taken.add(key)
                    start, end = like.clause
                    whole = replace(like, start=start, end=end, term=clause, opinion=None)
                    whole.implicit = True
                    filed.insert(0, (whole, self._places[facet]))
        return filed

    def _place_in_clause(
        self, found: Finding, text: str, scores: _Scores, row: int
    ) -> Placement | None:
        """Choose a finding's aspect, by its term, its opinion words or its clause's best facet."""
        place, names_product = (None, True) if found.implicit else self._match(found.term)
        if found.polarity == "neutral":
            return place
        if place and not names_product:
            rival = self._rival(found, text, place, scores, row)
            return place if rival is None else self._places[rival]
        best, top = scores.best[row], scores.top[row]
        implied = self.place_opinion(found.opinion) if found.opinion else None
        if implied and not self._is_unlikely(implied, scores, row):
            return implied
        if top > _UNLIKELY and (found.implicit or self._is_specific[best]):
            return self._places[best]
        return place

    def _rival(
        self, found: Finding, text: str, place: Placement, scores: _Scores, row: int
    ) -> int | None:
        """Return the facet, if any, that has a better claim to a term than its own aspect has."""
        rival = scores.overruling[row]
        if rival >= 0:
            if self._owners[rival] == place.aspect_id:
                return None
            # "Great sound for the price" praises the sound, but "clean sheets" the cleanliness.
            implied = self.place_opinion(found.opinion or "")
            if found.polarity == "negative" or (
                implied and implied.aspect_id == self._owners[rival]
            ):
                return rival
        best = scores.best[row]
        if scores.top[row] <= _LIKELY or self._owners[best] == place.aspect_id:
            return None
        says_where = _SETTING.search(text, max(0, found.start - 16), found.start)
        gives_way = says_where or self._is_unlikely(place, scores, row)
        return best if gives_way and self._is_specific[best] else None

    def _is_unlikely(self, place: Placement, scores: _Scores, row: int) -> bool:
        """Return whether all of an aspect's facets say that this clause is not about it."""
        facets = self._facets_of.get(place.aspect_id, ())
        return bool(facets) and all(scores.logits.item(row, at) <= _UNLIKELY for at in facets)
