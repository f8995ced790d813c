"""Cursors: a place in a list that is ordered by time and id, in a form that is safe in a URL."""

from base64 import urlsafe_b64decode, urlsafe_b64encode

from ...models.errors import UserError
from ..reviews import Cursor


def cursor_at(time: int, name: str) -> str:
    """Encode the time and the id of a page's last item as a cursor."""
    return urlsafe_b64encode(f"{time} {name}".encode()).decode().rstrip("=")


def place_at(cursor: str | None) -> Cursor | None:
    """Decode a cursor into a time and an id, or raise `UserError` if it is not one of ours."""
    if not cursor:
        return None
    try:
        time, name = urlsafe_b64decode(f"{cursor}==").decode().split(" ", 1)
        if 0 <= int(time) < 2**63 and "\0" not in name:
            return int(time), name
    except ValueError:
        pass
    raise UserError("That is not a cursor. Pass the `next` of the page before, unchanged.")
