"""Entities and relations in documents. See docs/extraction.md.

python -m jaxslu.train --config=configs/extraction.py:minilm --config.data.train=documents.jsonl

The argument is bilstm, a pretrained encoder, or sample: a small BiLSTM on the shipped documents.
"""

from jaxslu.config import defaults
from jaxslu.data.documents import SAMPLE


def get_config(model="bilstm"):
    config = defaults()
    config.task = "extraction"
    config.asr.wer = 0.2
    config.train.update(batch_size=8, weight_decay=0.05, clip_norm=1.0)
    if model == "sample":
        config.data.update(train=str(SAMPLE / "train.jsonl"), dev=str(SAMPLE / "dev.jsonl"))
        config.model.update(units=32, layers=1, word_size=32, input_dropout=0.1, dropout=0.1)
        config.extraction.update(units=32, pair_size=32)
        config.train.update(epochs=20, batch_size=4, learning_rate=1e-2)
    elif model == "bilstm":
        config.model.update(units=200, layers=1)
        config.train.update(epochs=20, learning_rate=2e-3)
    else:
        config.model.encoder = model
        config.train.update(epochs=8, learning_rate=2e-3)
        if "minilm" in model.lower():  # Too high for a base-size model.
            config.train.pretrained_rate = 2e-4
    return config
