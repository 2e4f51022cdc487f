"""A run's work folder. It belongs to one config and one state of the data, for good."""

import contextlib
import dataclasses
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import filelock
from etils import epath

from jaxslu import encoders, registry
from jaxslu.config import PROJECT, Config, flatten
from jaxslu.data.overwriting import protect_inputs
from jaxslu.data.public import Library
from jaxslu.errors import UserError
from jaxslu.runtime.mesh import anyone, is_writer
from jaxslu.store.folder import folder_digest
from jaxslu.store.writing import is_remote, write_whole
from jaxslu.tasks.cache import digest

RECORD, LOCK = "run.json", ".lock"
# These change how a run is watched or saved, not what it learns.
INCIDENTAL = (
    "train.profile",
    "train.checkpoint_steps",
    "model.false_rejections",
    "verdict_margin",
    "text_rules",
)
# Keys that format 1 lacked, with the values that give its behaviour.
SINCE_FORMAT_1 = {"text_rules": 1, "model.intents": "paper", "train.folds": 1}


def identity(config: Config) -> dict[str, Any]:
    """What makes a run this run. Files count by content, so they may move."""
    keys = {
        key: value
        for key, value in config.flat().items()
        if key not in INCIDENTAL and not key.startswith(("data.", "sweep."))
    }
    keys["data"] = registry.find(config.task).reader(config).fingerprint()
    keys |= encoders.identity(config)
    if config.train.init_from:
        keys["train.init_from"] = folder_digest(config.train.init_from)
    return keys


def resumed(config: Config, folder: epath.Path) -> Config:
    """A run keeps the text rules that it began with, and one of format 1 its defaults."""
    with contextlib.suppress(OSError, ValueError, LookupError, TypeError):  # See `require_own`.
        began = dict(flatten(json.loads((folder / RECORD).read_bytes())["config"]))
        if "text_rules" in began:
            return config.changed({"text_rules": began["text_rules"]})
        return _as_format_1(config, began)
    return config


def choose(given: str | None, config_name: str, config: Config) -> epath.Path:
    """The folder that the user gave, or else one that only this run would choose."""
    if given:
        folder = epath.Path(given)
    else:
        stem = Path(config_name).name.replace(".py", "").replace(":", "-")
        rate = {"train.pretrained_rate": 1e-4}
        older = (identity(_as_format_1(config, own.flat() | rate)) for own in (config, Config()))
        names = [{k: v for k, v in keys.items() if k not in SINCE_FORMAT_1} for keys in older]
        *before, folder = (
            epath.Path(f"runs/{stem}-{digest(own)[:8]}") for own in (*names, identity(config))
        )
        folder = next((own for own in before if own.exists()), folder)
    return folder if is_remote(folder) else folder.expanduser().resolve()


def _as_format_1(config: Config, began: dict[str, Any]) -> Config:
    """Keys whose defaults have changed, and that nobody has set, take their values in `began`."""
    flat, changed = config.flat(), PROJECT | {"train.pretrained_rate": None}
    kept = {key: began[key] for key, default in changed.items() if flat[key] == default}
    return config.changed(kept | SINCE_FORMAT_1)


def protect(folder: epath.Path, config: Config, config_file: str = "") -> None:
    """Refuses a folder that holds, or lies within, anything that the config reads."""
    data, flat = config.data, config.flat()
    inputs = [*registry.find(config.task).reader(config).paths().values(), config.train.init_from]
    # A shipped config or encoder is only a name, which a folder may share.
    inputs += [flat[key] for key in encoders.identity(config)]
    inputs += [own for own in (config_file, config_file.rpartition(":")[0]) if Path(own).is_file()]
    protect_inputs("--workdir", folder, inputs, Library(data.root, False, data.language))


@contextlib.contextmanager
def claim(folder: epath.Path, config: Config, keys: dict[str, Any]) -> Iterator[None]:
    """Records the run in its folder, and keeps other processes out."""
    anyone(False)  # Waits for all to have checked the folder, so that none finds it half made.
    with contextlib.ExitStack() as held:
        if is_writer():
            folder.mkdir(parents=True, exist_ok=True)
            if not is_remote(folder):
                try:
                    held.enter_context(filelock.FileLock(str(folder / LOCK), blocking=False))
                except filelock.Timeout:
                    raise UserError(f"another process is training in {folder}") from None
            require_own(folder, keys)  # Another run may have come and gone meanwhile.
            record = {"identity": keys, "config": dataclasses.asdict(config)}
            write_whole(folder / RECORD, json.dumps(record, indent=2).encode())
        yield


def require_own(folder: epath.Path, keys: dict[str, Any]) -> None:
    """Refuses a folder that holds anything but this same run."""
    remedy = "choose another --workdir, or delete this one"
    if (folder / RECORD).exists():
        try:
            before = dict(json.loads((folder / RECORD).read_bytes()).get("identity", {}))
        except (ValueError, TypeError, AttributeError) as error:
            raise UserError(
                f"{folder / RECORD} is damaged ({error}); restore it from a copy, or {remedy}"
            ) from None
        # Keys that a later release added are not in an older record.
        changed = [key for key in before if keys.get(key, before[key]) != before[key]]
        if changed or not before:
            raise UserError(f"{folder} holds another run ({', '.join(changed)} changed); {remedy}")
    elif folder.exists() and any(not path.name.startswith(".") for path in folder.iterdir()):
        raise UserError(f"{folder} is not empty and holds no jaxslu run; {remedy}")
