"""Prepared data on disk, found again by its content."""

import functools
import hashlib
import json
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from jaxslu.caches import cache_folder


def digest(value: Any) -> str:
    """A stable hash of anything that JSON can hold."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def cached(key: Any, write: Callable[[Path], None]) -> Path:
    """The folder that `write` filled for this key, now or in an earlier run."""
    root = cache_folder("prepared")
    folder = root / digest([key, _source_digest()])
    if not folder.exists():
        with tempfile.TemporaryDirectory(dir=root) as scratch:
            draft = Path(scratch) / "draft"
            draft.mkdir()
            write(draft)
            try:
                draft.rename(folder)
            except OSError:
                if not folder.exists():  # Otherwise another process was quicker.
                    raise
    return folder


@functools.cache
def _source_digest() -> str:
    """Any change to the code may change what it prepares, and nobody has to remember to say so."""
    files = sorted(Path(__file__).parent.parent.rglob("*.py"))
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()
