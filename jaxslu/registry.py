"""Tasks by name. Each is imported only when it is used.

A task's package has `task.create(config)`, `model.restore(saved)`, in `rows` the functions
`load_splits(data)`, `scored_rows(path)` and `fingerprint(data)`, and in `commands`:

  predict(model, path, **options)                whole JSON lines, as bytes
  evaluate(data, models, predictions, **options) a `jaxslu.report.Evaluation`
  claims(data, predictions)                      whether these are its files (slu takes the rest)
  regressions(evaluation)                        optional: where the baseline did better

Options are the flags that the user set. A `predict` with the option `terminal` is told of one.
"""

import functools
import importlib
import inspect
import os
from collections.abc import Callable
from types import ModuleType
from typing import TYPE_CHECKING, Any, NamedTuple

from jaxslu.errors import UserError

if TYPE_CHECKING:
    from jaxslu.config import Config
    from jaxslu.store import SavedModel

TASKS = {name: f"jaxslu.{name}" for name in ("slu", "punctuation", "extraction")}


class Loaded(NamedTuple):
    task: str
    model: Any


def create_task(config: "Config") -> Any:
    """A `Trainee` whose `test(params)` gives a `jaxslu.report.Evaluation`."""
    return _module(config.task, "task").create(config)


def read(folder: str | os.PathLike[str], task: str | None = None) -> "SavedModel":
    """With `task`, a model of any other task is refused."""
    from jaxslu.store import load_folder

    saved = load_folder(folder)
    if saved.task not in TASKS:
        raise UserError(f"{folder} holds a {saved.task!r} model; upgrade jaxslu to open it")
    if task not in (None, saved.task):
        raise UserError(f"{folder} holds a model for {saved.task}; give one for {task}")
    return saved


def load(folder: str | os.PathLike[str], task: str | None = None) -> Loaded:
    saved = read(folder, task)
    restore = _module(saved.task, "model").restore
    try:
        return Loaded(saved.task, restore(saved))
    except (KeyError, TypeError) as error:
        raise UserError(f"{folder} is damaged ({error!r}); copy the model folder again") from error


def load_model(folder: str | os.PathLike[str], task: str | None = None) -> Any:
    return load(folder, task).model


def rows(task: str) -> ModuleType:
    return _module(task, "rows")


def commands(task: str) -> ModuleType:
    return _module(task, "commands")


def task_of_files(data: str, predictions: str) -> str:
    others = (task for task in TASKS if task != "slu")
    return next((task for task in others if commands(task).claims(data, predictions)), "slu")


def with_options(task: str, command: str, options: dict[str, Any]) -> Callable[..., Any]:
    """One of the task's commands, given the flags that the user set. It must know them all."""
    for name in options:
        if not has_option(task, command, name):
            raise UserError(f"--{name} does not apply to the {task} task; leave it out")
    return functools.partial(getattr(commands(task), command), **options)


def has_option(task: str, command: str, name: str) -> bool:
    return name in inspect.signature(getattr(commands(task), command)).parameters


def _module(task: str, name: str) -> ModuleType:
    return importlib.import_module(f"{TASKS[task]}.{name}")
