"""Reads a BERT model in the hub's format, without PyTorch."""

import json

import numpy as np
import safetensors.numpy

from jaxslu.encoders.transformer import hub
from jaxslu.encoders.transformer.network import BertSizes
from jaxslu.encoders.transformer.spec import BertSpec
from jaxslu.errors import UserError
from jaxslu.task import TABLE, Params

# What `BertEncoder` computes. A model that says otherwise would load and then be wrong.
REQUIRED = {"model_type": "bert", "hidden_act": "gelu", "position_embedding_type": "absolute"}
SIZES = (
    "hidden_size",
    "num_hidden_layers",
    "num_attention_heads",
    "intermediate_size",
    "max_position_embeddings",
)
DENSE = {
    "project": ["attention.self.query", "attention.self.key", "attention.self.value"],
    "mix": ["attention.output.dense"],
    "widen": ["intermediate.dense"],
    "narrow": ["output.dense"],
}
NORMS = {"mix_norm": "attention.output.LayerNorm", "narrow_norm": "output.LayerNorm"}


def read_pretrained(name: str) -> tuple[BertSpec, Params]:
    """`name` is a folder or a hub name. The weights are those of a network's `encoder`."""
    files = hub.find_files(name)
    try:
        config = json.loads(files[hub.CONFIG].read_bytes())
        for key, wanted in REQUIRED.items():
            if config.get(key, wanted) != wanted:
                raise UserError(
                    f"model.encoder={name} has {key} {config[key]!r}, but jaxslu reads only "
                    f"{wanted!r}; choose a BERT model, such as {', '.join(hub.SHORT_NAMES)}"
                )
        sizes = BertSizes(*(config[key] for key in SIZES), config.get("layer_norm_eps", 1e-12))  # type: ignore[call-arg]
        weights = _convert(safetensors.numpy.load_file(files[hub.WEIGHTS]), sizes)
        tokenizer = json.dumps(json.loads(files[hub.TOKENIZER].read_bytes()))
    except (ValueError, KeyError, TypeError, safetensors.SafetensorError) as error:
        raise UserError(f"model.encoder={name} is damaged or not BERT ({error!r})") from None
    return BertSpec(name, sizes, tokenizer, len(weights[TABLE])), weights


def _convert(saved: dict[str, np.ndarray], sizes: BertSizes) -> Params:
    # Older models call a norm's weights gamma and beta, and those with a head add a prefix.
    arrays = {
        key.removeprefix("bert.").replace(".gamma", ".weight").replace(".beta", ".bias"): array
        for key, array in saved.items()
    }

    def one(key: str) -> np.ndarray:
        return arrays[key].astype(np.float32, copy=False)

    def stacked(parts: list[str], kind: str) -> np.ndarray:
        layers = [
            np.concatenate([one(f"encoder.layer.{number}.{part}.{kind}") for part in parts]).T
            for number in range(sizes.layers)
        ]
        return np.stack(layers)

    layers = {
        name: {"kernel": stacked(parts, "weight"), "bias": stacked(parts, "bias")}
        for name, parts in DENSE.items()
    } | {
        name: {"scale": stacked([part], "weight"), "bias": stacked([part], "bias")}
        for name, part in NORMS.items()
    }
    # Every piece is of the first segment, so that vector joins the positions'.
    segment = one("embeddings.token_type_embeddings.weight")[:1]
    encoder = {
        "positions": one("embeddings.position_embeddings.weight") + segment,
        "norm": {
            "scale": one("embeddings.LayerNorm.weight"),
            "bias": one("embeddings.LayerNorm.bias"),
        },
        "layers": layers,
    }
    table = np.pad(one("embeddings.word_embeddings.weight"), ((1, 0), (0, 0)))
    return {"network": {"encoder": encoder}, TABLE: table}
