"""Find the phrases that a lexicon learnt from reviews, and take some out when a user is erased."""

from collections.abc import Callable, Iterable, Iterator
from copy import deepcopy
from typing import TypeVar

from msgspec.structs import replace

from ..languages.east_asian import is_east_asian, split_characters
from .edits import AddAspect, AddTerm, Edit, Merge, OwnAspects, RemoveTerm, Rename
from .forms import normal_form, normal_words, singular
from .lexicon import BY_HAND, KINDS, OVERALL, Aspect, Lexicon

_Value = TypeVar("_Value")
_IsKept = Callable[[str], bool]


def learnt_phrases(lexicon: Lexicon) -> set[str]:
    """Return the phrases in a lexicon that came from reviews, in normal form.

    A phrase is the shop's instead if it occurs in a name or a term that the shop gave. Removing a
    term does not make it the shop's.
    """
    # A definition's examples are often quoted from reviews, and its words are learnt from them.
    definitions = (each for aspect in lexicon.aspects for each in aspect.definitions)
    held = [text for d in definitions for text in (*d.examples, *d.rejected, *d.weights)]
    if lexicon.method == BY_HAND:
        return _not_given(held, [*_given(lexicon), *_listed(lexicon)])
    held += [*lexicon.baseline.terms, *lexicon.excluded, *lexicon.former_listings]
    held += _listed(lexicon)
    for former in lexicon.former_listings.values():
        held += [each.sub_aspect or "" for left in former.values() for each in left.values()]
    return _not_given(held, _given(lexicon))


def _listed(lexicon: Lexicon) -> list[str]:
    held = []
    for aspect in lexicon.aspects:
        held += [aspect.name, aspect.name_as_term, *aspect.orientations]
        held += [phrase for kind in KINDS for phrase in aspect.phrases(kind)]
        held += [phrase for sub in aspect.sub_aspects for phrase in (sub.name, *sub.terms)]
        for facet in aspect.facets:
            held += [
                facet.sub_aspect or "",
                *facet.weights,
                "" if facet.seed_aspect else facet.name,
            ]
    return held


def _not_given(phrases: list[str], given: Iterable[str]) -> set[str]:
    forms = set(map(normal_form, phrases)) - {"", OVERALL}
    return forms - phrases_in(given, forms) if forms else forms


def phrases_in(texts: Iterable[str], phrases: Iterable[str]) -> set[str]:
    """Return the phrases that occur in any of the texts, when both are in normal form.

    >>> sorted(phrases_in(["Two Ear-Pads", "物流很快"], ["ear pad", "物流", "pa"]))
    ['ear pad', '物流']
    """
    index = _PhraseIndex(phrases)
    return {phrase for text in texts for phrase in index.found_in(text)}


def without_phrases(lexicon: Lexicon, phrases: Iterable[str]) -> Lexicon:
    """Copy a lexicon, leaving out each term, name, edit and note that has one of the phrases.

    An aspect or a sub-aspect that loses its name takes its next term's, or goes if it has none.
    """
    index = _PhraseIndex(phrases)

    def is_kept(text: str) -> bool:
        return not any(index.found_in(text))

    copy = deepcopy(lexicon)
    taken = {aspect.name.casefold() for aspect in copy.aspects}
    for aspect in list(copy.aspects):
        _prune(aspect, is_kept)
        if is_kept(aspect.name):
            continue
        in_subs = (term for sub in aspect.sub_aspects for term in sub.terms)
        if left := [*aspect.terms, *in_subs, *aspect.opinions, *aspect.cues]:
            aspect.matched_name = aspect.matched_name or ""
            free = (name for name in left if name.strip() and name.casefold() not in taken)
            aspect.name = next(free, aspect.id)
            taken.add(aspect.name.casefold())
        else:
            copy.aspects.remove(aspect)
    copy.former_listings = _kept_keys(copy.former_listings, is_kept)
    for listings in (left for former in copy.former_listings.values() for left in former.values()):
        for kind, listing in listings.items():
            if not is_kept(listing.sub_aspect or ""):
                listings[kind] = replace(listing, sub_aspect=None)
    copy.edits = list(_kept_edits(copy.edits, is_kept))
    copy.excluded = list(filter(is_kept, copy.excluded))
    copy.notes = list(filter(is_kept, copy.notes))
    copy.baseline = replace(copy.baseline, terms=_kept_keys(copy.baseline.terms, is_kept))
    return copy


