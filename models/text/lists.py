"""Lists under "Pros:" and "Cons:", or marked with + and -, which give each item its polarity."""

import numpy as np

from ..arrays import Bools, Ints
from .splitting import Case, Role

_POLARITIES = {Role.PROS: 1, Role.CONS: -1, Role.VERDICT: 0}
_MARKS = (Role.COLON, Role.DASH)
_OPPOSITE_WITHIN = 200


def read_lists(role: Ints, case: Ints, text: Ints) -> tuple[Ints, Bools]:
    """Give each token 1 in pros, -1 in cons or else 0, and say whether it is in a heading."""
    list_polarity = np.zeros(len(role), np.int64)
    in_heading = np.zeros(len(role), np.bool_)
    visible = np.flatnonzero(role != Role.IGNORED)
    role, case, text = role[visible], case[visible], text[visible]
    list_polarity[visible] = _signed_lines(role, text)
    words = np.flatnonzero((role >= Role.PROS) & (role <= Role.VERDICT))
    words = words[np.isin(role[words + 1], (*_MARKS, Role.LINE_BREAK))]
    if not len(words):
        return list_polarity, in_heading

    roles = role.tolist()
    headings: list[int] = []
    for at in words.tolist():
        in_list = bool(headings) and text[headings[-1]] == text[at]
        if _is_heading(roles, at, in_list, case[at] != Case.LOWER):
            headings.append(at)
    for at, following in zip(headings, [*headings[1:], None], strict=False):
        first = at + 1 + (roles[at + 1] in _MARKS)
        limit = following if following and text[following] == text[at] else None
        has_article = roles[at - 1] == Role.PRONOUN and roles[at - 2] >= Role.SYMBOL
        in_heading[visible[at - has_article : first]] = True
        list_polarity[visible[first : _list_end(roles, first, limit)]] = _POLARITIES[roles[at]]
    return list_polarity, in_heading


def _signed_lines(role: Ints, text: Ints) -> Ints | int:
    """Give each token the sign of its line. A "-" counts only if another line starts with "+"."""
    pluses = np.flatnonzero(role == Role.PLUS)
    pluses = pluses[role[pluses - 1] >= Role.LINE_BREAK]
    if not len(pluses):
        return 0
    opens_line = np.roll(role >= Role.LINE_BREAK, 1)
    marks, owners = role[opens_line], text[opens_line]
    signs = (marks == Role.PLUS) * 1 - ((marks == Role.DASH) & np.isin(owners, text[pluses]))
    by_token: Ints = signs[opens_line.cumsum() - 1]
    return by_token


def _is_heading(roles: list[int], at: int, in_list: bool, has_capital: bool) -> bool:
    # "The good:" is a heading, and "Not good: it leaks" is not.
    before = roles[at - 2] if roles[at - 1] == Role.PRONOUN else roles[at - 1]
    if roles[at + 1] == Role.COLON:
        return before >= Role.SYMBOL or in_list
    # "Good - but it leaks" opens no list, so a heading with no colon needs its opposite nearby.
    if before < Role.STOP and not (in_list and has_capital):
        return False
    return roles[at] == Role.VERDICT or any(_has_opposite(roles, at, step) for step in (1, -1))


def _has_opposite(roles: list[int], at: int, step: int) -> bool:
    opposite = Role.PROS if roles[at] == Role.CONS else Role.CONS
    for other in range(at, at + _OPPOSITE_WITHIN * step, step):
        if roles[other] == Role.TEXT_END:
            break
        if roles[other] == opposite and roles[other + 1] in (*_MARKS, Role.LINE_BREAK):
            return True
    return False


def _list_end(roles: list[int], first: int, next_heading: int | None) -> int:
    """Find a list's end: its paragraph's, or its sentence's if it is last and has no line break."""
    is_brief = next_heading is None and roles[first] != Role.LINE_BREAK
    limit = len(roles) if next_heading is None else next_heading
    has_items = False
    for at in range(first, limit):
        if roles[at] == Role.TEXT_END or (is_brief and roles[at] >= Role.STOP):
            return at
        if has_items and roles[at - 1] == roles[at] == Role.LINE_BREAK:
            return at
        has_items |= roles[at] != Role.LINE_BREAK
    return limit
