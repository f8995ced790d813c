"""Aspects that are known before any review is read: from `familiar.toml`, or the shop's own."""

import tomllib
from collections.abc import Mapping
from importlib.resources import files

from msgspec import Struct

from ..lexicon.forms import normal_form


class Anchor(Struct, frozen=True):
    """A likely aspect, around which the reviews' terms may gather. The file explains the fields."""

    key: str
    names: list[str]
    terms: list[str]
    related: list[str] = []
    opinions: list[str] = []
    part_of: list[str] = []
    unspoken: bool = False
    broad: bool = False
    own: bool = False
    """The shop asked for it, so it is kept however seldom it is mentioned."""

    @property
    def all_terms(self) -> list[str]:
        return self.terms + self.related

    def is_meant_by(self, term: str) -> bool:
        return term in self.terms or term in map(normal_form, self.names)

    def name(self, word_counts: Mapping[str, int]) -> str:
        """The first of its names that reviewers use at least half as often as any other."""
        counts = [word_counts.get(normal_form(name), 0) for name in self.names]
        return next(n for n, c in zip(self.names, counts, strict=True) if 2 * c >= max(counts))


def _forms(listed: str) -> list[str]:
    return [form for form in map(normal_form, listed.split(",")) if form]


_FILE = tomllib.loads(files(__package__).joinpath("familiar.toml").read_text("utf-8"))
WHOLE_PRODUCT = _forms(_FILE["whole_product"])
PROPERTIES = frozenset(_forms(_FILE["properties"]))
GENERIC_OPINIONS = frozenset(_forms(_FILE["generic_opinions"]))
FAMILIAR = [
    Anchor(
        key,
        names=entry.get("names", key).split(", "),
        terms=_forms(entry["terms"]),
        related=_forms(entry.get("related", "")),
        opinions=_forms(entry.get("opinions", "")),
        part_of=entry.get("part_of", []),
        unspoken=entry.get("unspoken", False),
        broad=entry.get("broad", False),
    )
    for key, entry in _FILE["aspects"].items()
]
