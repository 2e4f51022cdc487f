"""The files that a path, a folder or a glob stands for."""

import glob
import itertools
import os
from collections.abc import Callable
from pathlib import Path

from jaxslu.errors import DataError


def find_files(path: str, wanted: Callable[[Path], bool]) -> tuple[list[Path], list[Path]]:
    """The files to read, in a fixed order, and those in folders that are not `wanted`."""
    if not path or not (found := matches(Path(path).expanduser())):
        raise DataError(f"{path}: no such file or folder; paths start from {Path.cwd()}")
    files: dict[Path, None] = {}  # Ordered sets: a glob can reach a file twice.
    others: dict[Path, None] = {}
    for match in found:
        if not match.is_dir():
            files[match] = None
            continue
        for file in _walk(match):
            (files if wanted(file) else others)[file] = None
    if not files:
        raise DataError(f"{path}: the folder holds no file of a known format; name the file itself")
    return list(files), [file for file in others if file not in files]


def matches(path: Path) -> list[Path]:
    """The path itself if it exists, or what it finds as a glob. pathlib's takes no absolute one."""
    return [path] if path.exists() else sorted(map(Path, glob.glob(str(path), recursive=True)))  # noqa: PTH207


def name_below(path: str, file: Path) -> Path:
    """What a folder or glob adds to reach `file`; nothing if `path` is the file itself."""
    whole = Path(path).expanduser()
    fixed = itertools.takewhile(lambda part: glob.escape(part) == part, whole.parts)
    base = whole if whole.exists() else Path(*fixed)
    return file.relative_to(base) if file.is_relative_to(base) else Path()


def identity(file: str | Path) -> tuple[int, int] | None:
    """The same for all the names and links of one file. None if there is no such file."""
    try:
        status = Path(file).stat()
    except (OSError, ValueError):
        return None
    return status.st_dev, status.st_ino


def _walk(folder: Path) -> list[Path]:
    found = []
    for parent, folders, names in os.walk(folder, followlinks=True):
        here = Path(parent).resolve()
        folders[:] = [
            name
            for name in folders  # Not hidden, and no link back up the tree.
            if not name.startswith((".", "__")) and not here.is_relative_to((here / name).resolve())
        ]
        found += [Path(parent, name) for name in names if not name.startswith((".", "~$"))]
    return sorted(found)
