"""Cluster the commonest terms into candidate aspects, starting from the seed aspects."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from ...arrays import Floats, Ints, unit
from ..growth import Growth
from .seed_aspects import SeedAspect
from .term_vectors import CoreTerms

UNSEEDED = -1
_LOOSENESS = 0.5
"""At 1 this is centroid linkage, in which one cluster snowballs. At 0 it is average linkage."""
_FITS_SEED, _MERGE, _KIND_OF = 0.2, 0.4, 0.42
"""The cosines at which a related term joins its seed, two clusters merge, and a broad seed aspect
absorbs a cluster."""
_SURGE, _SURGE_MERGE = 4, 0.3
"""How many times commoner an emerging aspect's terms have become, and how alike they are."""
_SURGE_MENTIONS, _SURGE_MENTIONS_A_TEXT = 8, 0.015


@dataclass(slots=True, eq=False)
class Cluster:
    """Terms that may become an aspect."""

    terms: list[str]
    seeds: list[SeedAspect] = field(default_factory=list)
    """The seed aspect that it grew from, if any, and then those that are parts of that one."""
    is_emerging: bool = False
    """Its terms have become much commoner since the previous lexicon was learnt."""

    @property
    def is_user_defined(self) -> bool:
        return any(seed.user_defined for seed in self.seeds)

    @property
    def must_be_kept(self) -> bool:
        """Whether it becomes an aspect however seldom it is mentioned."""
        return (self.is_emerging and bool(self.terms)) or self.is_user_defined


def cluster_terms(core: CoreTerms, families: list[list[SeedAspect]]) -> list[Cluster]:
    """Return a cluster for each family of seed aspects, and then those that other terms form."""
    family_of = _seed_labels(core, families)
    labels = agglomerate(core.weighted, _MERGE / core.space.cosine_scale, family_of)
    seeded = [Cluster([], family) for family in families]
    seeded_rows = np.flatnonzero(family_of != UNSEEDED)
    clusters = {int(labels[row]): seeded[family_of[row]] for row in seeded_rows}
    for term, label in zip(core.terms, labels.tolist(), strict=True):
        clusters.setdefault(label, Cluster([])).terms.append(term)
    others = [cluster for cluster in clusters.values() if not cluster.seeds]
    _absorb_hyponyms(core, seeded, others)
    return seeded + others


def split_off_emerging(
    core: CoreTerms, clusters: list[Cluster], growth: Growth, texts: int
) -> None:
    """Give terms that have surged together since the previous lexicon a cluster of their own."""

    def mentions(terms: Iterable[str]) -> int:
        return sum(growth.counts.get(term, 0) for term in terms)

    rising = [term for term in core.terms if growth.grew(term, _SURGE)]
    labels = agglomerate(core.weighted[core.rows_of(rising)], _SURGE_MERGE)
    for label in np.unique(labels):
        surge = [term for term, own in zip(rising, labels == label, strict=True) if own]
        if mentions(surge) < max(_SURGE_MENTIONS, _SURGE_MENTIONS_A_TEXT * texts):
            continue
        # A cluster that is mostly the surge is the new aspect already, and may have a seed's name.
        shares = [mentions(set(surge) & set(cluster.terms)) for cluster in clusters]
        emerging = clusters[int(np.argmax(shares))]
        if 2 * max(shares) < mentions(emerging.terms):
            clusters.append(emerging := Cluster([]))
        for cluster in clusters:
            cluster.terms = [term for term in cluster.terms if term not in surge]
        emerging.terms += surge
        emerging.is_emerging = True


