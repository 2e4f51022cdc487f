"""For your own files.

python -m jaxslu.train --config=configs/default.py --config.data.train=my.jsonl
"""

from jaxslu.config import defaults


def get_config():
    return defaults()
