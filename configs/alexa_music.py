"""A synthetic, model-labelled music corpus with real recogniser output. It runs offline.

python -m jaxslu.train --config=configs/alexa_music.py
"""

from jaxslu.config import defaults


def get_config():
    config = defaults()
    config.data.name = "music"
    config.compare_baseline = True
    config.model.intents = "paper"
    config.train.epochs = 4
    return config
