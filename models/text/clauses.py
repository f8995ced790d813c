"""Cut sentences into clauses, each of which makes about one point."""

import numpy as np

from ..arrays import Bools, Ints
from .segments import Segments
from .splitting import Role, SplittingRules

_SHORTEST = 4
"""In words. A comma or "and" does not cut off less, which keeps "the fit and the colour" whole."""


def clause_bounds(words: Segments, rules: SplittingRules) -> Ints:
    """Return the bounds of the clauses: clause `i` is words `bounds[i]` up to `bounds[i + 1]`.

    >>> from ..languages.english.splitting import SPLITTING as ENGLISH
    >>> from .segments import segment
    >>> words = segment(["Soft, but the zip broke and it will not close."], ENGLISH)
    >>> clause_bounds(words, ENGLISH).tolist()
    [0, 2, 6, 12]
    """
    role = words.role
    before, after = np.roll(role, 1), np.roll(role, -1)
    opens = np.zeros(len(role), np.bool_)
    opens[words.bounds[:-1]] = True
    # "For a while" and "not yet." contrast nothing.
    is_noun = (before == Role.PRONOUN) & (after > Role.CONTRAST)
    opens |= _fitting((role == Role.CONTRAST) & ~is_noun, opens, left=1, right=3)
    pauses = (before == Role.COMMA) | (before == Role.ELLIPSIS)
    pauses |= (before == Role.DASH) & ~words.touches
    if not rules.syllabic:
        joins = role == Role.CONJUNCTION
        pauses &= joins | (role == Role.PRONOUN) | (before != Role.COMMA)
        pauses |= joins & (after == Role.PRONOUN)
    opens |= _fitting(pauses, opens, left=_SHORTEST, right=_SHORTEST + 1)
    return np.append(np.flatnonzero(opens), len(role))


def _fitting(cuts: Bools, opens: Bools, left: int, right: int) -> Bools:
    """Keep the cuts that leave at least `left` words before them and `right` words after them."""
    at = np.flatnonzero(cuts & ~opens)
    firm = np.append(np.flatnonzero(opens), len(opens))
    following = np.searchsorted(firm, at)
    previous = np.maximum(firm[following - 1], np.append(0, at)[:-1])
    fitting = np.zeros_like(opens)
    fitting[at[(at - previous >= left) & (firm[following] - at >= right)]] = True
    return fitting
