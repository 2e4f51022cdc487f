"""The paper's Table 1: separate intent and slot models on ATIS, with and without hypotheses.

  jaxslu sweep --config=table1 --config.model.vectors=cc.en.300.vec

That uses the real hypotheses at 31% WER. For the best and worst of an n-best list, as in the paper:

  jaxslu transcribe --input=atis --output=atis.jsonl --recogniser=whisper --voices=awb
  jaxslu sweep --config=table1:atis.jsonl --config.model.vectors=cc.en.300.vec
"""

from jaxslu.config import defaults


def get_config(transcribed=None):
    config = defaults()
    config.model.intents = "paper"
    config.asr.source = "mixed"
    config.sweep.grid = ("model.heads=intent,slots",)
    if transcribed:
        config.data.train = transcribed
        config.sweep.cells = ("loss.recipe=baseline", "asr.choice=best", "asr.choice=worst")
        config.sweep.tests = ("asr.test_choice=best", "asr.test_choice=worst")
    else:
        config.data.name = "atis"
        config.sweep.cells = ("loss.recipe=baseline", "loss.recipe=robust")
    return config
