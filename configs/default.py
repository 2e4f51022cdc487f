"""For your own files: a small network, which learns few rows better than the paper's.

python -m jaxslu.train --config=configs/default.py --config.data.train=my.jsonl

With `--config.model.encoder=minilm`, or `minilm-multilingual`, it is the pretrained default.
"""

from jaxslu.config import PROJECT, defaults


def get_config():
    config = defaults()
    config.update_from_flattened_dict(PROJECT)
    return config
