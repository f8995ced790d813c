"""The edits that a shop can make. A lexicon stores them, so that retraining can honour them.

An aspect may be given by id or by name; a stored edit holds the id.
"""

from msgspec import Struct


class _Edit(Struct, frozen=True, tag_field="edit"):
    pass


class Rename(_Edit, frozen=True, tag="rename"):
    """Call an aspect `name` from now on."""

    aspect: str
    name: str


class Merge(_Edit, frozen=True, tag="merge"):
    """Fold `aspect` into another, which keeps its id and name."""

    aspect: str
    into: str


class AddTerm(_Edit, frozen=True, omit_defaults=True, tag="add-term"):
    """Put a term in an aspect, and in no other. Several may be given, with commas between them."""

    aspect: str
    term: str
    undoes: bool = False
    """Set when it is recorded, if it only put the term back where it had been."""


class RemoveTerm(_Edit, frozen=True, omit_defaults=True, tag="remove-term"):
    """Keep a term out of every aspect. If `aspect` is given, it must hold the term now."""

    term: str
    aspect: str | None = None
    undoes: bool = False
    """Set when it is recorded, if the term had no aspect until the shop added it."""


class OwnAspects(_Edit, frozen=True, tag="own-aspects"):
    """The shop's own list: aspect names, each with any terms that must belong to it."""

    aspects: dict[str, list[str]]


class AddAspect(_Edit, frozen=True, tag="add-aspect", forbid_unknown_fields=True):
    """Define an aspect by meaning or, if there is one of that name, sharpen it.

    With `aspect`, it is a sub-aspect of that one. A stored edit always has `aspect`, and no texts:
    those are in the aspect's definition.
    """

    name: str
    examples: list[str] = []
    rejected: list[str] = []
    terms: list[str] = []
    aspect: str | None = None


Edit = Rename | Merge | AddTerm | RemoveTerm | OwnAspects | AddAspect