def agglomerate(rows: Floats, threshold: float, seeds: Ints | None = None) -> Ints:
    """Merge the closest pair of clusters for as long as their similarity reaches `threshold`.

    Each row starts as a cluster, and its length is its weight. Rows with the same number in
    `seeds` start together, and rows with different ones never merge. scikit-learn's clustering
    has neither weights nor such constraints. A cluster's label is one of its rows.

    >>> rows = np.array([[1, 0], [1, 0.1], [1, 0.3], [0, 1]], np.float32)
    >>> agglomerate(rows, 0.5, np.array([0, UNSEEDED, 1, UNSEEDED])).tolist()
    [0, 0, 2, 3]
    """
    labels = np.arange(len(rows))
    seeds = np.full(len(rows), UNSEEDED) if seeds is None else seeds
    is_seeded = seeds != UNSEEDED
    for seed in np.unique(seeds[is_seeded]):
        labels[seeds == seed] = np.argmax(seeds == seed)
    alive = labels == np.arange(len(rows))
    centres = np.zeros_like(rows)
    for label in np.flatnonzero(alive):
        centres[label] = _centre(rows[labels == label])
    similarity = centres @ centres.T
    similarity[np.outer(is_seeded, is_seeded) | ~np.outer(alive, alive)] = -np.inf
    np.fill_diagonal(similarity, -np.inf)
    while similarity.size and similarity.max() >= threshold:
        kept, gone = np.unravel_index(similarity.argmax(), similarity.shape)
        labels[labels == gone] = kept
        is_seeded[kept] |= is_seeded[gone]
        alive[gone] = False
        centres[kept] = _centre(rows[labels == kept])
        row = np.where(alive & ~(is_seeded & is_seeded[kept]), centres @ centres[kept], -np.inf)
        row[kept] = -np.inf
        similarity[kept] = similarity[:, kept] = row
        similarity[gone] = similarity[:, gone] = -np.inf
    return labels


def _centre(rows: Floats) -> Floats:
    """Return the rows' weighted mean direction, which is shorter the more they are scattered."""
    mean = rows.sum(axis=0) / max(np.linalg.norm(rows, axis=1).sum(), 1e-9)
    return np.asarray(mean / max(float(np.linalg.norm(mean)), 1e-9) ** _LOOSENESS, np.float32)


def _seed_labels(core: CoreTerms, families: list[list[SeedAspect]]) -> Ints:
    """Give each core term the number of the family of seed aspects that lists it, or UNSEEDED.

    A term that is listed only as related stays unseeded if these reviews use it in another sense.
    """
    labels = np.full(len(core.terms), UNSEEDED)
    members = [(seed, number) for number, family in enumerate(families) for seed in family]
    for seed, number in sorted(members, key=lambda member: member[0].user_defined):
        listed = dict.fromkeys(families[number][0].all_terms + seed.all_terms)
        for term in filter(core.rows.__contains__, seed.all_terms):
            others = core.centroid(other for other in listed if other != term)
            if term in seed.terms or core.vectors[core.rows[term]] @ others >= _FITS_SEED:
                labels[core.rows[term]] = number
    return labels


def _absorb_hyponyms(core: CoreTerms, seeded: list[Cluster], others: list[Cluster]) -> None:
    """Move clusters that are kinds of a broad seed aspect into it, closest first: tacos to food."""

    def centroid(cluster: Cluster) -> Floats:
        return unit(core.weighted_broadly[core.rows_of(cluster.terms)].sum(axis=0))

    is_broad = np.array([any(seed.broad for seed in cluster.seeds) for cluster in seeded])
    centroids = [centroid(cluster) for cluster in others]
    seeded_centroids = np.array([centroid(cluster) for cluster in seeded])
    while others and seeded:
        cosines = np.array(centroids) @ seeded_centroids.T
        nearest = cosines.argmax(axis=1)
        closeness = cosines.max(axis=1) * is_broad[nearest]
        if closeness.max() * core.space.cosine_scale < _KIND_OF:
            return
        child = int(closeness.argmax())
        parent = nearest[child]
        seeded[parent].terms += others.pop(child).terms
        seeded_centroids[parent] = centroid(seeded[parent])
        del centroids[child]
