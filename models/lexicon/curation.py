"""Apply a shop's edits to a lexicon."""

import re
from collections import defaultdict
from collections.abc import Callable, Container
from copy import deepcopy

from msgspec.structs import replace

from ..errors import UserError
from .edits import AddAspect, AddTerm, Edit, Merge, OwnAspects, RemoveTerm, Rename
from .forms import normal_form
from .lexicon import (
    BY_HAND,
    KINDS,
    Aspect,
    Change,
    Definition,
    Kind,
    Lexicon,
    Listing,
    SubAspect,
    resolve_aspect_id,
)
from .matcher import Matcher

_BETWEEN_TERMS = re.compile(r"(?<!\d),|,(?!\d)|[;\n，、；]")
"""A comma within a number, as in "1,000 threads", separates nothing."""
_MOST_TERMS = 500


def apply_edit(lexicon: Lexicon, edit: Edit, fitted: Definition | None = None) -> Lexicon:
    """Return the next version of `lexicon`, with `edit` made and recorded.

    An `AddAspect` edit also takes the definition that has been fitted to its examples.

    >>> tents = Lexicon(category="tents", aspects=[Aspect(name="poles"), Aspect(name="pegs")])
    >>> edited = apply_edit(tents, Merge("pegs", into="poles"))
    >>> edited.version, edited.aspects[0].terms, edited.edits
    (2, ['peg'], [Merge(aspect='a2', into='a1')])
    """
    edited = deepcopy(lexicon)
    edited.version += 1
    edited.changes = []
    recorded: list[Edit]
    match edit:
        case Rename():
            recorded = [_rename(edited, edit)]
        case Merge():
            recorded = [_merge(edited, edit)]
        case AddTerm():
            recorded = [_add_term(edited, replace(edit, term=t)) for t in _terms_in(edit.term)]
        case RemoveTerm():
            recorded = [_remove_term(edited, replace(edit, term=t)) for t in _terms_in(edit.term)]
        case OwnAspects():
            recorded = [_adopt(edited, edit)]
        case AddAspect():
            recorded = [_define(edited, edit, fitted or Definition())]
    edited.edits += recorded
    return edited


def _aspect_named(lexicon: Lexicon, id_or_name: str) -> Aspect:
    if found := _by_id_or_name(lexicon, id_or_name):
        return found
    choices = ", ".join(f"{aspect.name} ({aspect.id})" for aspect in lexicon.aspects)
    cure = f"Choose from {choices}" if choices else "It has none yet"
    raise UserError(f"{lexicon.label} has no aspect {id_or_name!r}. {cure}.")


def all_edits(lexicon: Lexicon) -> list[Edit]:
    """List the recorded edits. All that a hand-written lexicon holds counts as one more."""
    if lexicon.method != BY_HAND:
        return list(lexicon.edits)
    return [*lexicon.edits, OwnAspects({a.id: all_terms(a) for a in lexicon.aspects})]


def all_terms(aspect: Aspect) -> list[str]:
    """List an aspect's terms and its sub-aspects', in normal form."""
    terms = [*aspect.terms, *(term for sub in aspect.sub_aspects for term in sub.terms)]
    return list(dict.fromkeys(filter(None, map(normal_form, terms))))


def pinned_terms(edits: list[Edit]) -> dict[str, dict[str, None]]:
    """Return the aspects that the shop has edited, by id, with the terms that it put in each."""
    pinned: dict[str, dict[str, None]] = {}

    def pin(term: str, aspect_id: str | None) -> None:
        for terms in pinned.values():
            terms.pop(term, None)
        if aspect_id:
            pinned.setdefault(aspect_id, {})[term] = None

    for edit in edits:
        match edit:
            case Rename() | AddAspect():
                pinned.setdefault(edit.aspect or "", {})
            case Merge():
                pinned.setdefault(edit.into, {}).update(pinned.pop(edit.aspect, {}))
            case AddTerm():
                pin(edit.term, edit.aspect)
            case RemoveTerm():
                pin(edit.term, None)
            case OwnAspects():
                for aspect_id, terms in edit.aspects.items():
                    pinned.setdefault(aspect_id, {})
                    for term in terms:
                        pin(term, aspect_id)
    return pinned


