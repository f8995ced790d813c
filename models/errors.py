"""The error for anything that the user can put right."""


class UserError(Exception):
    """A mistake in input or set-up. Its message is one line that names the cause and the cure."""
