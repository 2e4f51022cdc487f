"""What every task needs round its encoder, be that the BiLSTM or a pretrained BERT.

To train: number the corpus's words and call `draw_up`. Its `Blueprint` gives the Linen module, a
`Speller` that makes batches, and the first weights of any network that has the module in a field
named `encoder`. Save `blueprint.spec.to_json()` under "encoder" in the model's spec, and
`blueprint.weights(params)` as its weights. `NetworkTask` hands these to the trainer.

To predict: `Runner(from_json(spec["encoder"]), weights)` runs a method of the network over
sentences. A sequence may take at most `spec.most_positions` positions; `spec.speller(words)` says
how many each word takes.
"""

from jaxslu.encoders.blueprint import Blueprint, draw_up
from jaxslu.encoders.inference import Runner
from jaxslu.encoders.specs import EncoderSpec, from_json

__all__ = ["Blueprint", "EncoderSpec", "Runner", "draw_up", "from_json"]
