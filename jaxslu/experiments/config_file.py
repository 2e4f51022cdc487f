"""Reads `--config=FILE_OR_NAME[:ARGUMENT]` and the `--config.KEY=VALUE` flags after it."""

import difflib
import inspect
import math
import runpy
import traceback
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ml_collections import ConfigDict

from jaxslu import registry
from jaxslu.config import KEYS, Config, Key, defaults, flatten
from jaxslu.errors import UserError

PREFIX = "--config."


def load_config(name: str, overrides: Sequence[str] = ()) -> Config:
    """The config of a file or shipped name, with `--config.KEY=VALUE` overrides applied."""
    config, typed = _run_file(*_locate(name)), {}
    for flag in overrides:
        key, equals, text = flag.removeprefix(PREFIX).partition("=")
        if not flag.startswith(PREFIX):
            raise UserError(f"unexpected argument {flag!r}; write {PREFIX}KEY=VALUE")
        if not equals and _known(key).kind is not bool:
            raise UserError(f"{flag} needs a value: write {flag}=VALUE")
        typed[key] = text if equals else "true"
    return override(config, typed)


def override(config: Config, typed: Mapping[str, str]) -> Config:
    """Sets dotted keys from the text that a user typed, and refuses values that make no sense."""
    for key, text in typed.items():
        kind = _known(key).kind
        try:
            config = config.changed({key: None if text == "None" else _parse(kind, text)})
        except (KeyError, ValueError, OverflowError):
            wanted = {bool: "true or false", int: "a whole number", float: "a number"}[kind]
            raise UserError(f"config key {key} takes {wanted}, not {text!r}") from None
    for key, value in config.flat().items():
        if unmet := _requirement(KEYS[key], value):
            raise UserError(f"config key {key} must be {unmet}, not {value!r}")
    registry.find(config.task)
    return config


def _requirement(key: Key, value: Any) -> str | None:
    if value is None:
        return None if key.optional else "set"
    if key.choices and value not in key.choices:
        return "one of " + ", ".join(key.choices)
    if key.rule and not key.rule[1](value):
        return key.rule[0]
    if key.kind in (int, float) and not 0 <= value < math.inf:
        return "a finite number, 0 or more"
    return None


def _parse(kind: type, text: str) -> Any:
    if kind is bool:
        return {"true": True, "1": True, "false": False, "0": False}[text.lower()]
    if kind is tuple:
        return tuple(filter(None, text.split(";")))
    if kind is int and float(text).is_integer() and not text.isdigit():
        return int(float(text))  # As in 1e5.
    return kind(text)


def _known(key: str, place: str = "") -> Key:
    if key not in KEYS:
        near = [known for known in KEYS if known.endswith(f".{key}")]
        near += difflib.get_close_matches(key, KEYS, n=1)
        hint = f"did you mean {near[0]}?" if near else "jaxslu/config.py lists them all"
        raise UserError(f"{place}unknown config key {key!r}; {hint}")
    return KEYS[key]


def _locate(name: str) -> tuple[Path, list[str]]:
    package = Path(__file__).parent.parent
    # A wheel holds the configs inside the package; a clone holds them beside it.
    folder = next(f for f in (package / "configs", package.parent / "configs") if f.is_dir())
    stem, colon, argument = name.rpartition(":")
    for file, arguments in [(name, [])] + [(stem, [argument])] * bool(colon):
        for path in (Path(file), folder / f"{file}.py"):
            if path.is_file():
                return path, arguments
    shipped = ", ".join(sorted(path.stem for path in folder.glob("[!_]*.py")))
    raise UserError(f"--config={name}: no such file; the shipped configs are {shipped}")


def _run_file(path: Path, arguments: list[str]) -> Config:
    try:
        get_config = runpy.run_path(str(path)).get("get_config")
        if get_config is None:
            raise UserError("a config file must define get_config()")
        if arguments and not inspect.signature(get_config).parameters:
            raise UserError("this config takes no :ARGUMENT")
        config = get_config(*arguments)
    except Exception as error:  # The file is the user's own code, so anything may come out.
        frames = traceback.extract_tb(error.__traceback__)
        line = "".join([f":{f.lineno}" for f in frames if f.filename == str(path)][-1:])
        raise UserError(f"{path}{line}: {_explain(error)}") from None
    if not isinstance(config, ConfigDict):
        raise UserError(f"{path}: get_config() must return a changed jaxslu.config.defaults()")
    whole = defaults()  # Its types hold even if the file's own config was unlocked.
    for key, value in flatten(config.to_dict()):
        _known(key, f"{path}: ")
        section, dot, field = key.rpartition(".")
        try:
            (whole[section] if dot else whole)[field] = value
        except TypeError as error:
            raise UserError(f"{path}: {error}") from None
    return Config().changed(dict(flatten(whole.to_dict())))


def _explain(error: Exception) -> str:
    text = str(error).replace("\\n", " ").replace("\n", " ").strip("'")
    unknown, locked, rest = text.partition(" does not exist and cannot be added")
    if not locked:
        return text
    _, did, hint = rest.partition("Did you mean")
    return f"unknown config {unknown.replace('Key', 'key', 1)}. {did}{hint}".strip()
