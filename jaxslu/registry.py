"""Tasks by name. Each is imported only when it is used.

A model folder names its task and nothing else, so opening one can reach only what is listed here,
registered, or installed under the entry-point group `jaxslu.tasks`.
"""

import os
import pkgutil
from typing import TYPE_CHECKING, NamedTuple

from jaxslu.config import Config
from jaxslu.errors import UserError

if TYPE_CHECKING:
    from jaxslu.store import SavedModel
    from jaxslu.tasks import Task
    from jaxslu.tasks.learner import NetworkLearner
    from jaxslu.tasks.scorer import Model

BUILT_IN = ("slu", "punctuation", "extraction")
GROUP = "jaxslu.tasks"

_registered: dict[str, "Task"] = {}


class Loaded(NamedTuple):
    task: "Task"
    model: "Model"


def register(task: "Task") -> None:
    """Lets this process train and open models of a task of your own."""
    if task.name in BUILT_IN:
        raise ValueError(f"jaxslu has a task named {task.name!r}; give yours another name")
    _registered[task.name] = task


def find(name: str) -> "Task":
    if name in BUILT_IN:
        return pkgutil.resolve_name(f"jaxslu.{name}.task:TASK")
    if name not in _registered:
        from importlib.metadata import entry_points

        installed = entry_points(group=GROUP)
        if name not in installed.names:
            known = ", ".join(dict.fromkeys([*BUILT_IN, *_registered, *sorted(installed.names)]))
            raise UserError(
                f"the task must be one of {known}, not {name!r}; for another, upgrade jaxslu or "
                "install the package that has it"
            )
        _registered[name] = installed[name].load()
    return _registered[name]


def task_of_files(*paths: str) -> "Task":
    """The task that claims any of these files. Intents and slots take what is left."""
    tasks = map(find, [*BUILT_IN, *_registered])
    return next((t for t in tasks if any(map(t.reader(Config()).claims, paths))), find("slu"))


def trainee(config: Config) -> "NetworkLearner":
    """The config's network and data, for those who drive the training loop themselves."""
    from jaxslu.tasks.learner import NetworkLearner

    if not isinstance(learner := find(config.task).learner(config), NetworkLearner):
        raise UserError("this config's model is counted, and has no training steps")
    return learner


def read(folder: str | os.PathLike[str], task: str | None = None) -> "SavedModel":
    """With `task`, a model of any other task is refused."""
    from jaxslu.store import load_folder

    saved = load_folder(folder)
    if task not in (None, saved.task):
        raise UserError(f"{folder} holds a model for {saved.task}; give one for {task}")
    return saved


def load(folder: str | os.PathLike[str], task: str | None = None) -> Loaded:
    saved = read(folder, task)
    try:
        found = find(str(saved.task))
    except UserError as error:
        raise UserError(f"{folder}: {error}") from None
    try:
        return Loaded(found, found.restore(saved))
    except (KeyError, TypeError) as error:
        raise UserError(f"{folder} is damaged ({error!r}); copy the model folder again") from error
