"""Reads a pretrained model in the hub's format, without PyTorch."""

from typing import Any

import numpy as np
import safetensors.numpy

from jaxslu.encoders.transformer import hub
from jaxslu.encoders.transformer.families import BUCKETS, FAMILIES, Family
from jaxslu.encoders.transformer.tokenizer import read_tokenizer
from jaxslu.errors import UserError
from jaxslu.models.params import TABLE, Params


def read_pretrained(name: str) -> tuple[dict[str, Any], Params]:
    """From a folder or a hub name: the fields of a `TransformerEncoder`, and its weights."""
    files = hub.find_files(name)
    config = hub.read_json(files, hub.CONFIG)
    kind = config.get("model_type") or "bert"  # The oldest configs do not say.
    try:
        sizes = FAMILIES[kind].sizes(config)
        weights = _convert(_read_arrays(files, FAMILIES[kind]), FAMILIES[kind], config)
        tokenizer, cased = read_tokenizer(files, kind, len(weights[TABLE]) - 1)
    except (ValueError, KeyError, TypeError, safetensors.SafetensorError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise UserError(
            f"model.encoder={name} is damaged, or not a {kind} model: {cause}; fetch it again"
        ) from None
    return {"sizes": sizes, "tokenizer": tokenizer, "family": kind, "cased": cased}, weights


def _read_arrays(files: hub.Files, family: Family) -> dict[str, np.ndarray]:
    """Older models call a norm's weights gamma and beta. NumPy knows bfloat16 through JAX."""
    return {
        key.removeprefix(family.prefix)
        .replace(".gamma", ".weight")
        .replace(".beta", ".bias"): array
        for file, path in files.items()
        if file.endswith(".safetensors")
        for key, array in safetensors.numpy.load_file(path).items()
    }


def _convert(arrays: dict[str, np.ndarray], family: Family, config: dict[str, Any]) -> Params:
    """Empties `arrays` as it goes, so that a model is never held twice."""
    sizes, skipped = family.sizes(config), family.first_position(config)
    size, hidden = sizes.size, sizes.hidden

    def take(key: str, *shape: int | None) -> np.ndarray:
        array = arrays.pop(key)
        if array.shape != (shape[0] or len(array), *shape[1:]):
            raise ValueError(f"{key} has the shape {array.shape}, which {hub.CONFIG} contradicts")
        return array.astype(np.float32, copy=False)

    def stacked(parts: tuple[str, ...], kind: str, *shape: int) -> np.ndarray:
        layers = [
            np.concatenate([take(f"{family.layer}.{n}.{part}.{kind}", *shape) for part in parts]).T
            for n in range(sizes.layers)
        ]
        return np.ascontiguousarray(layers)

    def dense(inputs: int, outputs: int, *parts: str) -> Params:
        kernel = stacked(parts, "weight", outputs, inputs)
        return {"kernel": kernel, "bias": stacked(parts, "bias", outputs)}

    def norm(*parts: str) -> Params:
        return {"scale": stacked(parts, "weight", size), "bias": stacked(parts, "bias", size)}

    positions = take("embeddings.position_embeddings.weight", skipped + sizes.positions, size)
    if family.segments:  # Every piece is of the first segment, so that vector joins the positions'.
        positions = positions + take("embeddings.token_type_embeddings.weight", None, size)[:1]
    encoder = {
        "positions": positions[skipped:],
        "norm": {
            "scale": take("embeddings.LayerNorm.weight", size),
            "bias": take("embeddings.LayerNorm.bias", size),
        },
        "layers": {
            "project": dense(size, size, *family.project),
            "mix": dense(size, size, family.mix),
            "mix_norm": norm(family.mix_norm),
            "widen": dense(size, hidden, family.widen),
            "narrow": dense(hidden, size, family.narrow),
            "narrow_norm": norm(family.narrow_norm),
        },
    }
    if family.relative:
        encoder["distances"] = take("encoder.relative_attention_bias.weight", BUCKETS, sizes.heads)
    table = np.pad(take("embeddings.word_embeddings.weight", None, size), ((1, 0), (0, 0)))
    return {"network": {"encoder": encoder}, TABLE: table}
