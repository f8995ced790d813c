"""What a compound term is about."""

from collections import defaultdict
from collections.abc import Collection

from ..lexicon.east_asian import is_east_asian, pieces
from .seed_aspects import SeedAspects

_MANY_ASPECTS = 3


def subjects_of(terms: Collection[str], familiar: SeedAspects) -> dict[str, str]:
    """The terms that should go wherever one of their words goes.

    >>> from .seed_aspects import seed_aspects_for
    >>> subjects_of(["screen", "screen size", "screen protector"], seed_aspects_for("en"))
    {'screen size': 'screen'}
    >>> subjects_of(["面料", "裤子面料"], seed_aspects_for("zh"))
    {'裤子面料': '面料'}
    """
    seeds = {term: None for anchor in familiar.anchors for term in anchor.all_terms}
    long_seeds = [seed for seed in seeds if len(seed) > 1 and seed in terms]
    subjects = {}
    for term in terms:
        rest, _, head = term.rpartition(" ")
        if term in seeds:
            continue
        if head in familiar.properties and rest in terms:
            subjects[term] = rest
        elif is_east_asian(term) and (within := [seed for seed in long_seeds if seed in term]):
            subjects[term] = min(within, key=term.index)
    return subjects


def owners_of_aspects(terms: Collection[str], familiar: SeedAspects) -> set[str]:
    """Chinese and Korean put the product before its aspects: trousers-quality, trousers-colour.

    >>> from .seed_aspects import seed_aspects_for
    >>> owners_of_aspects(["裤子", "裤子质量", "裤子的颜色", "裤子面料"], seed_aspects_for("zh"))
    {'裤子'}
    """
    aspects = {term: anchor.key for anchor in familiar.anchors for term in anchor.all_terms}
    owned = defaultdict(set)
    for term in filter(is_east_asian, terms):
        for cut in range(2, len(term)):
            if aspect := aspects.get(term[cut:]):
                owned[term[:cut].rstrip(" 的")].add(aspect)
    many = {owner for owner, kinds in owned.items() if len(kinds) >= _MANY_ASPECTS}
    return {owner for owner in many if owner in terms and owner not in aspects}


def product_compounds(
    terms: Collection[str], products: set[str], familiar: SeedAspects
) -> set[str]:
    """Chinese and Korean terms that hold a product's name and no aspect's, as brands often do.

    >>> from .seed_aspects import seed_aspects_for
    >>> product_compounds(["清扬洗发水", "洗发水质量", "质量"], {"洗发水"}, seed_aspects_for("zh"))
    {'清扬洗发水'}
    """
    aspects = {term for anchor in familiar.anchors for term in anchor.all_terms}
    inside = {term: set(pieces(term)) for term in filter(is_east_asian, terms)}
    return {term for term, words in inside.items() if words & products and not words & aspects}
