"""Keeps each result on disk as it arrives, so that a killed job loses none."""

import json
from contextlib import suppress
from pathlib import Path


class Journal:
    """Hypotheses by key, in a file of JSON lines that only ever grows."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self.entries: dict[str, list[str]] = {}
        path.parent.mkdir(parents=True, exist_ok=True)
        for line in path.read_bytes().splitlines() if path.exists() else ():
            with suppress(ValueError):  # A line that a kill cut short is just done again.
                key, hypotheses = json.loads(line)
                self.entries[key] = hypotheses

    def add(self, key: str, hypotheses: list[str]) -> None:
        self.entries[key] = hypotheses
        try:
            with self._path.open("a", encoding="utf-8") as file:
                # The line break comes first, to close a line that was cut short.
                file.write("\n" + json.dumps([key, hypotheses]))
        except OSError as error:
            error.filename = str(self._path)  # A full disk's error names no file.
            raise
