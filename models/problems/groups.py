"""Group complaints into problems, or praise into strengths, and name and weigh each group."""

from collections import Counter
from collections.abc import Sequence
from math import log
from statistics import fmean

import numpy as np
from msgspec import Struct

from ..arrays import Bools, Doubles, Embed, Floats, Ints, unit
from ..quoting import width_of
from .clustering import (
    cluster,
    clustering_space,
    opposed_groups,
    split_by_fault,
)
from .hazards import EXAMPLES as HAZARD_EXAMPLES
from .hazards import KINDS as HAZARD_KINDS
from .hazards import hazards_in
from .opposites import scale_ends
from .spelling import Spelling, spelling_weight
from .terms import Terms
from .wording import is_story, name_of, specific_words

_EMPTY = """
    disappointed | what a disappointment | i returned it | it is going back to the store
    not for me | would not recommend it | it is terrible | i wanted to love it | never again
    not what i expected | it needs improvement | it did not work for me | the worst experience
    it is not perfect | i had some problems | it is okay | i do not like it | it is frustrating
    it is useless | it is limited | disgusting | i complained | one star | i love it | it is great
    i recommend it | i will buy it again | happy with it | exceeded my expectations | five stars
    so glad i bought it | we had a wonderful time | we will be back | thank you
    do not buy it | do not stay here | avoid it | you get what you pay for
"""
_EMPTY_BETWEEN = (0.55, 0.75)
"""The likeness to one of those at which a group begins to count as empty, and fully does."""
_VAGUE_BETWEEN = (0.2, 0.5)
"""A group also goes from not empty to empty as its clauses' mean vagueness crosses this range."""
_HAZARD_BETWEEN = (0.25, 0.45)
"""A group's `hazard` goes from 0 to 1 as the share of its clauses with one crosses this range."""
_COHESIVE_BETWEEN = (0.4, 0.62)
"""Its `cohesion` goes from 0 to 1 as its clauses' mean likeness to its name crosses this range."""
_HAZARD_BELONGS_ABOVE = 0.4
"""A hazard's clause stays in a group about something else if it is this like the rest."""
_FEWEST_TO_SPLIT = 45
"""A group with fewer clauses than this is never split by fault."""
_SHARED_SUBJECT = 0.5
"""To be split, this share of a group's clauses must name one subject."""
_GENERAL_TO_SPLIT = 0.25
"""To be split, a group must also have this much generality."""
_STANDS_ALONE = 10
"""A group is divided if this many of its clauses tell of a hazard, and as many do not."""
_FEW_CLAUSES = 200
"""Among fewer clauses than this, one may be a group of its own, and small groups are stricter."""
_SAME_ABOVE = 0.8
"""Two groups are one problem if their centres are this alike."""
_SAME_NAME_ABOVE = 0.66
"""They need be only this alike if their names have the same words."""
_SAME_HAZARD_ABOVE = 0.55
"""They need be only this alike if they are about the same hazard."""
_SAME_FAULT_ABOVE = 0.86
"""This replaces `_SAME_ABOVE` if the names of both groups have a subject."""
_SYNONYMS_ABOVE, _SYNONYMOUS_GROUPS_ABOVE = 0.52, 0.62
"""Two groups are also one problem if their names, and they themselves, are this alike."""
_EDGE_SIZES, _EDGES = (18, 35), (0.5, 0.8)
"""A clause leaves a group if it has less than a share of the median likeness to its centre.

The share rises between these two values as the group grows between these two sizes.
"""
_TYPICAL_ABOVE = (0.4, 0.69)
"""How typical a clause of a small or a large group must be. It suits only an adapter's vectors."""
_CHANCE_SIZES, _BELONGS_ABOVE = (7, 12), (0.48, 0.38)
"""The likeness that keeps a clause in a small group, at each of these sizes of group.

The smaller a group is, the likelier it is to have formed by chance.
"""
_COMPARED_WITH = 400
"""A clause's nearest fellow members are found among up to this many."""
_GENERAL_NAME = 0.7
"""The least generality of a group whose name does not say how."""
_NAMED_FROM = 60
"""At least this many of a group's most typical clauses are candidates for its name."""
_SHARED_WORDS = 0.12
"""A name gains up to this much for using only words that the group's other clauses use."""
_MOST_WITH_UNTAGGED = 20
"""A larger group is plain to see without the clauses that the tagger may have missed."""


