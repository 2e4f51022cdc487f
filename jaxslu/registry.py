"""Tasks by name. Each is imported only when it is used."""

import importlib
import os
from typing import TYPE_CHECKING, Any

from jaxslu.errors import UserError

if TYPE_CHECKING:
    from ml_collections import ConfigDict

# A task's package has `task.create(config)` and `model.restore(saved)`.
TASKS = {name: f"jaxslu.{name}" for name in ("slu", "punctuation", "extraction")}


def create_task(config: "ConfigDict") -> Any:
    """A `jaxslu.task.Task` whose `test(params)` gives a `jaxslu.report.Evaluation`."""
    return importlib.import_module(f"{TASKS[config.task]}.task").create(config)


def load_model(folder: str | os.PathLike[str]) -> Any:
    from jaxslu.store import load_folder

    saved = load_folder(folder)
    if saved.task not in TASKS:
        raise UserError(f"{folder} holds a {saved.task!r} model; upgrade jaxslu to open it")
    return importlib.import_module(f"{TASKS[saved.task]}.model").restore(saved)
