"""The errors for anything that the user can put right."""

import re

_FOLDERS = re.compile(r"(?<![\w:/.])(?:/[^\s/'\"]+)+/")


class UserError(Exception):
    """A mistake in input or set-up. Its message is one line that names the cause and the cure."""


class UnavailableError(UserError):
    """A server or the disk is out of reach. Nothing was half done, and a retry may work."""


class NotFoundError(UserError):
    """There is no such category, product, aspect, user or review."""


def without_paths(message: str) -> str:
    """Remove the server's folders from an error's message, for a reader on another machine.

    >>> without_paths("/srv/models/mine/config.json is not JSON, unlike acme/encoder.")
    'config.json is not JSON, unlike acme/encoder.'
    """
    return _FOLDERS.sub("", message)
