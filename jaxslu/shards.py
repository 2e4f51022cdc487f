"""One task's part of a job array, as `--shard=I/N` names it."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from jaxslu.errors import UserError


class Shard(NamedTuple):
    index: int  # type: ignore[assignment]
    count: int  # type: ignore[assignment]

    def take[T](self, items: Sequence[T]) -> Sequence[T]:
        """This shard's items. Shards are contiguous, so their outputs concatenate in order."""
        size = len(items)
        return items[size * self.index // self.count : size * (self.index + 1) // self.count]


def parse_shard(text: str) -> Shard:
    match = re.fullmatch(r"(\d{1,9})/(\d{1,9})", text)
    if not match or int(match[1]) >= int(match[2]):
        raise UserError(f"--shard={text}: write I/N, with I from 0 to N - 1, such as 0/4")
    return Shard(int(match[1]), int(match[2]))
