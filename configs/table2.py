"""The paper's Table 2: an intent model for each of its four settings of (ε1, ε2, ε3), on MASSIVE.

  jaxslu transcribe --input=$JAXSLU_DATA/massive/en-US.jsonl --output=massive.jsonl --voices=slt
  jaxslu sweep --config=table2:massive.jsonl --config.model.vectors=cc.en.300.vec

Each model is tested on that same recogniser, and on SLURP's real hypotheses. Without the file, it
trains on simulated errors and is tested on SLURP's alone.
"""

from jaxslu.config import defaults

WEIGHTS = [(1, 0, 0), (1, 1, 0), (0, 1, 0), (1, 0, 40)]


def get_config(transcribed=None):
    config = defaults()
    config.model.update(heads="intent", intents="paper")
    config.loss.update(recipe="paper", intent_scale=1.0)
    config.sweep.cells = tuple(
        f"loss.intent_transcript={e1} loss.intent_asr={e2} loss.kl={e3}" for e1, e2, e3 in WEIGHTS
    )
    if transcribed:
        config.data.train = transcribed
        config.sweep.tests = ("data.test=massive:test",)
    else:
        config.data.name = "massive"
    return config
