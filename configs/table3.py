"""The paper's Table 3: a slot model for each of its domains, on MASSIVE, by pseudo-label rule.

  jaxslu transcribe --input=$JAXSLU_DATA/massive/en-US.jsonl --output=massive.jsonl --voices=slt
  jaxslu sweep --config=table3:massive.jsonl --config.model.vectors=cc.en.300.vec

Each model is tested on that same recogniser, and on SLURP's real hypotheses. Without the file, it
trains on simulated errors and is tested on SLURP's alone.
"""

from jaxslu.config import defaults


def get_config(transcribed=None):
    config = defaults()
    config.model.heads = "slots"
    rules = (f"loss.pseudo_labels={rule}" for rule in ("eem", "tem", "plain"))
    config.sweep.cells = ("loss.recipe=baseline", *rules)
    config.sweep.grid = ("data.domain=music,smarthome,notifications,shopping",)
    if transcribed:
        config.data.train = transcribed
        config.sweep.tests = ("data.test=massive:test",)
    else:
        config.data.name = "massive"
    return config
