"""Spells a sweep out: cells times a grid times seeds, each an ordinary run in its own folder."""

import itertools
import shlex
import urllib.parse
from collections.abc import Sequence
from typing import Any, NamedTuple

from etils import epath

from jaxslu.config import Config
from jaxslu.errors import UserError
from jaxslu.experiments import workdir
from jaxslu.experiments.config_file import override
from jaxslu.experiments.experiment import Experiment

MOST_MEMBERS = 10_000
TEST_KEYS = ("data.test", "asr.test_choice")  # They leave a trained model's words and labels be.

Settings = dict[str, str]  # Config keys and their values, as they were typed.


class Member(NamedTuple):
    cell: Settings
    experiment: Experiment
    tests: dict[str, Config]  # Its config with other test rows, by entry of `sweep.tests`.


def members(
    base: Config, grid: Sequence[str], seeds: Sequence[str], folder: epath.Path
) -> list[Member]:
    """Each entry of `grid` is KEY=VALUE,VALUE,... It replaces the config's own for that key."""
    axes = _axes(base.sweep.grid) | _axes(grid)
    cells = list(map(_settings, base.sweep.cells)) or [{}]
    if twice := {key for cell in cells for key in cell} & {*axes, "seed"}:
        raise UserError(f"sweep.cells sets {min(twice)}, and so does the grid or --seeds")
    tests = {entry: _settings(entry) for entry in base.sweep.tests}
    if any(key not in TEST_KEYS for test in tests.values() for key in test):
        raise UserError(f"sweep.tests may set only {' and '.join(TEST_KEYS)}")
    product = itertools.product(cells, *axes.values(), dict.fromkeys(seeds))
    points: list[Any] = list(itertools.islice(product, MOST_MEMBERS + 1))
    if not 0 < len(points) <= MOST_MEMBERS:
        raise UserError(f"a sweep must have from 1 to {MOST_MEMBERS:,} members")

    found = {}
    for fixed, *values, seed in points:
        cell = fixed | dict(zip(axes, values, strict=True))
        settings = cell | {"seed": seed}
        config = override(base, settings)
        name = ",".join(f"{k}={urllib.parse.quote(text, safe='')}" for k, text in settings.items())
        others = {entry: override(config, test) for entry, test in tests.items()}
        for other in others.values():
            workdir.protect(folder / name, other)
        found[name] = Member(cell, Experiment.at(config, folder / name), others)
    return list(found.values())


def _axes(grid: Sequence[str]) -> dict[str, list[str]]:
    axes: dict[str, list[str]] = {}
    for entry in grid:
        key, equals, values = entry.partition("=")
        if not equals or key in (*axes, "seed"):
            raise UserError(f"--grid={entry}: write KEY=A,B once for each key; seeds go in --seeds")
        axes[key] = list(dict.fromkeys(values.split(",")))
    return axes


def _settings(entry: str) -> Settings:
    try:
        return dict(word.split("=", 1) for word in shlex.split(entry))
    except ValueError:
        raise UserError(f"{entry!r} in the sweep: write KEY=VALUE KEY=VALUE ...") from None
