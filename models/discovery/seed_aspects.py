"""Aspects that are known before any review is read: from `seed_aspects.toml`, or the shop's own."""

import tomllib
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from msgspec import Struct

from ..lexicon.forms import normal_form
from ..lexicon.matcher import parts

_FILES = {"en": "seed_aspects.toml", "zh": "seed_aspects.zh.toml", "ko": "seed_aspects.ko.toml"}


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
    overrules: bool = False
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


class SeedAspects(Struct, frozen=True):
    """What is known of shops' aspects in one language."""

    anchors: list[Anchor] = []
    whole_product: list[str] = []
    properties: list[str] = []
    generic_opinions: frozenset[str] = frozenset()

    def is_generic(self, opinion: str) -> bool:
        """Whether a word praises or blames without saying what."""
        return any(part in self.generic_opinions for part in parts(opinion))


@cache
def seed_aspects_for(language: str) -> SeedAspects:
    """Nothing is known of a language that has no file."""
    if language not in _FILES:
        return SeedAspects()
    words, relations = _read(_FILES[language]), _read(_FILES["en"])["aspects"]
    anchors = [
        Anchor(
            key,
            names=entry.get("names", key).split(", "),
            terms=_forms(entry["terms"]),
            related=_forms(entry.get("related", "")),
            opinions=_forms(entry.get("opinions", "")),
            part_of=relations.get(key, {}).get("part_of", []),
            unspoken=relations.get(key, {}).get("unspoken", False),
            broad=relations.get(key, {}).get("broad", False),
            overrules=relations.get(key, {}).get("overrules", False),
        )
        for key, entry in words["aspects"].items()
    ]
    return SeedAspects(
        anchors,
        _forms(words["whole_product"]),
        _forms(words["properties"]),
        frozenset(_forms(words["generic_opinions"])),
    )


def _read(name: str) -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name(name).read_text("utf-8"))


def _forms(listed: str) -> list[str]:
    return [form for form in map(normal_form, listed.split(",")) if form]
