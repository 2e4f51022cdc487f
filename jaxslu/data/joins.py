"""Gives rows the hypotheses of their recordings."""

from collections.abc import Hashable, Iterable, Sequence
from typing import NamedTuple

from jaxslu.data.example import Example
from jaxslu.data.recognisers import Recording, recording_key
from jaxslu.errors import DataError


class Joined(NamedTuple):
    partners: list[list[Recording]]  # For each row, its recordings.
    unused: list[Recording]

    def rows(self, index: int, example: Example) -> list[Example]:
        """A row for each recording of `example`. They share its text, and so its group."""
        found = self.partners[index]
        return [
            example._replace(
                asr=recording.asr,
                simulated=recording.simulated,
                id=example.id if len(found) == 1 and example.id else _id(recording),
            )
            for recording in found
        ] or [example]

    def all_rows(self, examples: Sequence[Example]) -> list[Example]:
        return [row for index, example in enumerate(examples) for row in self.rows(index, example)]


def _id(recording: Recording) -> str | None:
    return recording.id and recording_key(recording.id)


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
    keys: Sequence[Hashable], files: Iterable[tuple[Hashable, str]], recordings: list[Recording]
) -> Joined:
    """`files` pairs a row's key with the id or file name of one of its recordings."""
    owners = {recording_key(file): key for key, file in files}
    seen: dict[str | None, Recording] = {}
    for recording in recordings:
        if (first := seen.setdefault(_id(recording), recording)) is not recording:
            raise DataError(
                f"{recording.source}: the recording {_id(recording)!r} is also at {first.source}; "
                'each needs its own id, and an n-best list goes in one JSON row, under "asr"'
            )
    return deal(keys, ((owners.get(name or ""), recording) for name, recording in seen.items()))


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
