"""Apply a shop's edits to a lexicon."""

from copy import deepcopy

from ..errors import UserError
from .edits import AddTerm, Edit, Merge, OwnAspects, RemoveTerm, Rename
from .forms import normal_form
from .lexicon import BY_HAND, Aspect, Change, Lexicon, SubAspect, id_meant
from .matcher import Matcher


def apply_edit(lexicon: Lexicon, edit: Edit) -> Lexicon:
    """The next version of `lexicon`, with `edit` made and recorded.

    >>> tents = Lexicon(category="tents", aspects=[Aspect(name="poles"), Aspect(name="pegs")])
    >>> edited = apply_edit(tents, Merge("pegs", into="poles"))
    >>> edited.version, edited.aspects[0].terms, edited.edits
    (2, ['peg'], [Merge(aspect='a2', into='a1')])
    """
    edited = deepcopy(lexicon)
    edited.version += 1
    edited.changes = []
    recorded: Edit
    match edit:
        case Rename():
            recorded = _rename(edited, edit)
        case Merge():
            recorded = _merge(edited, edit)
        case AddTerm():
            recorded = _add_term(edited, edit)
        case RemoveTerm():
            recorded = _remove_term(edited, edit)
        case OwnAspects():
            recorded = _adopt(edited, edit)
    edited.edits.append(recorded)
    return edited


def _aspect_named(lexicon: Lexicon, id_or_name: str) -> Aspect:
    if found := _by_id_or_name(lexicon, id_or_name):
        return found
    choices = ", ".join(f"{aspect.name} ({aspect.id})" for aspect in lexicon.aspects)
    cure = f"Choose from {choices}" if choices else "It has none yet"
    raise UserError(f"{lexicon.label} has no aspect {id_or_name!r}. {cure}.")


def all_edits(lexicon: Lexicon) -> list[Edit]:
    """The recorded edits. What a hand-written lexicon holds counts as the shop's own list."""
    if lexicon.method != BY_HAND:
        return list(lexicon.edits)
    return [*lexicon.edits, OwnAspects({a.id: all_terms(a) for a in lexicon.aspects})]


def all_terms(aspect: Aspect) -> list[str]:
    """An aspect's terms and its sub-aspects', in normal form."""
    terms = [*aspect.terms, *(term for sub in aspect.sub_aspects for term in sub.terms)]
    return list(dict.fromkeys(filter(None, map(normal_form, terms))))


def pinned_terms(edits: list[Edit]) -> dict[str, dict[str, None]]:
    """The aspects that the shop has touched, by id, with the terms that it put in each."""
    pinned: dict[str, dict[str, None]] = {}

    def pin(term: str, aspect_id: str | None) -> None:
        for terms in pinned.values():
            terms.pop(term, None)
        if aspect_id:
            pinned.setdefault(aspect_id, {})[term] = None

    for edit in edits:
        match edit:
            case Rename():
                pinned.setdefault(edit.aspect, {})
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


def _by_id_or_name(lexicon: Lexicon, wanted: str) -> Aspect | None:
    meant = id_meant({aspect.id: aspect.name for aspect in lexicon.aspects}, wanted)
    return next((aspect for aspect in lexicon.aspects if aspect.id == meant), None)


def _checked_name(name: str) -> str:
    if not name.strip():
        raise UserError("An aspect's name cannot be blank. Give it a word or two.")
    return name.strip()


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
    _keep_name_as_term(lexicon, aspect)
    aspect.name = name
    return Rename(aspect.id, name)


def _merge(lexicon: Lexicon, edit: Merge) -> Merge:
    source, target = _aspect_named(lexicon, edit.aspect), _aspect_named(lexicon, edit.into)
    if source is target:
        raise UserError(f"Cannot merge {source.name!r} into itself. Name two different aspects.")
    _keep_name_as_term(lexicon, source)
    lexicon.aspects.remove(source)
    target.terms += source.terms
    target.sub_aspects += source.sub_aspects or [SubAspect(source.name, source.terms)]
    target.opinions += source.opinions
    target.cues += source.cues
    target.orientations |= source.orientations
    target.mentions += source.mentions
    lexicon.changes.append(Change("merge", [target.id, source.id], [target.id]))
    return Merge(source.id, target.id)


def _keep_name_as_term(lexicon: Lexicon, aspect: Aspect) -> None:
    """A name matches as a term does, and should go on matching when it is given up."""
    form = normal_form(aspect.name)
    listed = (term for other in lexicon.aspects for term in all_terms(other))
    if form and form not in lexicon.excluded and form not in listed:
        aspect.terms.append(form)


def _add_term(lexicon: Lexicon, edit: AddTerm) -> AddTerm:
    aspect, term = _aspect_named(lexicon, edit.aspect), _checked_term(edit.term)
    was_opinion = any(term in map(normal_form, other.opinions) for other in lexicon.aspects)
    if term not in all_terms(aspect):
        _strike(lexicon, term)
        aspect.terms.append(term)
        aspect.opinions += [term] if was_opinion else []
    return AddTerm(aspect.id, term)


def _remove_term(lexicon: Lexicon, edit: RemoveTerm) -> RemoveTerm:
    term = _checked_term(edit.term)
    placement = Matcher(lexicon).place_term(term)
    if not placement:
        raise UserError(f"No aspect of {lexicon.label} holds {term!r}. Check its spelling.")
    if edit.aspect and _aspect_named(lexicon, edit.aspect).id != placement.aspect_id:
        raise UserError(f"{term!r} is in {placement.aspect!r}, not {edit.aspect!r}. Name that one.")
    _strike(lexicon, term)
    lexicon.excluded.append(term)
    return RemoveTerm(term, placement.aspect_id)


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


def _new_aspect(lexicon: Lexicon, name: str) -> Aspect:
    aspect = Aspect(id=lexicon.new_id(), name=name)
    lexicon.aspects.append(aspect)
    lexicon.changes.append(Change("new", after=[aspect.id]))
    return aspect


def _strike(lexicon: Lexicon, term: str) -> None:
    def without(terms: list[str]) -> list[str]:
        return [other for other in terms if normal_form(other) != term]

    lexicon.excluded = without(lexicon.excluded)
    for aspect in lexicon.aspects:
        aspect.terms, aspect.opinions = without(aspect.terms), without(aspect.opinions)
        aspect.cues = without(aspect.cues)
        subs = (SubAspect(sub.name, without(sub.terms)) for sub in aspect.sub_aspects)
        aspect.sub_aspects = [sub for sub in subs if sub.terms]
