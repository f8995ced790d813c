"""Fit a lexicon that was made elsewhere into a category's history."""

from collections.abc import Callable
from copy import deepcopy

from msgspec.structs import replace

from .curation import all_terms, renumber_former_listings
from .edits import AddAspect, AddTerm, Edit, Merge, OwnAspects, RemoveTerm, Rename
from .lexicon import Aspect, Change, Lexicon


def adopt_ids(lexicon: Lexicon, live: Lexicon) -> Lexicon:
    """Copy `lexicon`, renumbered so that no id which `live` has ever used changes meaning.

    >>> live = Lexicon(category="tents", aspects=[Aspect(name="poles"), Aspect(name="pegs")])
    >>> other = Lexicon(category="tents", aspects=[Aspect(name="Pegs"), Aspect(name="doors")])
    >>> [aspect.id for aspect in adopt_ids(other, live).aspects]
    ['a2', 'a3']
    """
    adopted = deepcopy(lexicon)
    unclaimed = {aspect.id: aspect for aspect in live.aspects}
    ids: dict[str, str] = {}
    for is_heir in (_same_name, _mostly_same_terms):
        for aspect in adopted.aspects:
            twins = (old.id for old in unclaimed.values() if is_heir(aspect, old))
            if aspect.id not in ids and (twin := next(twins, None)):
                ids[aspect.id] = unclaimed.pop(twin).id

    used = {aspect.id for aspect in live.aspects}
    adopted.next_id = max(live.next_id, lexicon.next_id)
    for aspect in adopted.aspects:
        if aspect.id not in ids:
            is_spent = aspect.id in used or 0 < aspect.number < live.next_id
            ids[aspect.id] = adopted.new_id() if is_spent else aspect.id

    def renumber(aspect_id: str) -> str:
        """Return an aspect's new id.

        One that an edit names, and has since merged, needs one too.
        """
        if aspect_id not in ids:
            ids[aspect_id] = adopted.new_id()
        return ids[aspect_id]

    for aspect in adopted.aspects:
        aspect.id = ids[aspect.id]
    continues = lexicon.version == live.version + 1 and all(old == new for old, new in ids.items())
    if not (continues and lexicon.changes):
        adopted.edits = [_renumbered(edit, renumber) for edit in adopted.edits]
        renumber_former_listings(adopted, renumber)
        adopted.changes = [
            *(Change("new", after=[a.id]) for a in adopted.aspects if a.id not in used),
            *(Change("retired", before=[aspect_id]) for aspect_id in unclaimed),
        ]
    return adopted


def _same_name(aspect: Aspect, other: Aspect) -> bool:
    return aspect.name.casefold() == other.name.casefold()


def _mostly_same_terms(aspect: Aspect, other: Aspect) -> bool:
    """Compare two aspects' commonest terms, since rare ones differ from sample to sample."""
    ours, theirs = set(all_terms(aspect)[:10]), set(all_terms(other)[:10])
    return 4 * len(ours & theirs) > len(ours) + len(theirs)


def _renumbered(edit: Edit, renumber: Callable[[str], str]) -> Edit:
    match edit:
        case Merge():
            return Merge(renumber(edit.aspect), renumber(edit.into))
        case OwnAspects():
            return OwnAspects({renumber(each): terms for each, terms in edit.aspects.items()})
        case Rename() | AddTerm() | RemoveTerm() | AddAspect():
            return replace(edit, aspect=edit.aspect and renumber(edit.aspect))
