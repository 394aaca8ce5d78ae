"""The errors that a user is meant to read, and the exit statuses."""

COMPLETE, INCOMPLETE, BAD_INPUT = 0, 1, 2


class InputError(ValueError):
    """Bad input or configuration. The message names the file, the place and the cure."""