def _given(lexicon: Lexicon) -> Iterator[str]:
    """Yield the names and terms that the shop wrote."""
    for edit in lexicon.edits:
        match edit:
            case Rename() | AddAspect():
                yield edit.name
            case AddTerm():
                yield edit.term
            case OwnAspects():
                yield from (term for terms in edit.aspects.values() for term in terms)
                yield from (a.name_as_term for a in lexicon.aspects if a.id in edit.aspects)


def _prune(aspect: Aspect, is_kept: _IsKept) -> None:
    """Remove from an aspect, in place, every phrase that `is_kept` rejects."""
    for kind in KINDS:
        aspect.phrases(kind)[:] = filter(is_kept, aspect.phrases(kind))
    for sub in aspect.sub_aspects:
        sub.terms = list(filter(is_kept, sub.terms))
        if sub.terms and not is_kept(sub.name):
            sub.name = sub.terms[0]
    aspect.sub_aspects = [sub for sub in aspect.sub_aspects if sub.terms]
    for facet in aspect.facets:
        facet.weights = _kept_keys(facet.weights, is_kept)
        facet.name = facet.name if facet.seed_aspect or is_kept(facet.name) else ""
        facet.sub_aspect = facet.sub_aspect if is_kept(facet.sub_aspect or "") else None
    for definition in aspect.definitions:
        definition.examples = list(filter(is_kept, definition.examples))
        definition.rejected = list(filter(is_kept, definition.rejected))
        definition.weights = _kept_keys(definition.weights, is_kept)
    aspect.orientations = _kept_keys(aspect.orientations, is_kept)
    aspect.whole_product_overrides = _kept_keys(aspect.whole_product_overrides, is_kept)
    if not is_kept(aspect.matched_name or ""):
        aspect.matched_name = ""


def _kept_keys(values: dict[str, _Value], is_kept: _IsKept) -> dict[str, _Value]:
    return {key: value for key, value in values.items() if is_kept(key)}


def _kept_edits(edits: list[Edit], is_kept: _IsKept) -> Iterator[Edit]:
    for edit in edits:
        match edit:
            case OwnAspects():
                yield OwnAspects({a: list(filter(is_kept, t)) for a, t in edit.aspects.items()})
            case Rename(name=text) | AddTerm(term=text) | RemoveTerm(term=text) if is_kept(text):
                yield edit
            case Merge() | AddAspect():
                yield edit


class _PhraseIndex:
    """Phrases by their tokens, with every prefix, so that a search stops at the first misfit."""

    def __init__(self, phrases: Iterable[str]) -> None:
        self._phrases: dict[tuple[str, ...], list[str]] = {}
        for phrase in phrases:
            tokens = _tokens(normal_form(phrase))
            for end in range(len(tokens) + 1):
                self._phrases.setdefault(tokens[:end], [])
            self._phrases[tokens].append(phrase)
        self._first_tokens = {tokens[0] for tokens in self._phrases if tokens}

    def found_in(self, text: str) -> Iterator[str]:
        """Yield a phrase each time that it occurs in a text."""
        tokens = _tokens(text)
        if self._first_tokens.isdisjoint(tokens):
            return
        for start in range(len(tokens)):
            for end in range(start + 1, len(tokens) + 1):
                if (phrases := self._phrases.get(tokens[start:end])) is None:
                    break
                yield from phrases


def _tokens(text: str) -> tuple[str, ...]:
    """Split text into normal words or, as Chinese and Korean mark no word's end, characters."""
    words = normal_words(text)
    if is_east_asian(text):
        words = [singular(piece) for word in words for piece in split_characters(word)]
    return tuple(words)
