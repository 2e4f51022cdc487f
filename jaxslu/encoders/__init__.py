"""Encoders, and what every task needs round one. `contract` says what an encoder is.

To train: `choose` the encoder, number the corpus's words and call `draw_up`. Its `Blueprint` gives
the Linen module, a `Speller` that makes batches, and the first weights of any network that has the
module in a field named `encoder`. Save `blueprint.spec.to_json()` under "encoder" in the model's
spec, and `blueprint.weights(params)` as its weights.

To predict: `Runner(from_json(spec["encoder"]), weights)` runs a method of the network over
sentences.
"""

from jaxslu.encoders.blueprint import Blueprint, draw_up
from jaxslu.encoders.contract import Encoder, EncoderNetwork, Origin, Start
from jaxslu.encoders.inference import Runner
from jaxslu.encoders.kinds import choose, from_json, identity, register

__all__ = [
    "Blueprint",
    "Encoder",
    "EncoderNetwork",
    "Origin",
    "Runner",
    "Start",
    "choose",
    "draw_up",
    "from_json",
    "identity",
    "register",
]
