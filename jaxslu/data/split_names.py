"""Which split a row belongs to: by its `split` key, by its file's name, and by `PATH:split`."""

import itertools
import re
from collections.abc import Container, Iterable, Sequence
from pathlib import Path

from jaxslu.data.paths import identity, name_below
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


def splits_by_name(
    path: str, files: Iterable[Path], apart: Container[object] = ()
) -> dict[Path, str | None]:
    """The split of each file at `path`, by the names below what the user typed.

    `test_data.yml` is plain, and so is `atis_test.csv` beside `atis.csv` or `train.csv`. But
    `blood_test.yml` beside `greet.yml` may be either, and is refused unless its `identity` is
    among those that the user has set `apart` as dev or test data.
    """
    place, wanted = without_split(path)
    names = {file: () if wanted == ALL else name_below(place, file).parts for file in files}
    parts = {part: _parse(part) for part in set(itertools.chain(*names.values()))}
    kin: dict[tuple[str, ...], set[frozenset[str]]] = {}
    for said, rest in parts.values():
        kin.setdefault(rest, set()).add(said)
    hits = {part for part, (said, _) in parts.items() if said}
    single = {part for part in hits if len(parts[part][0]) == 1}
    plain = {part for part in single if not (rest := parts[part][1]) or len(kin[rest]) > 1}
    trusted = any("train" in parts[part][0] for part in plain) or all(
        hits.intersection(name) for name in names.values()
    )
    splits = {}
    for file, name in names.items():
        telling = plain.intersection(name) or (single.intersection(name) if trusted else ())
        splits[file] = strictest(*(split for part in telling for split in parts[part][0]))
        doubt = strictest(*(split for part in name for split in parts[part][0]))
        if not telling and doubt in ("dev", "test") and identity(file) not in apart:
            raise DataError(
                f"{file}: its name leaves open whether it holds {doubt} rows. If so, name it as "
                f"data.{doubt} or move it to a folder named {doubt}; if not, write {place}:{ALL}"
            )
    return splits


def _parse(name: str) -> tuple[frozenset[str], tuple[str, ...]]:
    """The splits among the words of a file's or folder's name, and its other words."""
    stem = name if split_named(Path(name).suffix[1:]) else Path(name).stem  # As in `eng.testa`.
    words = [(word[0].lower(), split_named(word[0])) for word in _WORD.finditer(stem)]
    rest = tuple(word for word, split in words if not split and word not in _FILLERS)
    return frozenset(split for _, split in words if split), rest