def shop_terms(lexicon: Lexicon) -> set[str]:
    """Return the terms that the shop put in an aspect, which count wherever they occur.

    Aspects' names and the product's own are left out, as is a term that was only put back.
    """
    given: dict[str, set[str]] = defaultdict(set)
    names = {normal_form(aspect.name_as_term) for aspect in lexicon.aspects}
    for edit in all_edits(lexicon):
        match edit:
            case AddTerm(undoes=False):
                given[edit.aspect].add(edit.term)
            case Merge():
                given[edit.into] |= given[edit.aspect]
            case OwnAspects():
                for aspect_id, terms in edit.aspects.items():
                    given[aspect_id] |= set(terms) - names
    listings = lexicon.listings()["terms"] if given else {}
    return {
        term
        for term, listing in listings.items()
        if term in given[listing.aspect] and not listing.whole_product
    }


def removed_terms(lexicon: Lexicon) -> set[str]:
    """Return the excluded terms, except those whose removal only undid their being added."""
    undoes = {edit.term: edit.undoes for edit in lexicon.edits if isinstance(edit, RemoveTerm)}
    return {term for term in map(normal_form, lexicon.excluded) if not undoes.get(term)}


def renumber_former_listings(lexicon: Lexicon, new_id: Callable[[str], str]) -> None:
    """Make the former listings follow aspects whose ids have changed."""
    for term, former in lexicon.former_listings.items():
        lexicon.former_listings[term] = {
            left and new_id(left): {
                kind: replace(listing, aspect=new_id(listing.aspect))
                for kind, listing in listings.items()
            }
            for left, listings in former.items()
        }


def _by_id_or_name(lexicon: Lexicon, wanted: str) -> Aspect | None:
    meant = resolve_aspect_id({aspect.id: aspect.name for aspect in lexicon.aspects}, wanted)
    return next((aspect for aspect in lexicon.aspects if aspect.id == meant), None)


def _checked_name(name: str) -> str:
    if not name.strip():
        raise UserError("An aspect's name cannot be blank. Give it a word or two.")
    return name.strip()


def _terms_in(*texts: str) -> list[str]:
    """Split lists of terms into normal forms. A text with no term is kept, to be refused later.

    >>> _terms_in("foyer, entrance hall,", "1,000 threads; Foyer")
    ['foyer', 'entrance hall', '1 000 thread']
    """
    listed = ([*filter(None, map(normal_form, _BETWEEN_TERMS.split(text)))] for text in texts)
    terms = (term for text, own in zip(texts, listed, strict=True) for term in own or [text])
    found = list(dict.fromkeys(terms))
    if len(found) > _MOST_TERMS:
        raise UserError(f"That is {len(found):,} terms. Give up to {_MOST_TERMS} in one edit.")
    return found


def _checked_term(term: str) -> str:
    if form := normal_form(term):
        return form
    raise UserError(f"The term {term!r} has no letters or digits. Give a word or a phrase.")


def _rename(lexicon: Lexicon, edit: Rename) -> Rename:
    aspect = _aspect_named(lexicon, edit.aspect)
    name = _checked_name(edit.name)
    holder = _by_id_or_name(lexicon, name)
    if holder and holder is not aspect:
        raise UserError(f"{name!r} already means {holder.id}. Choose another name, or merge them.")
    aspect.matched_name = None if name == aspect.name_as_term else aspect.name_as_term
    aspect.name = name
    return Rename(aspect.id, name)


