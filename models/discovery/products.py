"""Tell the product's own names and types ("hotel", "skirt") from its parts and qualities."""

from collections.abc import Container

from .space import TermSpace
from .terms import Usage

_SURE = 0.3
_POSSIBLE = 0.07
_ALIKE = 0.45
_PROMINENT = 0.15
_POINTED_AT = 0.15
_TYPE = 0.15
_OFTEN = 10
_PROPER = 0.5
_COMPARED = 700


def product_names(
    usages: dict[str, Usage],
    aspect_terms: Container[str],
    unambiguous: Container[str],
    space: TermSpace,
) -> set[str]:
    """Terms that are used as the product is, and doubtful ones that resemble those."""
    sure = [term for term in usages if usages[term].likeness >= _SURE]
    names = set()
    for term in sure:
        # "Camera" is an aspect of a phone, but not where "this camera" is what people review.
        usage = usages[term]
        prominent = usage.weight >= _PROMINENT * usages[sure[0]].weight
        reviewed = prominent and usage.pointed_at >= _POINTED_AT and usage.product_like >= _POSSIBLE
        if reviewed or not (term in unambiguous or term.split()[-1] in aspect_terms):
            names.add(term)
    # People who say "this box" of a television box are not speaking of its packaging.
    names.update(
        term
        for term, usage in usages.items()
        if term in aspect_terms and term not in unambiguous
        if usage.weight >= _OFTEN and usage.pointed_at >= _POINTED_AT
    )
    common = list(usages)[:_COMPARED]
    known = [term for term in common if term in names]
    doubtful = [
        t for t in common if _POSSIBLE <= usages[t].likeness < _SURE and t not in aspect_terms
    ]
    if known and doubtful:
        closest = (space.embed(doubtful) @ space.embed(known).T).max(axis=1)
        names.update(term for term, near in zip(doubtful, closest >= _ALIKE, strict=True) if near)
    return names


def proper_names(usages: dict[str, Usage], aspect_terms: Container[str]) -> set[str]:
    """Brands and titles, such as "Windex", and the phrases that they start."""
    names = {t for t, use in usages.items() if use.capitalised > _PROPER and t not in aspect_terms}
    alone = {term for term in names if " " not in term}
    return {
        term
        for term in usages
        if (term in names or term.split()[0] in alone) and term.split()[-1] not in aspect_terms
    }


def is_product_type(terms: list[str], usages: dict[str, Usage]) -> bool:
    """Whether a group's terms are, taken together, used as the product is: "top", "tank"."""
    uses = [usages[term] for term in terms]
    return sum(use.weight * (use.likeness - _TYPE) for use in uses) > 0