class Group(Struct, array_like=True, gc=False):
    """Clauses that make one point. It holds their numbers and none of their words."""

    rows: list[int]
    """The most typical first."""
    named_by: int
    """The row of the clause that it takes its name from."""
    emptiness: float = 0
    """From 0 to 1, as are the rest: how far it is bare approval or disappointment."""
    generality: float = 0
    """How far it says only that some subject is good or bad, and not how."""
    hazard: float = 0
    """How far it is about a danger to people."""
    cohesion: float = 1
    """How surely its clauses say what its name says."""


def find_groups(
    clauses: Sequence[str],
    gists: Sequence[str],
    vectors: Floats,
    intensity: Sequence[float],
    vagueness: Floats | None,
    terms: Terms,
    embed: Embed,
) -> list[Group]:
    """Group clauses, whose order should be as good as random.

    `vectors` are those of the `gists`. `intensity`, from 0 to 1, is how surely each takes its side.
    A clause at 0 took none: it may join a small group, but founds none. `vagueness` is the chance
    that each names no specific problem. Only an encoder with an adapter gives it.
    """
    ends, hazard = scale_ends(gists), hazards_in(gists, vectors, embed(HAZARD_EXAMPLES))
    points, tagged = clustering_space(vectors, ends), np.array(intensity) > 0
    hazard[~tagged] = -1
    if weight := spelling_weight(gists):
        points = unit(np.hstack([points, weight * Spelling(gists).vectors(gists)]))
    found: list[Ints] = []
    # Hazards go first, so that they are among those that are linked however rare they are.
    order = np.argsort(hazard < 0, kind="stable")
    for rows in cluster(points, ends, order[tagged[order]]):
        if not len(rows) / 2 <= tagged[rows].sum() <= _MOST_WITH_UNTAGGED:
            rows = rows[tagged[rows]]
        if subject := _shared_subject([gists[row] for row in rows], terms):
            faults = split_by_fault(vectors[rows], ends[rows], embed([subject])[0])
            found += [_without_edge(rows[each], points) for each in faults]
        elif len(rows):
            found.append(_without_edge(rows, points))
    found = _with_hazards_apart(found, points, hazard)
    if are_few := tagged.sum() < _FEW_CLAUSES:
        alone = np.setdiff1d(np.flatnonzero(tagged), np.concatenate([hazard[:0], *found]))
        found += list(alone[:, None])
    found = [rows for rows in found if tagged[rows].any()]
    found.sort(key=len, reverse=True)
    names = [_best_name(rows, points, clauses, gists, intensity, terms) for rows in found]

    common = vectors.sum(axis=0) / (len(vectors) + 100) / 2
    empty, groups = unit(embed(_listed(_EMPTY)) - common), []
    for same in _same(found, names, gists, terms, points, ends, hazard):
        rows = np.concatenate([found[at] for at in same])
        # The first clauses are quoted, so they must be like the name as well as like the rest.
        typical = unit(points[rows].mean(axis=0)) + points[names[same[0]]]
        rows = rows[np.argsort(-points[rows] @ typical, kind="stable")]
        if vagueness is not None and len(rows) >= _EDGE_SIZES[0]:
            rows = _saying_the_name(rows, names[same[0]], points, np.take(intensity, rows))
        elif vagueness is not None and are_few:
            rows = rows[_belongs(rows, names[same[0]], points) | (hazard[rows] >= 0)]
        if not tagged[rows].any():
            continue
        core = rows[: (len(rows) + 1) // 2]
        centre = unit(vectors[core].mean(axis=0) - common)
        figures = (
            max(
                np.interp((empty @ centre).max(), _EMPTY_BETWEEN, (0, 1)),
                np.interp(
                    0 if vagueness is None else vagueness[rows].mean(), _VAGUE_BETWEEN, (0, 1)
                ),
            ),
            max(
                _generality([gists[row] for row in rows], terms),
                _GENERAL_NAME * (not terms.is_detailed(gists[names[same[0]]])),
            ),
            np.interp((hazard[rows] >= 0).mean(), _HAZARD_BETWEEN, (0, 1)),
            np.interp(np.mean(points[rows] @ points[names[same[0]]]), _COHESIVE_BETWEEN, (0, 1)),
        )
        groups.append(Group(rows.tolist(), names[same[0]], *np.round(figures, 2).tolist()))
    return [group for group in groups if group.emptiness < 1]


def harm(group: Group, reviews: int, stars_lost: float | None) -> float:
    """Weigh a problem for ranking. The weight grows more slowly than its number of reviews.

    >>> fire, quibble = Group([], 0, hazard=1), Group([], 0)
    >>> harm(fire, 4, 3.4) > harm(quibble, 400, 0.3)
    True
    """
    cost = 1 if stars_lost is None else max(stars_lost, 0) * reviews / (reviews + 2)
    danger = 1 + 15 * group.hazard * min(cost / 2, 1) ** 2
    usefulness = (1 - group.emptiness) * (1 - 0.8 * group.generality) * (1 + 2 * group.cohesion) / 3
    return float(reviews**0.8 * (0.5 + cost) * danger * usefulness)


def appeal(group: Group, reviews: int) -> float:
    """Weigh a strength for ranking.

    Generality costs less than in `harm`, since "great sound" tells a shopper more than "bad sound"
    tells a maker.
    """
    return reviews * (1 - group.emptiness) * (1 - 0.3 * group.generality)


def _without_edge(rows: Ints, points: Floats) -> Ints:
    """Drop a group's least typical clauses, most of which are about something else."""
    nearness = points[rows] @ points[rows].mean(axis=0)
    return np.extract(
        nearness >= np.interp(len(rows), _EDGE_SIZES, _EDGES) * np.median(nearness), rows
    )


def _belongs(rows: Ints, name: int, points: Floats) -> Bools:
    """Mark the clauses of a small group that are like its name and like its other clauses.

    Among few complaints, many have no true fellow, and meet in a group by chance.
    """
    own = points[rows]
    to_the_rest = (own * unit(own.sum(axis=0) - own)).sum(axis=1)
    needed = np.interp(len(rows), _CHANCE_SIZES, _BELONGS_ABOVE)
    belongs: Bools = (own @ points[name] + to_the_rest) / 2 >= needed
    return belongs


def _saying_the_name(rows: Ints, name: int, points: Floats, intensity: Doubles) -> Ints:
    """Keep the clauses that are like the name, the group's core and their nearest fellow members.

    The weights are those of a logistic regression on model-labelled clauses.
    """
    own, others = points[rows], points[rows[:: len(rows) // _COMPARED_WITH + 1]]
    fellows = np.sort(own @ others.T)[:, -max(len(others) // 10, 3) - 1 : -1].mean(axis=1)
    core = unit(own[: len(own) // 3].mean(axis=0))
    typical = 0.2 * own @ points[name] + 0.4 * own @ core + 0.4 * fellows + 0.07 * intensity
    needed = min(np.interp(len(rows), _EDGE_SIZES, _TYPICAL_ABOVE), np.median(typical))
    return np.extract(typical >= needed, rows)


def _with_hazards_apart(found: list[Ints], points: Floats, hazard: Ints) -> list[Ints]:
    """Gather each hazard's clauses that have no group, or are lost in one about something else."""
    strays = hazard.copy()
    for rows in found:
        rest = rows[hazard[rows] < 0]
        is_divided = min(len(rest), len(rows) - len(rest)) >= _STANDS_ALONE
        if len(rest) < (1 - _HAZARD_BETWEEN[0]) * len(rows) and not is_divided:
            near = points[rows] @ unit(points[rest].sum(axis=0)) > _HAZARD_BELONGS_ABOVE
            strays[rows[near] if 2 * len(rest) > len(rows) else rows] = -1
    gathered = [np.flatnonzero(strays == kind) for kind in range(HAZARD_KINDS)]
    gathered = [rows for rows in gathered if len(rows) > 1]
    moved = np.zeros(len(hazard), np.bool_)
    moved[np.concatenate([hazard[:0], *gathered])] = True
    return [rows[~moved[rows]] for rows in found] + gathered


def _same(
    found: list[Ints],
    names: list[int],
    gists: Sequence[str],
    terms: Terms,
    points: Floats,
    ends: Floats,
    hazard: Ints,
) -> list[list[int]]:
    """List the sets of groups that are one problem: very alike, or of one name or one hazard.

    The largest are first in `found`, and so in each of the lists.
    """
    if not found:
        return []
    centres = unit(np.array([points[rows].mean(axis=0) for rows in found]))
    alike = np.where(opposed_groups(ends, found), 0, centres @ centres.T)
    words = [specific_words(gists[row]) for row in names]
    kinds = [int(np.bincount(hazard[rows] + 1).argmax()) for rows in found]

    def is_same(one: int, other: int) -> bool:
        if bool(kinds[one]) != bool(kinds[other]) and len(found[other]) >= _STANDS_ALONE:
            return False
        near, shorter = alike[one, other], min(words[one], words[other], key=len)
        within = shorter <= words[one] & words[other] and not shorter <= terms.subjects
        one_name = near > _SAME_NAME_ABOVE and (within or words[one] == words[other])
        are_synonyms = points[names[one]] @ points[names[other]] > _SYNONYMS_ABOVE
        # "The room is small" and "the bathroom is small" are alike too, but are two problems.
        ours, theirs = words[one] & terms.subjects, words[other] & terms.subjects
        is_one_subject = not (ours and theirs and ours.isdisjoint(theirs))
        # One Chinese character, such as that for meat, is too little to tell.
        share_a_fault = any(len(word) > 1 for word in (words[one] & words[other]) - terms.subjects)
        names_agree = (are_synonyms or share_a_fault) and is_one_subject
        one_name |= near > _SYNONYMOUS_GROUPS_ABOVE and names_agree
        # Two faults of one subject, or one fault of two, are much alike by that alone.
        above = _SAME_FAULT_ABOVE if ours and theirs else _SAME_ABOVE
        return bool(near > above or one_name or kinds[one] == kinds[other] > 0)

    same: dict[int, list[int]] = {}
    for at in range(len(found)):
        earlier = np.flatnonzero(alike[at, :at] > _SAME_HAZARD_ABOVE).tolist()
        heads = [each for each in earlier if each in same and is_same(each, at)]
        same.setdefault(max(heads, key=alike[at].__getitem__, default=at), []).append(at)
    return list(same.values())


def _generality(gists: list[str], terms: Terms) -> float:
    """Return the share of a group's more typical half that judges a subject without saying how."""
    core = gists[: (len(gists) + 1) // 2]
    return fmean(not terms.is_detailed(gist) for gist in core[:: len(core) // 50 + 1])


def _shared_subject(gists: list[str], terms: Terms) -> str | None:
    """Return what a large group is about, if that may be all that its clauses have in common."""
    if len(gists) < _FEWEST_TO_SPLIT or _generality(gists, terms) < _GENERAL_TO_SPLIT:
        return None
    counts = Counter(subject for gist in gists for subject in terms.subjects_in(gist))
    shared = [subject for subject, count in counts.items() if count >= _SHARED_SUBJECT * len(gists)]
    return max(shared, key=lambda subject: (len(subject), counts[subject], subject), default=None)


def _best_name(
    rows: Ints,
    points: Floats,
    clauses: Sequence[str],
    gists: Sequence[str],
    intensity: Sequence[float],
    terms: Terms,
) -> int:
    """Choose the row of a clause that is typical, short and often repeated, and says how."""
    candidates = rows[: max(_NAMED_FROM, min(len(rows) // 3, 4 * _NAMED_FROM))].tolist()
    nearness = points[candidates] @ unit(points[rows].mean(axis=0))
    names = [name_of(clauses[row]) for row in candidates]
    repeats, words = Counter(names), [specific_words(gists[row]) for row in candidates]
    uses = Counter(word for own in words for word in own)
    has_words = all(word.isascii() for word, _ in uses.most_common(1))

    def merit(at: int) -> float:
        name, width = names[at], width_of(names[at])
        brevity = -0.002 * width - 0.004 * max(width - 40, 0) - 0.02 * max(9 - width, 0)
        row = candidates[at]
        telling = 0.1 * terms.is_detailed(gists[row]) + 0.2 * intensity[row] - 0.07 * is_story(name)
        # A word that few others use, as "couch" in "stains on the couch", makes a name too narrow.
        shared = min((uses[word] for word in words[at]), default=0) / len(candidates)
        telling += _SHARED_WORDS * shared**0.5 * has_words
        return float(nearness[at] + brevity + 0.02 * log(repeats[name]) + telling)

    return int(candidates[max(range(len(candidates)), key=merit)])


def _listed(phrases: str) -> list[str]:
    return [each.strip() for line in phrases.strip().splitlines() for each in line.split("|")]
