"""Mistakes that a user can mend. Commands print these as one line, without a traceback."""


class UserError(Exception):
    """The message names the file, line or flag at fault, and the remedy."""


class DataError(UserError):
    """A data file cannot be read as it stands. The message starts with `file:line:`."""
