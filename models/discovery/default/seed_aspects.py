"""Seed aspects are known before any review is read: from a bundled list, or from the shop."""

import tomllib
from collections import Counter
from collections.abc import Mapping
from functools import cache
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from ...languages import language_for
from ...lexicon.curation import all_edits, pinned_terms
from ...lexicon.edits import OwnAspects
from ...lexicon.forms import normal_form
from ...lexicon.lexicon import Lexicon
from ...lexicon.matcher import parts

_WHOLE_TO_PART = 3
"""An aspect becomes part of another only if that one has this many times its support."""
_DOMINANT = 0.8
"""An aspect dominates a corpus if it has this share of the support of the best supported one."""
_TERMLESS_WEIGHT = 0.5
"""A clause that is about an aspect but has no term of it counts for this much beside a term."""
_MOST_MULTIPLE = 4
"""Related terms and opinions may be ambiguous, so they can only multiply the terms' support."""
_RELATIONS = ("part_of", "often_implicit", "broad", "overrules", "needs_to_dominate")


class SeedAspect(Struct, frozen=True):
    """A likely aspect. The head of English's `seed_aspects.toml` explains the fields."""

    key: str
    names: list[str]
    terms: list[str]
    related: list[str] = []
    opinions: list[str] = []
    part_of: list[str] = []
    often_implicit: bool = False
    broad: bool = False
    overrules: bool = False
    needs_to_dominate: bool = False
    user_defined: bool = False
    """The shop asked for this aspect, so it is kept however seldom it is mentioned."""

    @property
    def all_terms(self) -> list[str]:
        return self.terms + self.related

    def is_meant_by(self, term: str) -> bool:
        return term in self.terms or term in map(normal_form, self.names)

    def best_name(self, term_counts: Mapping[str, int]) -> str:
        """Return the first of its names that reviewers use at least half as often as any other."""
        counts = [term_counts.get(normal_form(name), 0) for name in self.names]
        return next(n for n, c in zip(self.names, counts, strict=True) if 2 * c >= max(counts))


class SeedList(Struct, frozen=True):
    """The contents of one language's `seed_aspects.toml`, with every phrase in normal form."""

    aspects: list[SeedAspect] = []
    whole_product: list[str] = []
    """Words for the product as a whole, such as "item"."""
    properties: list[str] = []
    """Words such as "size", which in "screen size" leave the subject to the word before them."""
    generic_opinions: frozenset[str] = frozenset()

    @property
    def all_terms(self) -> list[str]:
        return [term for aspect in self.aspects for term in aspect.all_terms]

    def is_generic(self, opinion: str) -> bool:
        """Say whether a word praises or blames without saying what, as "great" does."""
        return any(part in self.generic_opinions for part in parts(opinion))


@cache
def seed_list_for(language: str) -> SeedList:
    """Read a language's seed aspects. The list is empty for a language that has no such file."""
    if not (listed := _read(language)):
        return SeedList()
    english = _read("en")["aspects"]

    def phrases(text: str) -> list[str]:
        return list(filter(None, map(normal_form, text.split(","))))

    aspects = [
        SeedAspect(
            key,
            names=entry.get("names", key).split(", "),
            terms=phrases(entry["terms"]),
            related=phrases(entry.get("related", "")),
            opinions=phrases(entry.get("opinions", "")),
            # How aspects relate is the same in every language, so only English's file says it.
            **{name: value for name, value in english.get(key, {}).items() if name in _RELATIONS},
        )
        for key, entry in listed["aspects"].items()
    ]
    return SeedList(
        aspects,
        phrases(listed["whole_product"]),
        phrases(listed["properties"]),
        frozenset(phrases(listed["generic_opinions"])),
    )


def with_user_aspects(seeds: list[SeedAspect], previous: Lexicon | None) -> list[SeedAspect]:
    """Add the aspects that the shop has listed to the bundled seed aspects.

    Where one of the shop's means the same as a bundled one, the bundled one becomes a part of it.
    """
    if previous is None:
        return seeds
    edits = all_edits(previous)
    listed = {each for edit in edits if isinstance(edit, OwnAspects) for each in edit.aspects}
    pinned = pinned_terms(edits)
    unclaimed = list(seeds)
    added = []
    for aspect in previous.aspects:
        if aspect.id in listed and not aspect.whole_product:
            terms = list(filter(None, [normal_form(aspect.name_as_term), *pinned[aspect.id]]))
            seed = SeedAspect(aspect.id, [aspect.name], terms, user_defined=True)
            meant = [*terms, *parts(terms[0])] if terms else []  # "Build quality" means quality.
            synonyms = (each for t in meant for each in unclaimed if each.is_meant_by(t))
            if same := next(synonyms, None):
                unclaimed.remove(same)
                added.append(replace(same, key=aspect.id, part_of=[same.key]))
                seed = replace(
                    seed,
                    key=same.key,
                    overrules=same.overrules,
                    needs_to_dominate=same.needs_to_dominate,
                )
            added.append(seed)
    return added + unclaimed


def select_seed_aspects(
    seeds: list[SeedAspect],
    term_weights: Mapping[str, float],
    implied: Counter[str],
    termless: Counter[str],
    least_support: float,
) -> list[list[SeedAspect]]:
    """Select the seed aspects that this corpus speaks of often enough, and all of the shop's.

    Each list in the result holds one selected aspect and then those that are parts of it.
    `implied` counts opinion words that describe no term. `termless` gives, by seed aspect, the
    weight of the clauses that are about it and name no term.
    """
    support = {
        seed.key: _support(seed, term_weights, implied) + _TERMLESS_WEIGHT * termless[seed.key]
        for seed in seeds
    }
    dominant = _DOMINANT * max(support.values(), default=0)
    too_minor = {s.key for s in seeds if s.needs_to_dominate and support[s.key] < dominant}
    families: dict[str, list[SeedAspect]] = {}
    for seed in sorted(seeds, key=lambda seed: (not seed.user_defined, -support[seed.key])):
        is_frequent = support[seed.key] >= least_support
        keys = [key for key in seed.part_of if not (is_frequent and key in too_minor)]
        needed = _WHOLE_TO_PART * support[seed.key] * is_frequent
        wholes = (families[key] for key in keys if key in families)
        wholes = (each for each in wholes if each[0].user_defined or support[each[0].key] >= needed)
        if not seed.user_defined and (family := next(wholes, None)):
            family.append(seed)
            families[seed.key] = family
        elif seed.user_defined or is_frequent:
            families[seed.key] = [seed]
    return [family for key, family in families.items() if family[0].key == key]


def _support(seed: SeedAspect, term_weights: Mapping[str, float], implied: Counter[str]) -> float:
    unambiguous = sum(term_weights.get(term, 0) for term in seed.terms)
    unambiguous += sum(implied[word] for word in seed.opinions[:3]) * seed.often_implicit
    named = sum(term_weights.get(term, 0) for term in seed.all_terms)
    return min(named + sum(implied[word] for word in seed.opinions), _MOST_MULTIPLE * unambiguous)


def _read(language: str) -> dict[str, Any]:
    path = language_for(language).file("seed_aspects.toml")
    return tomllib.loads(path.read_text("utf-8")) if path else {}
