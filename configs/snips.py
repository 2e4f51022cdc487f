"""SNIPS in its standard splits, with real recogniser output.

python -m jaxslu.train --config=configs/snips.py --config.data.root=FOLDER
"""

from jaxslu.config import defaults


def get_config():
    config = defaults()
    config.data.name = "snips"
    return config
