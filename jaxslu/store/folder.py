"""Reads and writes a model folder, local or gs://."""

import hashlib
import json
from typing import Any, NamedTuple

import numpy as np
import safetensors.numpy
from etils import epath
from flax import traverse_util

from jaxslu import __version__
from jaxslu.data.files import replacing
from jaxslu.errors import UserError

FORMAT = 1
MANIFEST, WEIGHTS = "model.json", "weights.safetensors"


class SavedModel(NamedTuple):
    task: str
    spec: dict[str, Any]  # All that the task needs beside the weights, as JSON holds it.
    weights: dict[str, Any]  # Nested arrays.


def save_folder(folder: epath.PathLike, model: SavedModel) -> None:
    """The manifest comes last, so a folder that has one is complete."""
    folder = epath.Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    flat = traverse_util.flatten_dict(model.weights, sep="/")
    weights = safetensors.numpy.save({k: np.ascontiguousarray(v) for k, v in flat.items()})
    manifest = {"format": FORMAT, "written_by": __version__, "task": model.task, "spec": model.spec}
    write_whole(folder / WEIGHTS, weights)
    write_whole(folder / MANIFEST, json.dumps(manifest).encode())


def load_folder(folder: epath.PathLike) -> SavedModel:
    folder = _require_model(folder)
    file = folder / MANIFEST
    try:
        manifest = json.loads(file.read_bytes())
        if manifest["format"] > FORMAT:
            raise UserError(
                f"{folder} has model format {manifest['format']}, but jaxslu {__version__} "
                f"reads up to format {FORMAT}; upgrade jaxslu"
            )
        task, spec = manifest["task"], manifest["spec"]
        file = folder / WEIGHTS
        weights = safetensors.numpy.load(file.read_bytes())
    except (ValueError, KeyError, TypeError, safetensors.SafetensorError) as error:
        raise UserError(f"{file} is damaged ({error}); copy the model folder again") from None
    return SavedModel(task, spec, traverse_util.unflatten_dict(weights, sep="/"))


def folder_digest(folder: epath.PathLike) -> str:
    """A hash of the model's weights."""
    return hashlib.sha256((_require_model(folder) / WEIGHTS).read_bytes()).hexdigest()


def write_whole(path: epath.Path, content: bytes) -> None:
    """Leaves the old file or the new one, whenever the process is killed or the disk fills."""
    if is_remote(path):  # An object appears only once it is whole.
        path.write_bytes(content)
    else:
        with replacing(path) as stream:
            stream.write(content)


def is_remote(path: epath.Path) -> bool:
    return "://" in str(path)


def _require_model(folder: epath.PathLike) -> epath.Path:
    folder = epath.Path(folder)
    if not (folder / MANIFEST).exists():
        inner = folder / "model"
        hint = f"did you mean {inner}?" if inner.exists() else "train writes one to WORKDIR/model"
        raise UserError(f"{folder} is not a model folder, as it has no {MANIFEST}; {hint}")
    return folder
