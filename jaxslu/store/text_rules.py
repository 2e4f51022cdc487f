"""Which spoken form a run reads its text in."""

from jaxslu.config import Config
from jaxslu.errors import UserError
from jaxslu.store.folder import load_folder
from jaxslu.text import Normaliser


def normaliser_for(config: Config) -> Normaliser:
    """A model that is trained further keeps its rules, as its words were made by them."""
    fresh = Normaliser(config.data.language, config.text_rules)
    if not config.train.init_from:
        return fresh
    saved = Normaliser.from_json(load_folder(config.train.init_from).spec["normaliser"])
    if saved.language != fresh.language:
        raise UserError(
            f"train.init_from={config.train.init_from} reads the language {saved.language}, and "
            f"this run {fresh.language}; set data.language={saved.language}"
        )
    return saved
