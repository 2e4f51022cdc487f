"""Finds a pretrained model's files: in a folder, in the hub's cache, or on the hub."""

import contextlib
import functools
import json
import logging
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from jaxslu.encoders.transformer.families import require_supported
from jaxslu.errors import UserError, import_extra

log = logging.getLogger(__name__)

CONFIG, WEIGHTS, SHARDS = "config.json", "model.safetensors", "model.safetensors.index.json"
TOKENIZER, WORD_PIECES, BYTE_PIECES = "tokenizer.json", "vocab.txt", "vocab.json"
MERGES, SETTINGS = "merges.txt", "tokenizer_config.json"
SPECIAL, ADDED = "special_tokens_map.json", "added_tokens.json"
# Other classes keep files of the same names, and cut text by code of their own.
PLAIN_CLASSES = {WORD_PIECES: ("Bert", "DistilBert", "MPNet"), BYTE_PIECES: ("Roberta",)}
SHORT_NAMES = {
    "minilm": "sentence-transformers/all-MiniLM-L6-v2",
    "minilm-multilingual": "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    "distilbert": "distilbert/distilbert-base-uncased",
    "bert-base": "google-bert/bert-base-uncased",
    "bert-cased": "google-bert/bert-base-cased",
    "mbert": "google-bert/bert-base-multilingual-cased",
    "roberta": "FacebookAI/roberta-base",
    "xlm-r": "FacebookAI/xlm-roberta-base",
    "mpnet": "sentence-transformers/all-mpnet-base-v2",
}
_KNOWN = SHORT_NAMES | {full.split("/")[1].lower(): full for full in SHORT_NAMES.values()}

Files = dict[str, Path]


def find_files(name: str) -> Files:
    """Only a hub name that is not in the cache causes a download."""
    folder, repository = Path(name).expanduser(), _KNOWN.get(name.lower(), name)
    if (folder / CONFIG).is_file() or (folder.is_dir() and repository == name):
        return _gather(name, lambda file: folder / file if (folder / file).is_file() else None)
    # A mistyped folder must not be looked up on the network.
    if repository == name and (
        not re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", name) or folder.parent.exists()
    ):
        raise UserError(
            f"model.encoder={name} is not a folder, a hub name such as {SHORT_NAMES['bert-base']}, "
            f"or one of bilstm, {', '.join(SHORT_NAMES)}"
        )
    hub = import_extra("huggingface_hub", "pretrained")
    with contextlib.suppress(UserError):
        return _gather(name, functools.partial(_cached, hub, repository))
    return _gather(name, functools.partial(_fetch, hub, repository))


def read_json(files: Files, file: str) -> dict[str, Any]:
    """Empty if the model has no such file."""
    try:
        return {**json.loads(files[file].read_bytes())} if file in files else {}
    except (ValueError, TypeError) as error:
        raise UserError(f"{files[file]} is damaged ({error}); fetch it again") from None


def _gather(name: str, find: Callable[[str], Path | None]) -> Files:
    """The weights come last, so that a model is refused before they are fetched."""
    files: Files = {}

    def take(file: str) -> bool:
        if path := find(file):
            files[file] = path
        return path is not None

    def need(*choices: str) -> str:
        if found := next(filter(take, choices), None):
            return found
        raise UserError(
            f"model.encoder={name} has no {' or '.join(choices)}; give a folder that transformers' "
            "save_pretrained wrote, for both the model and its tokenizer"
        )

    config = read_json(files, need(CONFIG))
    require_supported(name, config)
    if (vocabulary := need(TOKENIZER, WORD_PIECES, BYTE_PIECES)) != TOKENIZER:
        for file in (SETTINGS, SPECIAL, ADDED):
            take(file)
        classes = [f"{x}Tokenizer{y}" for x in PLAIN_CLASSES[vocabulary] for y in ("", "Fast")]
        require_supported(
            name, config | read_json(files, SETTINGS), {"tokenizer_class": (*classes,)}
        )
        if vocabulary == BYTE_PIECES:
            need(MERGES)
    if need(WEIGHTS, SHARDS) == SHARDS:
        for shard in sorted(set(read_json(files, SHARDS).get("weight_map", {}).values())):
            need(Path(shard).name)
    return files


def _cached(hub: Any, repository: str, file: str) -> Path | None:
    found = hub.try_to_load_from_cache(repository, file)
    if found is None and file == SETTINGS:  # Never asked for. Without it, case would be a guess.
        raise UserError(f"{file} of {repository} is not in the cache")
    return Path(found) if isinstance(found, str) else None


def _fetch(hub: Any, repository: str, file: str) -> Path | None:
    if isinstance(cached := hub.try_to_load_from_cache(repository, file), str):
        return Path(cached)
    errors = import_extra("huggingface_hub.errors", "pretrained")
    log.info("Fetching %s of %s.", file, repository)
    try:
        return Path(hub.hf_hub_download(repository, file))
    except Exception as error:  # The hub's client raises those of several HTTP libraries.
        if isinstance(error, errors.RemoteEntryNotFoundError) and file != CONFIG:
            return None
        raise UserError(
            f"model.encoder={repository}: could not download {file} "
            f"({str(error).strip().partition(chr(10))[0]}); check the name, or give a folder"
        ) from None
