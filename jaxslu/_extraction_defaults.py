"""The `extraction` section of the config."""

from ml_collections import ConfigDict


def section() -> ConfigDict:
    extraction = ConfigDict()
    return extraction
