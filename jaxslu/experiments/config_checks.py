"""Refuses config values that make no sense, before any data is read."""

import math

from ml_collections import ConfigDict

from jaxslu import registry
from jaxslu.config import RECIPES, defaults
from jaxslu.errors import UserError

CHOICES = {
    "task": tuple(registry.TASKS),
    "asr.choice": ("draw", "first", "best", "worst"),
    "asr.test_choice": ("first", "best", "worst"),
    "asr.source": ("auto", "mixed", "simulated"),
    "model.heads": ("auto", "joint", "intent", "slots"),
    "loss.recipe": tuple(RECIPES),
    "loss.pseudo_labels": ("eem", "tem", "plain"),
    "punctuation.method": ("neural", "trigram"),
    "extraction.form": ("spoken", "written"),
    "train.precision": ("auto", "float32", "bfloat16"),
}
SHARES = (
    "verdict_margin",
    "data.dev_share",
    "asr.wer",
    "model.pretrained_dropout",
    "model.input_dropout",
    "model.dropout",
    "train.warmup",
    "punctuation.heard_share",
    "extraction.dropout",
    "extraction.threshold",
)
POSITIVE = (
    "asr.variants",
    "model.word_size",
    "model.char_size",
    "model.char_filters",
    "model.units",
    "model.layers",
    "train.epochs",
    "train.batch_size",
    "train.clip_norm",
    "train.checkpoint_steps",
    "punctuation.window",
    "punctuation.epoch_words",
    "punctuation.dev_words",
    "extraction.units",
    "extraction.pair_size",
)


def check(config: ConfigDict, default: ConfigDict | None = None, prefix: str = "") -> None:
    """Raises a UserError that names the first bad key."""
    for name, usual in (defaults() if default is None else default).items():
        key, value = prefix + name, config[name]
        if isinstance(usual, ConfigDict):
            check(value, usual, f"{key}.")
        elif wanted := _requirement(key, value, optional=usual is None):
            raise UserError(f"config key {key} must be {wanted}, not {value!r}")


def _requirement(key: str, value: object, optional: bool) -> str | None:
    if value is None:
        return None if optional else "set"
    if key in CHOICES and value not in CHOICES[key]:
        return "one of " + ", ".join(CHOICES[key])
    if not isinstance(value, int | float):
        return None
    if key in SHARES and not 0 <= value < 1:
        return "a fraction from 0 to below 1"
    if key in POSITIVE and value <= 0:
        return "above 0"
    return None if 0 <= value < math.inf else "a finite number, 0 or more"
