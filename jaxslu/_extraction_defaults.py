"""The `extraction` section of the config."""

from ml_collections import ConfigDict


def section() -> ConfigDict:
    extraction = ConfigDict()
    extraction.form = "spoken"  # spoken: one case, numerals spelled out, as a recogniser's output
    # is read. written: cased text as it is.
    extraction.window = 384  # The most positions that the encoder reads at once.
    extraction.units = 128  # In each direction of the BiLSTM layer above the encoder.
    extraction.pair_size = 128  # Of the layers that score a pair of mentions.
    extraction.dropout = 0.1  # In those layers, and on their input.
    extraction.threshold = 0.5  # A relation is given when it is more probable than this.
    return extraction
