"""Cursors: a place in an index, in a form that is safe in a URL."""

from base64 import urlsafe_b64decode, urlsafe_b64encode

from ...models.errors import UserError


def cursor_at(entry: str) -> str:
    return urlsafe_b64encode(entry.encode()).decode().rstrip("=")


def entry_at(cursor: str | None) -> str | None:
    try:
        entry = urlsafe_b64decode(f"{cursor}==").decode() if cursor else None
    except ValueError:
        entry = ""
    if entry is not None and not entry[:1].isdigit():
        raise UserError("That is not a cursor. Pass the `next` of the page before, unchanged.")
    return entry
