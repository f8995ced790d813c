"""Choose the seed aspects that these reviews bear out, and add the shop's own."""

from collections import Counter
from collections.abc import Mapping

from msgspec.structs import replace

from ..lexicon.curation import all_edits, pinned_terms
from ..lexicon.edits import OwnAspects
from ..lexicon.forms import normal_form
from ..lexicon.lexicon import Lexicon
from ..lexicon.matcher import parts
from .seed_aspects import Anchor

_DWARFS = 3
_CHIEFLY = 0.8
_UNNAMED = 0.5
"""A clause that is about an aspect but has no term of it counts for this much beside a term."""
_TRUST = 4
"""Related terms and opinions may be ambiguous, so they can only multiply the terms' support."""


def borne_out(
    familiar: list[Anchor],
    terms: Mapping[str, float],
    implied: Counter[str],
    unnamed: Counter[str],
    floor: float,
) -> list[list[Anchor]]:
    """Families of anchors: one that is mentioned enough, then those that are part of it."""
    support = {
        anchor.key: _support(anchor, terms, implied) + _UNNAMED * unnamed[anchor.key]
        for anchor in familiar
    }
    # A hotel has breakfast too, yet its quality and its temperature are not the food's.
    serves_food = support.get("food", 0) >= _CHIEFLY * max(support.values(), default=0)
    families: dict[str, list[Anchor]] = {}
    for anchor in sorted(familiar, key=lambda anchor: (not anchor.own, -support[anchor.key])):
        enough = support[anchor.key] >= floor
        keys = [key for key in anchor.part_of if key != "food" or serves_food or not enough]
        wholes = (families[key] for key in keys if key in families)
        dwarfing = _DWARFS * support[anchor.key] * enough
        hosts = (each for each in wholes if each[0].own or support[each[0].key] >= dwarfing)
        if not anchor.own and (family := next(hosts, None)):
            family.append(anchor)
            families[anchor.key] = family
        elif anchor.own or enough:
            families[anchor.key] = [anchor]
    return [family for key, family in families.items() if family[0].key == key]


def _support(anchor: Anchor, terms: Mapping[str, float], implied: Counter[str]) -> float:
    lead = sum(terms.get(term, 0) for term in anchor.terms)
    lead += sum(implied[word] for word in anchor.opinions[:3]) * anchor.unspoken
    named = sum(terms.get(term, 0) for term in anchor.all_terms)
    return min(named + sum(implied[word] for word in anchor.opinions), _TRUST * lead)


def with_own(familiar: list[Anchor], previous: Lexicon | None) -> list[Anchor]:
    """Add the shop's own aspects. One that means a seed aspect takes that in as its part."""
    if previous is None:
        return familiar
    edits = all_edits(previous)
    listed = {each for edit in edits if isinstance(edit, OwnAspects) for each in edit.aspects}
    pinned = pinned_terms(edits)
    unclaimed = list(familiar)
    anchors = []
    for aspect in previous.aspects:
        if aspect.id in listed and not aspect.whole_product:
            terms = list(filter(None, [normal_form(aspect.name_as_term), *pinned[aspect.id]]))
            anchor = Anchor(aspect.id, [aspect.name], terms, own=True)
            meant = [*terms, *parts(terms[0])] if terms else []  # "Build quality" means quality.
            twins = (other for term in meant for other in unclaimed if other.is_meant_by(term))
            if twin := next(twins, None):
                unclaimed.remove(twin)
                anchors.append(replace(twin, key=aspect.id, part_of=[twin.key]))
                anchor = replace(anchor, key=twin.key, overrules=twin.overrules)
            anchors.append(anchor)
    return anchors + unclaimed
