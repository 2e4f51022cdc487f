"""Mistakes that a user can mend. Commands print these as one line, without a traceback."""

import importlib
from typing import Any


class UserError(Exception):
    """The message names the file, line or flag at fault, and the remedy."""


class DataError(UserError):
    """A data file cannot be read as it stands. The message starts with `file:line:`."""


def import_extra(module: str, extra: str) -> Any:
    """A module that only one of jaxslu's extras installs."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise UserError(f'{error.name} is missing; run: pip install "jaxslu[{extra}]"') from None
