"""Commas, periods and question marks, learned from any punctuated text.

python -m jaxslu.train --config=configs/punctuation.py --config.data.train=FOLDER

The argument is bilstm, a pretrained encoder (configs/punctuation.py:minilm) or trigram.
"""

from jaxslu.config import defaults


def get_config(model="bilstm"):
    config = defaults()
    config.task = "punctuation"
    config.asr.wer = 0.15
    if model == "trigram":
        config.punctuation.method = model
    elif model == "bilstm":
        config.model.update(units=128, char_size=16, input_dropout=0.1, dropout=0.1)
        config.train.update(epochs=3, learning_rate=6e-3, warmup=0.05, weight_decay=0.05)
    else:
        config.model.update(encoder=model, pretrained_dropout=0.0)  # No text is seen often.
        config.punctuation.window = 96
        config.train.update(epochs=1, batch_size=8, learning_rate=2e-3, weight_decay=0.01)
        config.train.update(warmup=0.05, clip_norm=1.0)
        if "minilm" in model.lower():  # Too high for a base-size model.
            config.train.pretrained_rate = 2.5e-4
    return config
