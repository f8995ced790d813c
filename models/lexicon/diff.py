"""Compare two versions of a lexicon."""

from msgspec import Struct

from .curation import all_edits, all_terms, pinned_terms, shop_terms
from .forms import normal_form
from .lexicon import Aspect, Change, Lexicon


class AspectDiff(Struct, omit_defaults=True):
    """One aspect's differences. A term that moved is lost by one aspect and gained by another."""

    id: str
    name: str
    old_name: str | None = None
    terms_added: list[str] = []
    terms_removed: list[str] = []
    opinions_added: list[str] = []
    opinions_removed: list[str] = []
    facets_added: list[str] = []
    redefined: bool = False
    """Whether its definitions by meaning differ."""


class Diff(Struct):
    """The differences between two lexicons. It is false if there are none."""

    old: str
    new: str
    added: list[AspectDiff]
    removed: list[AspectDiff]
    changed: list[AspectDiff]
    changes: list[Change]
    """The splits and merges that `new` records, if it directly follows `old`."""
    pinned: list[str] = []
    """Terms that stay where they were, and now count wherever they occur, as the shop's own."""

    def __bool__(self) -> bool:
        return bool(self.added or self.removed or self.changed)


def diff(old: Lexicon, new: Lexicon) -> Diff:
    """Compare aspects by id.

    >>> old = Lexicon(category="tents", aspects=[Aspect(name="poles", terms=["pole"])])
    >>> new = Lexicon(category="tents", aspects=[Aspect(name="frame", terms=["pole", "hub"])])
    >>> [(each.old_name, each.name, each.terms_added) for each in diff(old, new).changed]
    [('poles', 'frame', ['hub'])]
    """
    before = {aspect.id: aspect for aspect in old.aspects}
    changes = new.changes if new.version == old.version + 1 else []
    result = Diff(old.label, new.label, [], [], [], changes)
    for aspect in new.aspects:
        was = before.pop(aspect.id, None)
        terms, old_terms = all_terms(aspect), all_terms(was) if was else []
        old_opinions = was.opinions if was else []
        entry = AspectDiff(
            aspect.id,
            aspect.name,
            old_name=was.name if was and was.name != aspect.name else None,
            terms_added=_only_in(terms, old_terms),
            terms_removed=_only_in(old_terms, terms),
            opinions_added=_only_in(aspect.opinions, old_opinions),
            opinions_removed=_only_in(old_opinions, aspect.opinions),
            facets_added=_only_in(_facet_names(aspect), _facet_names(was) if was else []),
            redefined=aspect.definitions != (was.definitions if was else []),
        )
        if was is None:
            result.added.append(entry)
        elif entry != AspectDiff(aspect.id, aspect.name):
            result.changed.append(entry)
    result.removed = [
        AspectDiff(was.id, was.name, terms_removed=all_terms(was), opinions_removed=was.opinions)
        for was in before.values()
    ]
    moved = {term for each in (*result.added, *result.changed) for term in each.terms_added}
    result.pinned = sorted(shop_terms(new) - shop_terms(old) - moved)
    return result


def _facet_names(aspect: Aspect) -> list[str]:
    return list(dict.fromkeys(facet.name for facet in aspect.facets))


def _only_in(these: list[str], others: list[str]) -> list[str]:
    known = set(others)
    return [item for item in these if item not in known]


def is_same(old: Lexicon, new: Lexicon) -> bool:
    """Return whether two lexicons have the same names, matching rules and pinned terms."""

    def pinned(lexicon: Lexicon) -> dict[str, str]:
        by_aspect = pinned_terms(all_edits(lexicon))
        return {term: aspect_id for aspect_id, terms in by_aspect.items() for term in terms}

    return not diff(old, new) and places_alike(old, new) and pinned(old) == pinned(new)


def places_alike(old: Lexicon, new: Lexicon) -> bool:
    """Return whether two lexicons are sure to give every finding the same aspect and sub-aspect."""

    def rules(lexicon: Lexicon) -> object:
        listings = {
            (kind, form): (listing.aspect, listing.sub_aspect, listing.whole_product)
            for kind, listings in lexicon.listings().items()
            for form, listing in listings.items()
        }
        meanings = {
            each.id: (each.facets, each.definitions)
            for each in lexicon.aspects
            if each.facets or each.definitions
        }
        return set(map(normal_form, lexicon.excluded)), listings, meanings, shop_terms(lexicon)

    return rules(old) == rules(new)