def _merge(lexicon: Lexicon, edit: Merge) -> Merge:
    source, target = _aspect_named(lexicon, edit.aspect), _aspect_named(lexicon, edit.into)
    if source is target:
        raise UserError(f"Cannot merge {source.name!r} into itself. Name two different aspects.")
    _prepare_merge(lexicon, source, target)
    lexicon.aspects.remove(source)
    target.terms += source.terms
    target.sub_aspects += source.sub_aspects or [SubAspect(source.name, source.terms)]
    target.opinions += source.opinions
    target.cues += source.cues
    target.facets += source.facets
    target.orientations |= source.orientations
    target.mentions += source.mentions
    for definition in source.definitions:
        definition.sub_aspect = definition.sub_aspect or source.name
        target.definitions.append(definition)
    renumber_former_listings(lexicon, lambda each: target.id if each == source.id else each)
    lexicon.changes.append(Change("merge", [target.id, source.id], [target.id]))
    return Merge(source.id, target.id)


def _prepare_merge(lexicon: Lexicon, source: Aspect, target: Aspect) -> None:
    """Make the source's phrases match as they do now, wherever in the lexicon they are put."""
    listings = lexicon.listings()
    # Terms go last, since a phrase that is of several kinds is looked up as a term first.
    for kind in reversed(KINDS):
        # Of two aspects that list a phrase the earlier wins, so only the winner may keep it.
        won = {form for form, listing in listings[kind].items() if listing.aspect == source.id}
        for aspect in lexicon.aspects:
            _unlist(aspect, kind, listings[kind].keys() - won if aspect is source else won)
        for form, listing in listings[kind].items():
            if listing.aspect in (source.id, target.id):
                target.set_whole_product(form, listing.whole_product)
            if listing.aspect == source.id and listing.rank is None:
                source.terms.append(form)


def _add_term(lexicon: Lexicon, edit: AddTerm) -> AddTerm:
    aspect, term = _aspect_named(lexicon, edit.aspect), _checked_term(edit.term)
    recorded = AddTerm(aspect.id, term)
    placed = Matcher(lexicon).listing_of(term)
    held = placed if placed and placed.aspect == aspect.id else None
    if held and term in [*all_terms(aspect), *map(normal_form, aspect.opinions + aspect.cues)]:
        return recorded

    _take_out(lexicon, term, placed.aspect if placed else "")
    former = lexicon.former_listings[term]
    kinds = {kind for listings in former.values() for kind in listings}
    if (restored := former.pop(aspect.id, None)) is not None and not held:
        _put_in(lexicon, term, restored)
        # The word that it was matched by may have moved since.
        if (now := Matcher(lexicon).listing_of(term)) and now.aspect == aspect.id:
            return replace(recorded, undoes=True)
        _strike(lexicon, term)
    listing = Listing(aspect.id, None, (held or aspect).whole_product)
    as_term = replace(listing, sub_aspect=held.sub_aspect if held else None)
    _put_in(lexicon, term, {**dict.fromkeys(kinds, listing), "terms": as_term})
    return recorded


def _remove_term(lexicon: Lexicon, edit: RemoveTerm) -> RemoveTerm:
    term = _checked_term(edit.term)
    placement = Matcher(lexicon).place_term(term)
    if not placement:
        raise UserError(f"No aspect of {lexicon.label} holds {term!r}. Check its spelling.")
    if edit.aspect and _aspect_named(lexicon, edit.aspect).id != placement.aspect_id:
        raise UserError(f"{term!r} is in {placement.aspect!r}, not {edit.aspect!r}. Name that one.")
    _take_out(lexicon, term, placement.aspect_id)
    before = lexicon.former_listings[term].pop("", None)
    _put_in(lexicon, term, before or {})
    lexicon.excluded.append(term)
    return RemoveTerm(term, placement.aspect_id, undoes=before is not None)


def _adopt(lexicon: Lexicon, edit: OwnAspects) -> OwnAspects:
    if not edit.aspects:
        raise UserError("The list of aspects is empty. Name at least one.")
    by_id: dict[str, list[str]] = {}
    for name, terms in edit.aspects.items():
        aspect = _by_id_or_name(lexicon, name) or _new_aspect(lexicon, _checked_name(name))
        own_name = [aspect.name] if normal_form(aspect.name) else []
        added = (_add_term(lexicon, AddTerm(aspect.id, term)) for term in [*own_name, *terms])
        by_id.setdefault(aspect.id, []).extend(dict.fromkeys(add.term for add in added))
    return OwnAspects(by_id)


