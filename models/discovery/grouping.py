"""Gather the commonest terms into aspects, around anchors where there are any."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

import numpy as np

from ..arrays import Floats, Ints, unit
from .clustering import FREE, agglomerate
from .growth import Growth
from .seed_aspects import Anchor
from .space import TermSpace

_CORE_TERMS = 700
_FITS_ANCHOR = 0.2
_MERGE = 0.4
_KIND_OF = 0.42
_SURGE = 4
_SURGE_MERGE = 0.3
_SURGE_TEXTS = 0.015
_SURGE_MENTIONS = 8


@dataclass(slots=True, eq=False)
class Group:
    """An aspect in the making."""

    terms: list[str]
    anchors: list[Anchor] = field(default_factory=list)
    is_news: bool = False

    @property
    def is_own(self) -> bool:
        """Whether the shop asked for it."""
        return any(anchor.own for anchor in self.anchors)

    @property
    def is_certain(self) -> bool:
        """To be an aspect, whatever its size."""
        return (self.is_news and bool(self.terms)) or self.is_own


class Core:
    """The heaviest terms and the anchors' terms, with their vectors."""

    def __init__(
        self, weights: Mapping[str, float], anchors: list[Anchor], space: TermSpace
    ) -> None:
        seeds = [
            term for anchor in anchors for term in anchor.all_terms if anchor.own or term in weights
        ]
        self.terms = list(dict.fromkeys([*list(weights)[:_CORE_TERMS], *seeds]))
        self.rows = {term: row for row, term in enumerate(self.terms)}
        # By the root of their weight, so that one common term does not speak for its group.
        self.say = np.sqrt([weights.get(term, 1) for term in self.terms], dtype=np.float32)
        self.space = space
        self.vectors = space.embed(self.terms)
        self.weighted: Floats = self.vectors * self.say[:, None]
        self.broadly: Floats = space.embed_broadly(self.terms) * self.say[:, None]

    def rows_of(self, terms: Iterable[str]) -> list[int]:
        return [self.rows[term] for term in terms if term in self.rows]

    def centre(self, terms: Iterable[str]) -> Floats:
        return unit(self.weighted[self.rows_of(terms)].sum(axis=0))


def gather(core: Core, families: list[list[Anchor]]) -> list[Group]:
    """A group for each family of anchors, then the groups that the other terms form."""
    seeds = _seeds(core, families)
    labels = agglomerate(core.weighted, _MERGE / core.space.trust, seeds)
    anchored = [Group([], family) for family in families]
    groups = {int(labels[row]): anchored[seeds[row]] for row in np.flatnonzero(seeds != FREE)}
    for term, label in zip(core.terms, labels.tolist(), strict=True):
        groups.setdefault(label, Group([])).terms.append(term)
    others = [group for group in groups.values() if not group.anchors]
    _absorb_kinds(core, anchored, others)
    return anchored + others


def _seeds(core: Core, families: list[list[Anchor]]) -> Ints:
    """Each term's family, or FREE. A related term is free if it is used in another sense here."""
    seeds = np.full(len(core.terms), FREE)
    members = [(anchor, number) for number, family in enumerate(families) for anchor in family]
    for anchor, number in sorted(members, key=lambda member: member[0].own):
        kin = dict.fromkeys(families[number][0].all_terms + anchor.all_terms)
        for term in filter(core.rows.__contains__, anchor.all_terms):
            others = core.centre(other for other in kin if other != term)
            if term in anchor.terms or core.vectors[core.rows[term]] @ others >= _FITS_ANCHOR:
                seeds[core.rows[term]] = number
    return seeds


def _absorb_kinds(core: Core, anchored: list[Group], others: list[Group]) -> None:
    """Move the groups that are kinds of a broad anchor into it, closest first: tacos are food."""

    def centre(group: Group) -> Floats:
        return unit(core.broadly[core.rows_of(group.terms)].sum(axis=0))

    is_broad = np.array([any(anchor.broad for anchor in group.anchors) for group in anchored])
    centres = [centre(group) for group in others]
    hosts = np.array([centre(group) for group in anchored])
    while others and anchored:
        cosines = np.array(centres) @ hosts.T
        nearest = cosines.argmax(axis=1)
        closeness = cosines.max(axis=1) * is_broad[nearest]
        if closeness.max() * core.space.trust < _KIND_OF:
            return
        kind = int(closeness.argmax())
        host = nearest[kind]
        anchored[host].terms += others.pop(kind).terms
        hosts[host] = centre(anchored[host])
        del centres[kind]


def split_off_news(core: Core, groups: list[Group], growth: Growth, texts: int) -> None:
    """Give terms that have surged together since the previous version a group of their own."""

    def mentions(terms: Iterable[str]) -> int:
        return sum(growth.counts.get(term, 0) for term in terms)

    rising = [term for term in core.terms if growth.grew(term, _SURGE)]
    labels = agglomerate(core.weighted[core.rows_of(rising)], _SURGE_MERGE)
    for label in np.unique(labels):
        surge = [term for term, own in zip(rising, labels == label, strict=True) if own]
        if mentions(surge) < max(_SURGE_MENTIONS, _SURGE_TEXTS * texts):
            continue
        # A group that is mostly the surge is the new theme already, and may have a familiar name.
        shares = [mentions(set(surge) & set(group.terms)) for group in groups]
        host = groups[int(np.argmax(shares))]
        if 2 * max(shares) < mentions(host.terms):
            groups.append(host := Group([]))
        for group in groups:
            group.terms = [term for term in group.terms if term not in surge]
        host.terms += surge
        host.is_news = True
