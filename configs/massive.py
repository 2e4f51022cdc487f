"""MASSIVE, trained on simulated errors and tested on SLURP's real hypotheses.

python -m jaxslu.train --config=configs/massive.py:music --config.data.root=FOLDER

The argument is all, or one of the paper's domains: music, smarthome, notifications, shopping.
"""

from jaxslu.config import defaults


def get_config(domain="all"):
    config = defaults()
    config.data.name = "massive"
    config.data.domain = domain
    return config
