"""Give the rarer terms the aspect of the common terms that they resemble."""

from collections import Counter
from collections.abc import Container

import numpy as np

from ..lexicon.matcher import parts
from .grouping import Core, Group
from .stop_words import is_content_word

_MOST_ENCODED = 2500
_MOST_LISTED = 2000
_MOST_WORDS = 1000
_NEIGHBOURS = 5
_CENTRE_VOTE = 0.5
_ENOUGH = 0.3


def place_terms(
    terms: list[str],
    subjects: dict[str, str],
    set_aside: Container[str],
    groups: list[Group],
    core: Core,
) -> dict[str, int]:
    """Each term's group, by number. A term that resembles none is left out.

    The words within terms are placed too, so that phrases never seen before match by their head.
    """
    homes = {term: number for number, group in enumerate(groups) for term in group.terms}
    known = set(terms)
    words = Counter(word for term in terms for word in term.split() if word not in known)
    inner = [
        word for word, _ in words.most_common() if is_content_word(word) and word not in set_aside
    ]
    # The encoder is the costly step, so it is spared the rare phrases whose head word is known.
    unplaced = [term for term in terms if term not in homes and term not in subjects]
    unsure = [term for term in unplaced if term in core.rows or term.split()[-1] not in homes]
    homes |= _vote([*unsure[:_MOST_ENCODED], *inner[:_MOST_WORDS]], homes, groups, core)
    for rank, term in enumerate(terms):
        # The matcher finds a rare phrase by its head word, so the lexicon need not list it.
        subject = subjects.get(term)
        found = next((part for part in parts(subject or term) if part in homes), None)
        if found and (subject or rank < _MOST_LISTED):
            homes.setdefault(term, homes[found])
    return homes


def _vote(
    terms: list[str], homes: dict[str, int], groups: list[Group], core: Core
) -> dict[str, int]:
    if not homes:
        return {}
    vectors = core.space.embed(terms)
    cosines = vectors @ core.vectors[core.rows_of(homes)].T
    nearest = np.argsort(-cosines, axis=1, kind="stable")[:, :_NEIGHBOURS]
    votes = _CENTRE_VOTE * vectors @ np.array([core.centre(group.terms) for group in groups]).T
    ballots = np.arange(len(terms))[:, None], np.array(list(homes.values()))[nearest]
    np.add.at(votes, ballots, np.take_along_axis(cosines, nearest, axis=1) / _NEIGHBOURS)
    winners = zip(terms, votes.argmax(axis=1).tolist(), votes.max(axis=1), strict=True)
    return {term: number for term, number, vote in winners if vote * core.space.trust >= _ENOUGH}
