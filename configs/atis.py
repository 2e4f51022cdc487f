"""ATIS in its standard splits, with real recogniser output.

python -m jaxslu.train --config=configs/atis.py --config.data.root=FOLDER
"""

from jaxslu.config import defaults


def get_config():
    config = defaults()
    config.data.name = "atis"
    config.asr.source = "mixed"  # No row of a rare intent has a real hypothesis.
    return config
