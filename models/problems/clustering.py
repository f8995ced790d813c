"""Group clauses that make the same point.

Average linkage proposes groups, groups that say the same are merged, and then each clause joins the
nearest one if it is clearly nearer to that than to any other.
"""

import numpy as np

from ..arrays import Bools, Floats, Ints, unit

_CENTRING = 0.85
"""The share of the clauses' mean direction that is taken out of each one's vector."""
_CENTRING_PRIOR = 100
"""With fewer clauses than this, their mean may be one problem, and little of it is taken away."""
_SCALE_WEIGHT = 0.35
"""The weight of a clause's ends of scales, such as "small", beside its vector's 1."""
_LINKED_AT_ONCE = 4000
"""Linkage takes time and memory in proportion to the square of this number of clauses."""
_ROUNDS = 3
"""The most rounds that link clauses into new groups."""
_SETTLING_ROUNDS = 3
"""How many rounds follow that only merge groups and reassign clauses."""
_NEIGHBOURS = 30
"""How many of a clause's nearest neighbours show how crowded its region is."""
_CROWDING = 0.6
"""Two clauses count as less alike by this share of how alike each is to its neighbours."""
_CLAUSES, _LEAST_ALIKE = (5, 40, 160), (0.55, 0.3, 0.13)
"""How alike a group's clauses must be, at each of these numbers of clauses in all.

Few clauses are hardly centred, so the fewer they are the more alike a group must be.
"""
_LINKED_ABOVE = 0.09
_MERGED_ABOVE = 0.78
"""Two groups are merged if their centres are this alike."""
_AS_IF_MORE = 10
"""A group's centre is taken to be as steady as if it had this many more clauses."""
_RIVALRY = 0.6
"""This share of a clause's likeness to the second nearest group counts against the nearest."""
_GROUP_SIZES, _JOINS_ABOVE = (15, 60), (0.18, 0.28)
"""The margin by which a clause joins a group, at each of these sizes of group.

A small group needs every wording that it can get. A large one can afford to be strict.
"""
_SURELY_JOINS_ABOVE = 0.7
_SHARED_SCALE = 0.3
"""A group is about a scale if this share of its clauses name one of that scale's ends."""
_SPLIT_SIZES, _SAME_FAULT_ABOVE = (45, 90), (0.1, 0.25)
"""A group that is split by fault is linked more strictly as it grows between these sizes."""
_SPLIT_CENTRING = 0.5
_SPLIT_SCALE_WEIGHT = 0.5
_BLOCK = 4096


def clustering_space(vectors: Floats, scale_ends: Floats) -> Floats:
    """Turn vectors into unit points for clustering, centred and with opposites set apart."""
    mean = vectors.sum(axis=0) / (len(vectors) + _CENTRING_PRIOR)
    common, usual = unit(mean), np.linalg.norm(mean)
    points = np.hstack([vectors, _SCALE_WEIGHT * unit(scale_ends)])
    own = points[:, : len(common)]
    for start in range(0, len(own), _BLOCK):
        block = own[start : start + _BLOCK]
        # A clause loses no more than it has, or all that differ from the rest would be alike.
        block[:] = unit(block - np.outer(_CENTRING * (block @ common).clip(0, usual), common))
    points /= np.maximum(np.linalg.norm(points, axis=1, keepdims=True), 1e-9)
    return points


def cluster(points: Floats, scale_ends: Floats, order: Ints) -> list[Ints]:
    """Return each group's rows, the most typical first. A clause like no other is in no group.

    `points` come from `clustering_space`. The first few thousand rows in `order` are linked;
    any later rounds link those that no group took, which finds the rare problems.
    """
    groups: list[Ints] = []
    waiting = order
    for _ in range(_ROUNDS):
        sample, waiting = np.split(waiting, [_LINKED_AT_ONCE])
        groups += [sample[rows] for rows in _linked(points[sample], scale_ends[sample])]
        groups = _joined(points, scale_ends, _merged(points, scale_ends, groups))
        waiting = waiting[~np.isin(waiting, np.concatenate([[], *groups]))]
        if not len(waiting):
            break
    for _ in range(_SETTLING_ROUNDS):
        groups = _joined(points, scale_ends, _merged(points, scale_ends, groups))
    return groups


def split_by_fault(vectors: Floats, scale_ends: Floats, subject: Floats) -> list[Ints]:
    """Divide clauses about one subject, such as the pool, by what they say of it."""
    said = unit(vectors - np.outer(vectors @ subject, subject))
    said = unit(said - _SPLIT_CENTRING * said.mean(axis=0))
    points = unit(np.hstack([said, _SPLIT_SCALE_WEIGHT * unit(scale_ends)]))
    first, ends = points[:_LINKED_AT_ONCE], scale_ends[:_LINKED_AT_ONCE]
    above = float(np.interp(len(points), _SPLIT_SIZES, _SAME_FAULT_ABOVE))
    linked = _average_linkage(first @ first.T - _opposed(ends, ends), above)
    groups = [rows for rows in linked if len(rows) > 1]
    return _joined(points, scale_ends, _merged(points, scale_ends, groups))


