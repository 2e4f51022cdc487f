"""The `punctuation` section of the config."""

from ml_collections import ConfigDict


def section() -> ConfigDict:
    punctuation = ConfigDict()
    return punctuation
