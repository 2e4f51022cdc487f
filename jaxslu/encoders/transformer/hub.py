"""Finds a pretrained model's files: in a folder, in the hub's cache, or on the hub."""

import logging
import re
from pathlib import Path

from jaxslu.errors import UserError, import_extra

log = logging.getLogger(__name__)

FILES = CONFIG, TOKENIZER, WEIGHTS = "config.json", "tokenizer.json", "model.safetensors"
SHORT_NAMES = {
    "minilm": "sentence-transformers/all-MiniLM-L6-v2",
    "bert-base": "google-bert/bert-base-uncased",
    "mbert": "google-bert/bert-base-multilingual-cased",
}


def find_files(name: str) -> dict[str, Path]:
    """Only a hub name that is not in the cache causes a download."""
    folder, repository = Path(name).expanduser(), SHORT_NAMES.get(name.lower(), name)
    if name.lower() not in SHORT_NAMES and folder.is_dir():
        if missing := [file for file in FILES if not (folder / file).is_file()]:
            raise UserError(f"model.encoder={name}: the folder has no {' or '.join(missing)}")
        return {file: folder / file for file in FILES}
    # A mistyped folder must not be looked up on the network.
    if not re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", repository) or Path(repository).parent.exists():
        raise UserError(
            f"model.encoder={name} is not a folder, a hub name such as {SHORT_NAMES['bert-base']}, "
            f"or one of bilstm, {', '.join(SHORT_NAMES)}"
        )
    return {file: _fetch(repository, file) for file in FILES}


def _fetch(repository: str, file: str) -> Path:
    hub = import_extra("huggingface_hub", "pretrained")
    if isinstance(cached := hub.try_to_load_from_cache(repository, file), str):
        return Path(cached)
    log.info("Downloading %s of %s.", file, repository)
    try:
        return Path(hub.hf_hub_download(repository, file))
    except Exception as error:  # The hub's client raises those of several HTTP libraries.
        raise UserError(
            f"model.encoder={repository}: could not download {file} "
            f"({str(error).strip().partition(chr(10))[0]}); check the name, or give a folder that "
            f"holds {', '.join(FILES)}"
        ) from None
