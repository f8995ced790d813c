"""Keeping a spreadsheet from running a customer's words as a formula."""

import re

_FORMULA = re.compile(r"'*(?:[\t\r]|\s*[-=+@＝＋－＠])")


def escape_formula(cell: str) -> str:
    """The cell behind an apostrophe, if it could be taken for a formula.

    >>> escape_formula("=1+1"), escape_formula("Good"), unescape_formula(escape_formula("'=1+1"))
    ("'=1+1", 'Good', "'=1+1")
    """
    return f"'{cell}" if _FORMULA.match(cell) else cell


def unescape_formula(cell: str) -> str:
    return cell[1:] if cell[:1] == "'" and _FORMULA.match(cell) else cell
