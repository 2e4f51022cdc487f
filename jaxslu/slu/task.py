"""Intents and slots."""

import functools
import os
from collections.abc import Iterator
from typing import TYPE_CHECKING

from jaxslu.config import Config
from jaxslu.data import Example
from jaxslu.slu.highlight import highlight
from jaxslu.slu.rows import UtteranceReader
from jaxslu.slu.scores import SluScorer
from jaxslu.tasks import Options, Task
from jaxslu.tasks.answering import answer_rows, json_line

if TYPE_CHECKING:
    from jax.sharding import Mesh

    from jaxslu.slu.learner import SluLearner
    from jaxslu.slu.model import Model
    from jaxslu.store import SavedModel


class Slu(Task[Example, "Model"]):
    name = "slu"
    options = ("asr", "top_k", "intents", "restrict_slots", "threshold")
    reader, scorer = UtteranceReader, SluScorer

    def learner(self, config: Config) -> "SluLearner":
        from jaxslu.slu.learner import SluLearner

        return SluLearner(self, config)

    def restore(self, saved: "SavedModel", mesh: "Mesh | None" = None) -> "Model":
        from jaxslu.slu.model import Model, Spec

        return Model(Spec.from_json(saved.spec), saved.weights, mesh)

    def lines(
        self, model: "Model", path: str | None, options: Options, terminal: bool
    ) -> Iterator[bytes]:
        predict = functools.partial(
            model.predict,
            top_k=options.top_k,
            intents=options.intents,
            restrict_slots=options.restrict_slots,
            threshold=options.threshold,
        )
        predict([])  # Refuses a bad option before anyone types a line.
        colour = not os.environ.get("NO_COLOR")

        def answer(rows: list[Example]) -> Iterator[bytes]:
            with model.naming((row.source, row.asr or [row.text]) for row in rows):
                answers = predict(row.asr or row.text for row in rows)
            if terminal:
                return (highlight(answer, colour).encode() for answer in answers)
            return map(json_line, rows, (answer.to_json() for answer in answers))

        return answer_rows(path, answer, options.asr, terminal)


TASK = Slu()
