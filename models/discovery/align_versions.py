"""Align a newly learnt lexicon with the previous one, so that ids, names and edits carry over."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from itertools import count
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from ..lexicon.curation import all_edits, all_terms, pinned_terms
from ..lexicon.edits import Merge
from ..lexicon.forms import normal_form
from ..lexicon.lexicon import BY_HAND, KINDS, Aspect, Change, Facet, Lexicon, SubAspect
from ..lexicon.matcher import Matcher
from .growth import Growth

_MOST_TERMS = 8000
_INHERITING_SHARE = 0.25
"""An aspect inherits an id if this much of it comes from the aspect that had the id."""
_SURVIVING_SHARE = 0.001
"""An old aspect whose id no new one inherits stays while it has this share of all mentions."""


class _Place(NamedTuple):
    aspect_id: str
    sub_aspect: str | None = None


def align_versions(previous: Lexicon, fresh: Lexicon, growth: Growth, max_aspects: int) -> Lexicon:
    """Return `fresh` as the next version of `previous`, with that one's ids, names and edits."""
    return _Alignment(previous, fresh, growth).lexicon(max_aspects)


class _Alignment:
    """Decides which aspects and terms of two lexicons go into the next version, and where.

    Terms that the shop placed never move. Under the default method, no other term moves either
    unless there is new evidence for it. Under the papers' methods, aspects only inherit their ids.
    """

    def __init__(self, previous: Lexicon, fresh: Lexicon, growth: Growth) -> None:
        self.previous, self.fresh, self.growth = previous, fresh, growth
        self.counts = Counter(growth.counts)
        self.is_stable = previous.method == fresh.method == "default" and growth.comparable
        """Whether terms stay where they were, unless their own mentions have grown."""
        self.old = {aspect.id: aspect for aspect in previous.aspects}
        self.old_places = dict(_places(previous))
        self.fresh_places = dict(_places(fresh))
        self.old_matcher = Matcher(previous)
        self.edits = all_edits(previous)
        self.pinned = {k: v for k, v in pinned_terms(self.edits).items() if k in self.old}
        self.merge_targets = {edit.into for edit in self.edits if isinstance(edit, Merge)}
        self.fixed = dict(self._fixed_terms())
        self.result = replace(
            fresh,
            version=previous.version + 1,
            next_id=previous.next_id,
            edits=self.edits,
            excluded=previous.excluded,
            former_listings=previous.former_listings,
            aspects=[],
        )

    def lexicon(self, max_aspects: int) -> Lexicon:
        inherited = self._inherited_ids()
        ids = {
            a.id: inherited.get(a.id) or self._main_holder(a) or self.result.new_id()
            for a in self.fresh.aspects
        }
        learnt = {
            t: _Place(ids[place.aspect_id], place.sub_aspect)
            for t, place in self.fresh_places.items()
        }
        kept = self._survivors(learnt | self.fixed, ids, set(inherited.values()), max_aspects)
        places = {
            term: place
            for choice in (learnt, self.fixed)
            for term, place in choice.items()
            if place.aspect_id in kept and term not in self.previous.excluded
        }
        self.result.aspects = self._aspects(kept, places, ids)
        self.result.changes = list(self._changes())
        if self.is_stable:
            moved = [
                term for term, place in places.items() if place.aspect_id != self._old_id(term)
            ]
            self.result.baseline = self.growth.updated_baseline(moved)
        return self.result

    def _old_id(self, term: str) -> str | None:
        placement = self.old_matcher.place_term(term)
        return placement.aspect_id if placement else None

    def _fixed_terms(self) -> Iterator[tuple[str, _Place]]:
        """Yield the terms that stay where they are, whatever has just been learnt."""
        for term in self.old_places | self.fresh_places:
            was = self.old_matcher.place_term(term)
            if not was:
                continue
            unchanged = not self.growth.grew(term, 2)
            merged = was.aspect_id in self.merge_targets and term in self.old_places
            if (self.is_stable and unchanged) or (
                merged and (unchanged or term in self.previous.baseline.terms)
            ):
                yield term, _Place(was.aspect_id, was.sub_aspect)
        for aspect_id, terms in self.pinned.items():
            words = {*self.old[aspect_id].opinions, *self.old[aspect_id].cues}
            for term in terms:
                if term in words and term not in self.old_places and term not in self.fresh_places:
                    continue  # It stays an opinion word or a cue, which `_owners` holds in place.
                was = self.old_matcher.place_term(term)
                sub_aspect = was.sub_aspect if was and was.aspect_id == aspect_id else None
                yield term, _Place(aspect_id, sub_aspect)

    def _inherited_ids(self) -> dict[str, str]:
        """Pair fresh aspects with old ones so that the most mentions keep their id."""
        from scipy.optimize import linear_sum_assignment  # Slow to import.

        column = {aspect_id: number for number, aspect_id in enumerate(self.old)}
        shared = np.zeros((len(self.fresh.aspects), len(column)))
        for row, aspect in zip(shared, self.fresh.aspects, strict=True):
            for term in aspect.terms:
                # A term's growth is no claim on its old aspect: it may be a new theme.
                if old_id := self._old_id(term):
                    row[column[old_id]] += min(self.counts[term], self.growth.expected(term) + 1)
            row[row < _INHERITING_SHARE * self._mentions(aspect.terms)] = 0
            for old in self.old.values():
                same_name = normal_form(old.name_as_term) == normal_form(aspect.name)
                if same_name or (old.whole_product and aspect.whole_product):
                    row[column[old.id]] += self.growth.total + 1
        pairs = zip(*linear_sum_assignment(shared, maximize=True), strict=True)
        return {
            self.fresh.aspects[i].id: self.previous.aspects[j].id for i, j in pairs if shared[i, j]
        }

    def _main_holder(self, aspect: Aspect) -> str | None:
        """If most of a new aspect's terms must stay in old ones, return the id of the main one."""
        holders: Counter[str] = Counter()
        for term in aspect.terms:
            if term in self.fixed:
                holders[self.fixed[term].aspect_id] += self.counts[term]
        if 2 * holders.total() > self._mentions(aspect.terms):
            return holders.most_common(1)[0][0]
        return None

    def _mentions(self, terms: list[str]) -> int:
        return sum(self.counts[term] for term in terms)

    def _survivors(
        self, places: dict[str, _Place], ids: dict[str, str], inherited: set[str], max_aspects: int
    ) -> list[str]:
        """Choose the ids to keep. The shop's stay, and a new one displaces the smallest other."""
        sizes: Counter[str] = Counter()
        for term, place in places.items():
            sizes[place.aspect_id] += self.counts[term]
        for aspect in self.fresh.aspects:
            sizes[ids[aspect.id]] += max(0, aspect.mentions - self._mentions(aspect.terms))
        new = [aspect_id for aspect_id in ids.values() if aspect_id not in self.old]
        floor = _SURVIVING_SHARE * self.growth.total
        old = [each for each, size in sizes.most_common() if each in inherited or size >= floor]
        half = max_aspects // 2
        ranked = dict.fromkeys([*self.pinned, *old[:half], *new, *old])
        return list(ranked)[: max(max_aspects, len(self.pinned))]

    def _aspects(
        self, kept: list[str], places: dict[str, _Place], ids: dict[str, str]
    ) -> list[Aspect]:
        learnt = {ids[aspect.id]: aspect for aspect in reversed(self.fresh.aspects)}
        aspects = {}
        for each in kept:
            source = self.old.get(each) or learnt[each]
            aspects[each] = Aspect(
                id=each,
                name=source.name,
                matched_name=source.matched_name,
                definitions=source.definitions,
                whole_product=source.whole_product,
            )
            aspects[each].orientations = learnt.get(each, source).orientations
            aspects[each].facets = self._facets(each, ids)

        pinned = {term for terms in self.pinned.values() for term in terms}
        subs: defaultdict[_Place, list[str]] = defaultdict(list)
        for rank, term in enumerate(sorted(places, key=lambda term: -self.counts[term])):
            if rank < _MOST_TERMS or term in pinned:
                aspects[places[term].aspect_id].terms.append(term)
                subs[places[term]].append(term)
        for (aspect_id, name), terms in subs.items():
            if name:
                aspects[aspect_id].sub_aspects.append(SubAspect(name, terms))
        for opinion, owner in self._owners(lambda aspect: aspect.opinions, ids, kept).items():
            aspects[owner].opinions.append(opinion)
        for cue, owner in self._owners(lambda aspect: aspect.cues, ids, kept).items():
            aspects[owner].cues.append(cue)
        for each, aspect in aspects.items():
            if each in self.old and self.old[each].whole_product_overrides:
                self._mark_product_names(aspect)
        self._name_newcomers(list(aspects.values()))
        return list(aspects.values())

    def _facets(self, aspect_id: str, ids: dict[str, str]) -> list[Facet]:
        """Choose an aspect's facets. It keeps its old ones for as long as its terms stay put."""
        old = self.old[aspect_id].facets if aspect_id in self.old else []
        fresh = [f for a in self.fresh.aspects if ids[a.id] == aspect_id for f in a.facets]
        if old and (self.is_stable or aspect_id in self.merge_targets or not fresh):
            return old
        return fresh

    def _mark_product_names(self, merged: Aspect) -> None:
        """Mark which phrases name the product, in an aspect that "overall" was merged with."""
        fresh_matcher = Matcher(self.fresh)
        for phrase in (phrase for kind in KINDS for phrase in merged.phrases(kind)):
            was = self.old_matcher.listing_of(phrase)
            listing = was if was and was.aspect == merged.id else fresh_matcher.listing_of(phrase)
            if listing:
                merged.set_whole_product(normal_form(phrase), listing.whole_product)

    def _owners(
        self, words: Callable[[Aspect], list[str]], ids: dict[str, str], kept: list[str]
    ) -> dict[str, str]:
        """Give each opinion word, or each cue, the id of the aspect that lists it next."""
        owners = {word: ids[aspect.id] for aspect in self.fresh.aspects for word in words(aspect)}
        by_hand = self.previous.method == BY_HAND
        for aspect in self.previous.aspects:
            if aspect.id in kept and (self.is_stable or by_hand or aspect.id in self.pinned):
                owners |= dict.fromkeys(words(aspect), aspect.id)
        for aspect_id, terms in self.pinned.items():
            owners |= {term: aspect_id for term in terms if term in owners}
        excluded = self.previous.excluded
        return {
            word: owner for word, owner in owners.items() if owner in kept and word not in excluded
        }

    def _name_newcomers(self, aspects: list[Aspect]) -> None:
        taken = {aspect.name.casefold() for aspect in aspects if aspect.id in self.old}
        for aspect in aspects:
            if aspect.id not in self.old:
                free = [
                    name for name in (aspect.name, *aspect.terms) if name.casefold() not in taken
                ]
                numbered = (f"{aspect.name} {number}" for number in count(2))
                aspect.name = next(iter(free), "") or next(n for n in numbered if n not in taken)
                taken.add(aspect.name.casefold())

    def _changes(self) -> Iterator[Change]:
        """List the aspects that are new, retired, split from an old one, or merged into another."""
        matcher = Matcher(self.result)
        now = {aspect.id for aspect in self.result.aspects}
        for aspect in self.result.aspects:
            if aspect.id not in self.old:
                parent = self._majority(aspect, self.old_matcher)
                if parent in now:
                    yield Change("split", [parent], [parent, aspect.id])
                else:
                    yield Change("new", after=[aspect.id])
        for aspect in self.previous.aspects:
            if aspect.id not in now:
                if successor := self._majority(aspect, matcher):
                    yield Change(
                        "merge", [successor] * (successor in self.old) + [aspect.id], [successor]
                    )
                else:
                    yield Change("retired", before=[aspect.id])

    def _majority(self, aspect: Aspect, matcher: Matcher) -> str:
        """Return the id under which a matcher files most of an aspect's mentions, or ""."""
        votes: Counter[str] = Counter()
        for term in all_terms(aspect):
            placement = matcher.place_term(term)
            votes[placement.aspect_id if placement else ""] += self.counts[term]
        return next((each for each, size in votes.items() if 2 * size > votes.total()), "")


def _places(lexicon: Lexicon) -> Iterator[tuple[str, _Place]]:
    matcher = Matcher(lexicon)
    for aspect in lexicon.aspects:
        for term in all_terms(aspect):
            if placement := matcher.place_term(term):
                yield term, _Place(placement.aspect_id, placement.sub_aspect)