def opposed_groups(scale_ends: Floats, groups: list[Ints]) -> Bools:
    """Mark each pair of groups that are about opposite ends of any scale."""
    shared = _shared_ends(scale_ends, groups)
    return _opposed(shared, shared)


def _linked(points: Floats, scale_ends: Floats) -> list[Ints]:
    """Propose groups by average linkage.

    Where many say nearly the same, a group must be tighter.
    """
    if len(points) < 2:
        return []
    alike = points @ points.T
    np.fill_diagonal(alike, 0)
    farther = max(len(points) - _NEIGHBOURS, 0)
    crowding = np.partition(alike, farther)[:, farther:].sum(axis=1) * (_CROWDING / _NEIGHBOURS / 2)
    crowding = np.maximum(crowding, (_least_alike(points) - _LINKED_ABOVE) / 2, dtype=np.float32)
    alike -= _opposed(scale_ends, scale_ends)
    alike -= crowding
    alike -= crowding[:, None]
    return [rows for rows in _average_linkage(alike, _LINKED_ABOVE) if len(rows) > 1]


def _least_alike(points: Floats) -> float:
    return float(np.interp(len(points), _CLAUSES, _LEAST_ALIKE))


def _average_linkage(alike: Floats, above: float) -> list[Ints]:
    """Cluster a similarity matrix, joining groups whose mean similarity is `above` or more."""
    from scipy.cluster.hierarchy import fcluster, linkage
    from scipy.spatial.distance import squareform

    tree = linkage(3 - squareform(alike, checks=False), "average")
    return _rows_by_label(fcluster(tree, 3 - above, "distance"))


def _merged(points: Floats, scale_ends: Floats, groups: list[Ints]) -> list[Ints]:
    """Merge the groups whose centres are nearly the same, unless they are opposites."""
    if len(groups) < 2:
        return groups
    sums, sizes = _sums(points, groups), np.array([len(rows) for rows in groups])
    # A few clauses give a noisy centre, so groups are compared as if each had more of its kind.
    within = ((sums**2).sum(axis=1) - sizes) / (sizes * (sizes - 1))
    signal = np.maximum(within, 0.1) + (1 - within) / (sizes + _AS_IF_MORE)
    centres = sums / (sizes * np.sqrt(signal))[:, None]
    alike = np.where(opposed_groups(scale_ends, groups), -1, np.minimum(centres @ centres.T, 1))
    same = _average_linkage(alike.astype(np.float32), _MERGED_ABOVE)
    return [np.concatenate([groups[at] for at in each]) for each in same]


def _joined(points: Floats, scale_ends: Floats, groups: list[Ints]) -> list[Ints]:
    """Give every clause to its nearest group, measured without that clause, or to none."""
    if not groups:
        return []
    sums, shared = _sums(points, groups), _shared_ends(scale_ends, groups)
    centres = unit(sums)
    needed = np.interp([len(rows) for rows in groups], _GROUP_SIZES, _JOINS_ABOVE)
    former = np.full(len(points), -1)
    for number, rows in enumerate(groups):
        former[rows] = number
    labels, nearness = np.full(len(points), -1), np.zeros(len(points), np.float32)
    for start in range(0, len(points), _BLOCK):
        block = slice(start, start + _BLOCK)
        own, alike = points[block], points[block] @ centres.T
        members = np.flatnonzero(former[block] >= 0)
        others = unit(sums[former[block][members]] - own[members])
        alike[members, former[block][members]] = (others * own[members]).sum(axis=1)
        alike[_opposed(scale_ends[block], shared)] = 0
        rows, best = np.arange(len(own)), alike.argmax(axis=1)
        nearness[block] = near = alike[rows, best]
        alike[rows, best] = 0
        is_clear = near - _RIVALRY * alike.max(axis=1) > needed[best]
        is_clear &= near > _least_alike(points)
        labels[block] = np.where(is_clear | (near > _SURELY_JOINS_ABOVE), best, -1)
    found = (rows for rows in _rows_by_label(labels) if labels[rows[0]] >= 0 and len(rows) > 1)
    return [rows[np.argsort(-nearness[rows], kind="stable")] for rows in found]


def _shared_ends(scale_ends: Floats, groups: list[Ints]) -> Floats:
    """Return the end of each scale that a group is about, if enough of its clauses name one."""
    naming = np.array([np.abs(scale_ends[rows]).mean(axis=0) for rows in groups])
    ends = np.where(_sums(scale_ends, groups) < 0, -1, 1)
    return np.asarray(ends * (naming >= _SHARED_SCALE), np.float32)


def _opposed(some: Floats, others: Floats) -> Bools:
    """Mark each pair of rows that are at opposite ends of any scale."""
    opposed: Bools = np.abs(some) @ np.abs(others).T > some @ others.T
    return opposed


def _sums(points: Floats, groups: list[Ints]) -> Floats:
    return np.array([points[rows].sum(axis=0) for rows in groups])


def _rows_by_label(labels: Ints) -> list[Ints]:
    order = np.argsort(labels, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(labels[order])) + 1)
