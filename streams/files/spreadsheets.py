"""Keeping a spreadsheet from running a customer's words as a formula."""

import re

_FORMULA = re.compile(r"'*(?:[\t\r]|\s*[-=+@＝＋－＠])")


def defused(cell: str) -> str:
    """The cell behind an apostrophe, if it could be taken for a formula.

    >>> defused("=1+1"), defused("Good"), restored(defused("'=1+1"))
    ("'=1+1", 'Good', "'=1+1")
    """
    return f"'{cell}" if _FORMULA.match(cell) else cell


def restored(cell: str) -> str:
    return cell[1:] if cell[:1] == "'" and _FORMULA.match(cell) else cell