def definition_so_far(lexicon: Lexicon, edit: AddAspect) -> Definition:
    """Return the definition that an edit would add examples to, or an empty one."""
    aspect, sub_aspect = _defined_place(lexicon, edit)
    own = (each for each in (aspect.definitions if aspect else []) if each.sub_aspect == sub_aspect)
    return next(own, Definition())


def _defined_place(lexicon: Lexicon, edit: AddAspect) -> tuple[Aspect | None, str | None]:
    """Return the aspect that an edit defines, if it exists, and any sub-aspect's stored name."""
    name = _checked_name(edit.name)
    if edit.aspect is None:
        return _by_id_or_name(lexicon, name), None
    aspect = _aspect_named(lexicon, edit.aspect)
    known = (each for each in aspect.sub_aspect_names if each.casefold() == name.casefold())
    return aspect, next(known, name)


def _define(lexicon: Lexicon, edit: AddAspect, fitted: Definition) -> AddAspect:
    aspect, sub_aspect = _defined_place(lexicon, edit)
    aspect = aspect or _new_aspect(lexicon, _checked_name(edit.name))
    others = [each for each in aspect.definitions if each.sub_aspect != sub_aspect]
    aspect.definitions = [*others, replace(fitted, sub_aspect=sub_aspect)]
    for term in _terms_in(*edit.terms):
        lexicon.edits.append(added := _add_term(lexicon, AddTerm(aspect.id, term)))
        if sub_aspect:
            _unlist(aspect, "terms", {added.term})
            _put_in(lexicon, added.term, {"terms": Listing(aspect.id, sub_aspect)})
    return AddAspect(sub_aspect or aspect.name, aspect=aspect.id)


def _new_aspect(lexicon: Lexicon, name: str) -> Aspect:
    aspect = Aspect(id=lexicon.new_id(), name=name)
    lexicon.aspects.append(aspect)
    lexicon.changes.append(Change("new", after=[aspect.id]))
    return aspect


def _take_out(lexicon: Lexicon, term: str, aspect_id: str) -> None:
    """Remove a term that is leaving an aspect, and remember how it was listed."""
    lexicon.former_listings.setdefault(term, {})[aspect_id] = {
        kind: listings[term]
        for kind, listings in lexicon.listings().items()
        if term in listings and listings[term].rank is not None
    }
    _strike(lexicon, term)


def _put_in(lexicon: Lexicon, term: str, listings: dict[Kind, Listing]) -> None:
    """Insert a term into the lists of phrases, at the places that `listings` give."""
    aspects = {aspect.id: aspect for aspect in lexicon.aspects}
    for kind in reversed(KINDS):
        if (listing := listings.get(kind)) and (aspect := aspects.get(listing.aspect)):
            phrases = aspect.phrases(kind)
            phrases.insert(len(phrases) if listing.rank is None else listing.rank, term)
            aspect.set_whole_product(term, listing.whole_product)
            if name := listing.sub_aspect:
                if name not in (sub.name for sub in aspect.sub_aspects):
                    aspect.sub_aspects.append(SubAspect(name))
                next(sub for sub in aspect.sub_aspects if sub.name == name).terms.append(term)


def _strike(lexicon: Lexicon, term: str) -> None:
    """Remove a term from every list in the lexicon, including that of excluded terms."""
    lexicon.excluded = _without(lexicon.excluded, {term})
    for aspect in lexicon.aspects:
        aspect.whole_product_overrides.pop(term, None)
        for kind in KINDS:
            _unlist(aspect, kind, {term})


def _unlist(aspect: Aspect, kind: Kind, forms: Container[str]) -> None:
    aspect.phrases(kind)[:] = _without(aspect.phrases(kind), forms)
    if kind == "terms":
        subs = (SubAspect(sub.name, _without(sub.terms, forms)) for sub in aspect.sub_aspects)
        aspect.sub_aspects = [sub for sub in subs if sub.terms]


def _without(phrases: list[str], forms: Container[str]) -> list[str]:
    return [phrase for phrase in phrases if normal_form(phrase) not in forms]
