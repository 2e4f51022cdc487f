"""Reads and writes a model folder, local or gs://."""

import hashlib
import json
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np
import safetensors.numpy
from etils import epath
from flax import traverse_util

from jaxslu import __version__
from jaxslu.errors import UserError
from jaxslu.store.format_1 import misfit
from jaxslu.store.writing import write_together

FORMAT = 2
MANIFEST, WEIGHTS = "model.json", "weights.safetensors"
_REMEDY = "copy the whole model folder again"


class SavedModel(NamedTuple):
    task: str
    spec: dict[str, Any]  # All that the task needs beside the weights, as JSON holds it.
    weights: dict[str, Any]  # Nested arrays.


def save_folder(folder: epath.PathLike, model: SavedModel) -> None:
    flat = traverse_util.flatten_dict(model.weights, sep="/")
    weights = safetensors.numpy.save({k: np.ascontiguousarray(v) for k, v in flat.items()})
    manifest = {"format": FORMAT, "written_by": __version__, "task": model.task, "spec": model.spec}
    manifest["weights_sha256"] = _sha256(weights)
    manifest["sha256"] = _sha256(json.dumps(manifest).encode())
    # The manifest goes first: it refuses older weights, where one of format 1 would take new ones.
    write_together(epath.Path(folder), {MANIFEST: json.dumps(manifest).encode(), WEIGHTS: weights})


def load_folder(folder: epath.PathLike) -> SavedModel:
    folder = _require_model(folder)
    try:
        manifest = _read_manifest(folder)
        task, spec = manifest["task"], manifest["spec"]
        is_old = manifest["format"] == 1
        arrays = _read_weights(folder, None if is_old else manifest["weights_sha256"])
        if is_old and (cause := misfit(task, spec, arrays)):
            raise _wrong_weights(folder, cause)
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error)
        raise UserError(f"{folder / MANIFEST} is damaged ({cause}); {_REMEDY}") from None
    return SavedModel(task, spec, traverse_util.unflatten_dict(arrays, sep="/"))


def folder_digest(folder: epath.PathLike) -> str:
    """A hash of the model's weights."""
    return _sha256((_require_model(folder) / WEIGHTS).read_bytes())


def _read_manifest(folder: epath.Path) -> dict[str, Any]:
    manifest = json.loads((folder / MANIFEST).read_bytes())
    if manifest["format"] > FORMAT:
        raise UserError(
            f"{folder} has model format {manifest['format']}, but jaxslu {__version__} "
            f"reads up to format {FORMAT}; upgrade jaxslu"
        )
    # The sum is of the values, so that an editor's or git's white space does no harm.
    checksum = manifest.pop("sha256", None)
    if (checksum or manifest["format"] != 1) and checksum != _sha256(json.dumps(manifest).encode()):
        raise ValueError("its checksum differs")
    return manifest


def _read_weights(folder: epath.Path, checksum: str | None) -> dict[str, np.ndarray]:
    content = (folder / WEIGHTS).read_bytes()
    with ThreadPoolExecutor(1) as thread:  # Hashing takes about as long as unpacking.
        found = thread.submit(_sha256, content) if checksum else None
        try:
            arrays = safetensors.numpy.load(content)
        except (safetensors.SafetensorError, KeyError, ValueError) as error:
            raise _wrong_weights(folder, str(error)) from None
    if found and found.result() != checksum:
        raise _wrong_weights(folder, f"its checksum is not the one in {MANIFEST}")
    return arrays


def _wrong_weights(folder: epath.Path, cause: str) -> UserError:
    return UserError(f"{folder / WEIGHTS} is damaged, or another model's ({cause}); {_REMEDY}")


def _sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _require_model(folder: epath.PathLike) -> epath.Path:
    folder = epath.Path(folder)
    if not (folder / MANIFEST).exists():
        inner = folder / "model"
        hint = f"did you mean {inner}?" if inner.exists() else "train writes one to WORKDIR/model"
        raise UserError(f"{folder} is not a model folder, as it has no {MANIFEST}; {hint}")
    if not (folder / WEIGHTS).exists():
        raise UserError(f"{folder / WEIGHTS} is missing; {_REMEDY}")
    return folder
