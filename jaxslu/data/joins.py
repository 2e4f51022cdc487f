"""Gives rows the hypotheses of their recordings."""

from collections.abc import Hashable, Iterable, Sequence
from typing import NamedTuple

from jaxslu.data.example import Row
from jaxslu.data.recognisers import Recording, name_parts
from jaxslu.errors import DataError


class Joined(NamedTuple):
    partners: list[list[Recording]]  # For each row, its recordings.
    unused: list[Recording]

    def rows[R: Row](self, index: int, example: R) -> list[R]:
        """A row for each recording of `example`. They share its text, and so its group."""
        found = self.partners[index]
        return [
            example._replace(
                asr=recording.asr,
                simulated=recording.simulated,
                id=example.id if len(found) == 1 and example.id else recording.id,
            )
            for recording in found
        ] or [example]

    def all_rows[R: Row](self, examples: Sequence[R]) -> list[R]:
        return [row for index, example in enumerate(examples) for row in self.rows(index, example)]


def deal(keys: Sequence[Hashable], keyed: Iterable[tuple[Hashable, Recording]]) -> Joined:
    """Gives each recording to a row with its key. Rows that share a key take turns."""
    rows: dict[Hashable, list[int]] = {}
    for index, key in enumerate(keys):
        if key is not None:
            rows.setdefault(key, []).append(index)
    joined, turns = Joined([[] for _ in keys], []), dict.fromkeys(rows, 0)
    for key, recording in keyed:
        if key in rows:
            joined.partners[rows[key][turns[key] % len(rows[key])]].append(recording)
            turns[key] += 1
        else:
            joined.unused.append(recording)
    return joined


def by_name(
    keys: Sequence[Hashable], files: Sequence[tuple[Hashable, str]], recordings: list[Recording]
) -> Joined:
    """`files` pairs a row's key with the id or file name of one of its recordings."""
    ours, theirs = _comparable([file for _, file in files], [r.id or "" for r in recordings])
    owners: dict[str, dict[Hashable, str]] = {}
    for name, (key, file) in zip(ours, files, strict=True):
        owners.setdefault(name, {})[key] = file
    seen: dict[str, Recording] = {}
    for name, recording in zip(theirs, recordings, strict=True):
        if (first := seen.setdefault(name, recording)) is not recording:
            raise DataError(
                f"{recording.source}: the recording {name!r} is also at {first.source}; "
                'each needs its own id, and an n-best list goes in one JSON row, under "asr"'
            )
        if len(rivals := list(owners.get(name, {}).values())) > 1:
            raise DataError(
                f"{recording.source}: the recording {name!r} fits two rows, as {rivals[0]!r} and "
                f"as {rivals[1]!r}; give each its own name, or the recordings their folders"
            )
    named = ((next(iter(owners.get(n, ())), None), r._replace(id=n)) for n, r in seen.items())
    return deal(keys, named)


def _comparable(*sides: list[str]) -> list[list[str]]:
    """Each name as its stem, after its folders if both sides use some that tell names apart.

    In `audio/anna/1.wav`, `audio/bob/1.wav` and `asr/anna/1.json`, those are anna and bob.
    """
    parts = [list(map(name_parts, side)) for side in sides]
    used, telling = [], set[str]()
    for side in parts:
        folders = [set(own) for own in {tuple(name[:-1]) for name in side}] or [set()]
        used.append(set.union(*folders))
        telling |= used[-1] - set.intersection(*folders)
    kept = telling if telling.intersection(*used) else set()
    return [["/".join([*filter(kept.__contains__, n[:-1]), n[-1]]) for n in side] for side in parts]


def by_line(count: int, recordings: list[Recording], name: str) -> Joined:
    """The n-th row gets the n-th recording. Only empty lines may follow the last."""
    extra = recordings[count:]
    if len(recordings) < count or any(recording.id or any(recording.asr) for recording in extra):
        raise DataError(
            f"{name}: {len(recordings):,} hypotheses for {count:,} rows, so they "
            "cannot be joined by line; keep an empty line where nothing was recognised, or join "
            "by id or through --recordings"
        )
    return Joined([[recording] for recording in recordings[:count]], [])
