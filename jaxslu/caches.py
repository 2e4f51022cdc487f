"""Where compiled programs and prepared data are kept between runs. Safe to delete."""

import os
from pathlib import Path

from jaxslu.errors import UserError


def cache_folder(name: str) -> Path:
    """A folder under $JAXSLU_CACHE that only its owner can read: it holds users' text."""
    home = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    folder = Path(os.environ.get("JAXSLU_CACHE") or home / "jaxslu") / name
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise UserError(f"{error}; set JAXSLU_CACHE to a folder that you can write to") from None
    return folder
