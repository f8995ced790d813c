"""Lists under "Pros:" and "Cons:", whose heading gives each item its polarity."""

import numpy as np

from ..arrays import Bools, Ints
from .language import Role

_LEANS = {Role.PROS: 1, Role.CONS: -1, Role.VERDICT: 0}
_MARKS = (Role.COLON, Role.DASH)


def read_lists(role: Ints) -> tuple[Ints, Bools]:
    """For each token: 1, -1 or 0 by the list that it is in, and whether it is in a heading."""
    lean = np.zeros(len(role), np.int64)
    in_heading = np.zeros(len(role), np.bool_)
    words = np.flatnonzero((role >= Role.PROS) & (role <= Role.VERDICT))
    words = words[np.isin(role[words + 1], (*_MARKS, Role.LINE_BREAK, Role.IGNORED))]
    if not len(words):
        return lean, in_heading

    visible = np.flatnonzero(role != Role.IGNORED)
    roles = role[visible].tolist()
    headings: list[int] = []
    for at in np.searchsorted(visible, words).tolist():
        if _is_heading(roles, at, headings[-1] if headings else None):
            headings.append(at)
    for at, limit in zip(headings, [*headings[1:], len(roles)], strict=False):
        first = at + 1 + (roles[at + 1] in _MARKS)
        in_heading[visible[at:first]] = True
        lean[visible[first : _list_end(roles, first, limit)]] = _LEANS[roles[at]]
    return lean, in_heading


def _is_heading(roles: list[int], at: int, last_heading: int | None) -> bool:
    # "The good:" is a heading, and "Not good: it leaks" is not.
    before = roles[at - 2] if roles[at - 1] == Role.PRONOUN else roles[at - 1]
    if roles[at + 1] == Role.COLON:
        return before >= Role.SYMBOL or (
            last_heading is not None and Role.TEXT_END not in roles[last_heading:at]
        )
    # "Good - but it leaks" opens no list, so a heading with no colon needs its opposite nearby.
    if before < Role.STOP or roles[at + 1] not in (Role.DASH, Role.LINE_BREAK):
        return False
    return roles[at] == Role.VERDICT or any(_has_opposite(roles, at, step) for step in (1, -1))


def _has_opposite(roles: list[int], at: int, step: int) -> bool:
    opposite = Role.PROS if roles[at] == Role.CONS else Role.CONS
    for other in range(at, at + 200 * step, step):
        if roles[other] == Role.TEXT_END:
            break
        if roles[other] == opposite and roles[other + 1] in (*_MARKS, Role.LINE_BREAK):
            return True
    return False


def _list_end(roles: list[int], first: int, limit: int) -> int:
    """A list beside its heading ends with the sentence; one below it, with the paragraph."""
    below = roles[first] == Role.LINE_BREAK
    has_items = False
    for at in range(first, limit):
        if roles[at] == Role.TEXT_END or (not below and roles[at] >= Role.STOP):
            return at
        if has_items and roles[at - 1 : at + 1] == [Role.LINE_BREAK] * 2:
            return at
        has_items |= roles[at] != Role.LINE_BREAK
    return limit
