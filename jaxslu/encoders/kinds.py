"""Encoders by name. A model folder can only name one of these, so loading it imports nothing."""

from typing import Any

from jaxslu.config import Config
from jaxslu.encoders.bilstm.encoder import BiLSTMEncoder
from jaxslu.encoders.contract import Encoder, Origin
from jaxslu.encoders.transformer.encoder import TransformerEncoder
from jaxslu.errors import UserError
from jaxslu.models.params import Params

KINDS: dict[str, type[Encoder]] = {own.kind: own for own in (BiLSTMEncoder, TransformerEncoder)}


def register[E: type[Encoder]](encoder: E) -> E:
    """A class decorator: `model.encoder` may then name this kind, and its models load."""
    KINDS[encoder.kind] = encoder
    return encoder


def choose(config: Config, before: tuple[dict[str, Any], Params] | None = None) -> Origin:
    """`before` is the saved encoder of `train.init_from`, with that model's weights."""
    if before is None:
        return _named(config).create(config.model)
    if (old := from_json(before[0])).kind != _named(config).kind:
        raise UserError(
            f"train.init_from={config.train.init_from} has another encoder; "
            f"set model.encoder={old.label}"
        )
    return Origin(old, before[1])


def identity(config: Config) -> dict[str, Any]:
    return _named(config).identity(config.model)


def from_json(fields: dict[str, Any]) -> Encoder:
    if (kind := fields["kind"]) not in KINDS:
        raise UserError(
            f"the model has the encoder {kind!r}, but only {', '.join(KINDS)} are registered; "
            "import the module that registers it first, or upgrade jaxslu"
        )
    return KINDS[kind].from_json({key: fields[key] for key in fields if key != "kind"})


def _named(config: Config) -> type[Encoder]:
    """Any other name is a pretrained model's."""
    name = config.model.encoder
    return KINDS.get(name) or KINDS.get(name.lower(), TransformerEncoder)
