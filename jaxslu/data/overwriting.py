"""The one check that a command's output is none of its input, now or on its next run."""

import contextlib
import fnmatch
import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from jaxslu.data.paths import find_files, identity, matches
from jaxslu.data.public import NAMES, Library
from jaxslu.data.reading import files_of
from jaxslu.errors import UserError

Place = str | os.PathLike[str] | None


def protect_inputs(
    flag: str, output: Place, inputs: Iterable[Place], library: Library | None = None
) -> None:
    """Refuses an `output`, a file or a whole folder, that would replace or join an input.

    `inputs` are as the user typed them: files, folders, globs, `PATH:split`, built-in sets and
    model folders. What is unset or missing is passed over: its reader will say so.
    """
    if not output:
        return
    target = Path(output).expanduser().resolve()
    if target.exists() and not (target.is_file() or target.is_dir()):
        return  # A pipe or a terminal holds nothing to lose.
    # The same for hard links too, and for names in another case where the disk ignores case.
    own = identity(target)
    for given in [os.fspath(place) for place in inputs if place]:
        for file in _files(given, library or Library()):
            if file.resolve().is_relative_to(target) or (own and identity(file) == own):
                raise UserError(
                    f"{flag}: writing {output} would overwrite the input {file}; name another place"
                )
        if any(_would_find(place, target) for place in _places(given)):
            raise UserError(
                f"{flag}: {output} would become part of the input {given}; name a place outside it"
            )


def _places(given: str) -> list[Path]:
    """The path, and the same without a `:split`. `atis:test` is never the folder `atis`."""
    whole, head = Path(given).expanduser(), given.rpartition(":")[0]
    return [whole] if head in ("", *NAMES) or whole.exists() else [whole, Path(head).expanduser()]


def _files(given: str, library: Library) -> Iterator[Path]:
    for place in _places(given):
        yield from _under(place)
    with contextlib.suppress(UserError):  # Built-in sets, and files that come with a named one.
        yield from (file for _, file in files_of(given, library))


def _under(place: Path) -> list[Path]:
    try:
        return find_files(str(place), lambda _: True)[0]
    except UserError:
        return []


def _would_find(place: Path, target: Path) -> bool:
    """Whether a search of `place` would reach `target`, once that exists."""
    # Folders, each with the pattern that goes on from it.
    starts = [
        (folder, place.parts[depth:])
        for depth in range(len(place.parts) if place.exists() else 0, len(place.parts) + 1)
        for folder in matches(Path(*place.parts[:depth]))
    ]
    # A link inside a folder leads the search elsewhere.
    for folder in filter(Path.is_dir, matches(place)):
        starts += [(parent, ()) for parent in {file.parent for file in _under(folder)}]
    return any(
        target.is_relative_to(real := folder.resolve())
        and _fits(target.relative_to(real).parts, pattern)
        for folder, pattern in starts
    )


def _fits(names: Sequence[str], pattern: Sequence[str]) -> bool:
    """Whether the glob `pattern` matches `names` or a folder above it. Searches skip the hidden."""
    if not pattern:
        return not any(name.startswith(".") for name in names)
    if not names or (names[0].startswith(".") and not pattern[0].startswith(".")):
        return False
    if pattern[0] == "**":
        return _fits(names, pattern[1:]) or _fits(names[1:], pattern)
    return fnmatch.fnmatch(names[0], pattern[0]) and _fits(names[1:], pattern[1:])
