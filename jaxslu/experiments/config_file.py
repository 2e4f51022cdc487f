"""Reads `--config=FILE_OR_NAME[:ARGUMENT]` and the `--config.KEY=VALUE` flags after it."""

import difflib
import inspect
import runpy
import traceback
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from ml_collections import ConfigDict

from jaxslu.config import defaults
from jaxslu.errors import UserError
from jaxslu.experiments.config_checks import check

PREFIX = "--config."


def load_config(name: str, overrides: Sequence[str] = ()) -> ConfigDict:
    """The config of a file or shipped name, with `--config.KEY=VALUE` overrides applied."""
    config = _run_file(*_locate(name))
    for flag in overrides:
        key, equals, text = flag.removeprefix(PREFIX).partition("=")
        if not flag.startswith(PREFIX):
            raise UserError(f"unexpected argument {flag!r}; write {PREFIX}KEY=VALUE")
        if not equals and _section(config, key).get_type(key.split(".")[-1]) is not bool:
            raise UserError(f"{flag} needs a value: write {flag}=VALUE")
        set_key(config, key, text if equals else "true")
    check(config)
    return config


def set_key(config: ConfigDict, key: str, text: str) -> None:
    """Sets a dotted key from the text that a user typed."""
    section, field = _section(config, key), key.split(".")[-1]
    kind = section.get_type(field)
    try:
        section[field] = None if text == "None" else _parse(kind, text)
    except (KeyError, ValueError, OverflowError):
        wanted = {bool: "true or false", int: "a whole number", float: "a number"}[kind]
        raise UserError(f"config key {key} takes {wanted}, not {text!r}") from None


def flatten(config: ConfigDict, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Every dotted key with its value."""
    for name, value in config.items():
        if isinstance(value, ConfigDict):
            yield from flatten(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value


def _parse(kind: type, text: str) -> Any:
    if kind is bool:
        return {"true": True, "1": True, "false": False, "0": False}[text.lower()]
    if kind is tuple:
        return tuple(filter(None, text.split(";")))
    if kind is int and float(text).is_integer() and not text.isdigit():
        return int(float(text))  # As in 1e5.
    return kind(text)


def _section(config: ConfigDict, key: str) -> ConfigDict:
    _require_known(key)
    section, dot, _ = key.rpartition(".")
    return config[section] if dot else config


def _require_known(key: str, place: str = "") -> None:
    keys = [known for known, _ in flatten(defaults())]
    if key not in keys:
        near = [known for known in keys if known.endswith(f".{key}")]
        near += difflib.get_close_matches(key, keys, n=1)
        hint = f"did you mean {near[0]}?" if near else "jaxslu/config.py lists them all"
        raise UserError(f"{place}unknown config key {key!r}; {hint}")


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


def _run_file(path: Path, arguments: list[str]) -> ConfigDict:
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
    whole = defaults()
    for key, value in flatten(config):
        _require_known(key, f"{path}: ")
        try:
            _section(whole, key)[key.split(".")[-1]] = value
        except TypeError as error:
            raise UserError(f"{path}: {error}") from None
    return whole


def _explain(error: Exception) -> str:
    text = str(error).replace("\\n", " ").replace("\n", " ").strip("'")
    unknown, locked, rest = text.partition(" does not exist and cannot be added")
    if not locked:
        return text
    _, did, hint = rest.partition("Did you mean")
    return f"unknown config {unknown.replace('Key', 'key', 1)}. {did}{hint}".strip()
