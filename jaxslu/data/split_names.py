"""Which split a row belongs to: by its `split` key, by its file's name, and by `PATH:split`."""

import collections
import functools
import itertools
import re
from collections.abc import Callable, Container, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from jaxslu.data.paths import find_files, identity, name_below
from jaxslu.errors import DataError

SPLITS = ("train", "dev", "test")
ALL = "all"  # `PATH:all` is every row, whatever the names and keys say.

_NAMES = re.compile(
    r"(?:(?P<train>train|training)"
    r"|(?P<dev>dev|devel|development|val|valid|validation|testa)"
    r"|(?P<test>tests?|testing|tst|testb|devtest|eval|evaluation|h[eo]ld[-_ ]?out))"
    r"(?:set|data)?",
    re.IGNORECASE,
)
_WORD = re.compile(r"(?i:(?:h[eo]ld[-_ ]out|test[ab])(?![a-z]))|[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z]+")
_FILLERS = frozenset(("data", "dataset", "set", "split", "part", "of", "v"))


def split_named(name: str) -> str | None:
    """ "train", "dev" or "test", if `name` is one of their usual names."""
    return found.lastgroup if (found := _NAMES.fullmatch(name.strip())) else None


def split_of_key(value: object, source: str) -> str | None:
    """The split that a row's `split` key names, if it has one."""
    if not (name := "" if value is None else str(value).strip()):
        return None
    if not (split := split_named(name)):
        raise DataError(f"{source}: the split is {value!r:.40}; write train, dev or test")
    return split


def without_split(path: str) -> tuple[str, str | None]:
    """`PATH:split` as its two halves."""
    place, _, name = path.rpartition(":")
    split = ALL if name.lower() == ALL else split_named(name)
    return (place, split) if place and split and not Path(path).exists() else (path, None)


def strictest(*splits: str | None) -> str | None:
    """Where a row's key and its file's names disagree, it stays furthest from training."""
    return next((split for split in reversed(SPLITS) if split in splits), None)


def select[Row](rows: Sequence[Row], splits: Iterable[str | None], split: str) -> list[Row]:
    """The rows of one split. Those that name none are training rows."""
    return [row for row, own in zip(rows, splits, strict=True) if split in (own or "train", ALL)]


def listed(path: str, wanted: Callable[[Path], bool]) -> list[tuple[str, Path]]:
    """Each file at `path`, after its extension and the split that is asked of it."""
    place, split = without_split(path)
    return [(file.suffix.lower() + (split or ""), file) for file in find_files(place, wanted)[0]]


def splits_by_name(
    path: str, files: Iterable[Path], apart: Container[object] = ()
) -> dict[Path, str | None]:
    """The split of each file at `path`, by the names below what the user typed.

    `test_data.yml` is plain, and so is `atis_test.csv` beside `atis.csv` or `train.csv`. But
    `blood_test.yml` beside `greet.yml` may be either, and is refused unless its `identity` is
    among those that the user has set `apart` as dev or test data.
    """
    place, wanted = without_split(path)
    names = {
        file: () if wanted == ALL else tuple(map(_parse, name_below(place, file).parts))
        for file in files
    }
    kin = collections.defaultdict(set)  # Names that differ only in their splits.
    for name in itertools.chain(*names.values()):
        kin[name.rest].add(name.splits)
    single = {name for name in itertools.chain(*names.values()) if len(name.splits) == 1}
    plain = {name for name in single if not name.rest or len(kin[name.rest]) > 1}
    likely = {name for name in single if not name.is_title}
    trusted = (
        wanted in ("dev", "test")
        or any("train" in name.splits for name in plain)
        or all(likely.intersection(own) or identity(file) in apart for file, own in names.items())
    )
    splits = {}
    for file, own in names.items():
        telling = plain.intersection(own) or (likely.intersection(own) if trusted else ())
        splits[file] = strictest(*(split for name in telling for split in name.splits))
        doubt = strictest(*(split for name in own if not name.is_title for split in name.splits))
        if not telling and doubt in ("dev", "test") and identity(file) not in apart:
            raise DataError(
                f"{file}: its name leaves open whether it holds {doubt} rows. If so, name it as "
                f"data.{doubt} or move it to a folder named {doubt}; if not, write {place}:{ALL}"
            )
    return splits


class _Name(NamedTuple):
    """The words of a file's or folder's name."""

    splits: frozenset[str]
    rest: tuple[str, ...]

    @property
    def is_title(self) -> bool:
        """Such as `A_promising_test_for_pancreatic_cancer.md`, where "test" is only a word."""
        return len(self.rest) > 4


@functools.lru_cache(maxsize=256)
def _parse(name: str) -> _Name:
    stem = name if split_named(Path(name).suffix[1:]) else Path(name).stem  # As in `eng.testa`.
    words = [(word.lower(), split_named(word)) for word in _WORD.findall(stem)]
    rest = tuple(word for word, split in words if not split and word not in _FILLERS)
    return _Name(frozenset(split for _, split in words if split), rest)
