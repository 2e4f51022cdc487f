"""The model that a run continues from, and the spoken form that it reads text in."""

import logging

from jaxslu.config import Config
from jaxslu.errors import UserError
from jaxslu.store import SavedModel, load_folder
from jaxslu.text import Normaliser

log = logging.getLogger(__name__)


def starting_point(config: Config) -> SavedModel | None:
    if not (folder := config.train.init_from):
        return None
    saved = load_folder(folder)
    if saved.task != config.task or "encoder" not in saved.spec:
        raise UserError(f"train.init_from={folder} is not a network of the task {config.task}")
    log.info("Continuing from %s, with its sizes.", folder)
    return saved


def normaliser_for(config: Config, before: SavedModel | None) -> Normaliser:
    """A model that is trained further keeps its rules, as its words were made by them."""
    fresh = Normaliser(config.data.language, config.text_rules)
    saved = Normaliser.from_json(before.spec["normaliser"]) if before else fresh
    if saved.language != fresh.language:
        raise UserError(
            f"train.init_from={config.train.init_from} reads the language {saved.language}, and "
            f"this run {fresh.language}; set data.language={saved.language}"
        )
    return saved
