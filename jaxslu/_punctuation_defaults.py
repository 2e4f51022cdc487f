"""The `punctuation` section of the config."""

from ml_collections import ConfigDict
from ml_collections.config_dict import placeholder


def section() -> ConfigDict:
    punctuation = ConfigDict()
    punctuation.method = "neural"  # Or trigram: the study's detector, which gives periods only.
    punctuation.window = 64  # Words, or a BERT's pieces, that the network sees at once.
    punctuation.heard_share = 0.2  # Of training windows, those with recognition errors.
    punctuation.epoch_words = placeholder(int)  # The most words in an epoch. Unset: all.
    punctuation.dev_words = 30_000  # The most that are held out, or scored after each epoch.
    return punctuation
