"""How much one record may hold. Each limit is far above anything that a customer writes."""

import reprlib

from ...models.errors import UserError

MAX_RECORD_BYTES = 2 * 1024 * 1024
MAX_TEXT_LENGTH = 200_000
MAX_NAME_LENGTH = 500
"""This limit is for ids, categories, regions and product names."""
MAX_SPANS = 1000
MAX_NESTING = 32
MAX_EXTRA_BYTES = 8 * 1024
MAX_CATEGORIES = 1000
FIRST_YEAR, LAST_YEAR = 1990, 2099

TOO_LONG = f"the record is longer than {MAX_RECORD_BYTES:,} bytes"
TOO_DEEP = f"the record is nested more than {MAX_NESTING} levels deep"


class BadRecord(UserError):  # noqa: N818
    """One record cannot be used. The records around it can."""


def abbreviated(value: object) -> str:
    """Show a value briefly and on one line, for use in an error message."""
    shown = reprlib.repr(value)
    return shown if len(shown) <= 40 else f"{shown[:40]}..."
