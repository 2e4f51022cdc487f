"""Commas, periods and question marks."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from jaxslu.config import Config
from jaxslu.data import Example
from jaxslu.data.passages import stream_parts
from jaxslu.data.requests import with_error_lines
from jaxslu.punctuation.lines import json_lines, plain_lines
from jaxslu.punctuation.rows import TextReader
from jaxslu.punctuation.scores import PunctuationScorer
from jaxslu.tasks import Options, Task

if TYPE_CHECKING:
    from jax.sharding import Mesh

    from jaxslu.punctuation.model import Model
    from jaxslu.store import SavedModel
    from jaxslu.tasks.learner import Learner


class Punctuation(Task[Example, "Model"]):
    name = "punctuation"
    reader, scorer = TextReader, PunctuationScorer

    def learner(self, config: Config) -> "Learner":
        from jaxslu.punctuation.learner import NeuralLearner, TrigramLearner

        is_counted = config.punctuation.method == "trigram"
        return TrigramLearner(self, config) if is_counted else NeuralLearner(self, config)

    def restore(self, saved: "SavedModel", mesh: "Mesh | None" = None) -> "Model":
        from jaxslu.punctuation.model import restore

        return restore(saved, mesh)

    def lines(
        self, model: "Model", path: str | None, options: Options, terminal: bool
    ) -> Iterator[bytes]:
        write = plain_lines if terminal else json_lines
        return with_error_lines(stream_parts(path), lambda run: write(model, run), terminal)


TASK = Punctuation()
