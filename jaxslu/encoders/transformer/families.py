"""How the families differ from BERT. Names and offsets are undone as the weights are read."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from jaxslu.errors import UserError

BUCKETS = 32  # Of MPNet's relative positions.

Parts = tuple[str, ...]


class Sizes(NamedTuple):
    size: int
    layers: int
    heads: int
    hidden: int  # The width of the feed-forward layer.
    positions: int
    epsilon: float
    relative: bool = False  # Whether attention has a bias for each distance, shared by the layers.


class Family(NamedTuple):
    """The defaults are BERT's."""

    prefix: str = "bert."  # Of the weights' names, in a model with a task's head.
    keys: Parts = ("hidden_size", "num_hidden_layers", "num_attention_heads", "intermediate_size")
    layer: str = "encoder.layer"
    project: Parts = ("attention.self.query", "attention.self.key", "attention.self.value")
    mix: str = "attention.output.dense"
    mix_norm: str = "attention.output.LayerNorm"
    widen: str = "intermediate.dense"
    narrow: str = "output.dense"
    narrow_norm: str = "output.LayerNorm"
    segments: bool = True  # Whether it has token types.
    after_padding: bool = False  # Whether positions count from the padding piece's id plus 1.
    relative: bool = False
    rate: float = 5e-5  # The usual peak for fine-tuning at width 768.

    def first_position(self, config: Mapping[str, Any]) -> int:
        return config.get("pad_token_id", 1) + 1 if self.after_padding else 0

    def sizes(self, config: Mapping[str, Any]) -> Sizes:
        size, layers, heads, hidden = (config[key] for key in self.keys)
        positions = config["max_position_embeddings"] - self.first_position(config)
        epsilon = config.get("layer_norm_eps", 1e-12)
        return Sizes(size, layers, heads, hidden, positions, epsilon, self.relative)


_ROBERTA = Family(prefix="roberta.", after_padding=True, rate=3e-5)
FAMILIES = {  # By config.json's model_type.
    "bert": Family(),
    "distilbert": Family(
        prefix="distilbert.",
        keys=("dim", "n_layers", "n_heads", "hidden_dim"),
        layer="transformer.layer",
        project=tuple(f"attention.{x}_lin" for x in "qkv"),
        mix="attention.out_lin",
        mix_norm="sa_layer_norm",
        widen="ffn.lin1",
        narrow="ffn.lin2",
        narrow_norm="output_layer_norm",
        segments=False,
    ),
    "roberta": _ROBERTA,
    "xlm-roberta": _ROBERTA,
    "mpnet": _ROBERTA._replace(
        prefix="mpnet.",
        project=tuple(f"attention.attn.{x}" for x in "qkv"),
        mix="attention.attn.o",
        mix_norm="attention.LayerNorm",
        segments=False,
        relative=True,
    ),
}

# What the network computes. A model that says otherwise would load, and then be wrong.
SUPPORTED: dict[str, tuple[Any, ...]] = {
    "model_type": tuple(FAMILIES),
    "hidden_act": ("gelu",),
    "activation": ("gelu",),
    "position_embedding_type": ("absolute",),
    "relative_attention_num_buckets": (BUCKETS,),
    "is_decoder": (False,),
    "pruned_heads": ({},),
    "quantization_config": (),
}


def require_supported(
    name: str, settings: Mapping[str, Any], supported: Mapping[str, tuple[Any, ...]] = SUPPORTED
) -> None:
    for key, values in supported.items():
        if settings.get(key) not in (None, *values):
            known = ", ".join(map(repr, values)) or "models without it"
            raise UserError(
                f"model.encoder={name} has {key} {settings[key]!r}, but jaxslu reads only {known}; "
                "choose another model, such as minilm or roberta"
            )
