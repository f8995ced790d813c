"""The errors for anything that the user can put right."""


class UserError(Exception):
    """A mistake in input or set-up. Its message is one line that names the cause and the cure."""


class UnavailableError(UserError):
    """A server or the disk is out of reach. Nothing was half done, and a retry may work."""


class NotFoundError(UserError):
    """There is no such category, product, aspect, user or review."""
