"""Entities and relations in documents."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from jaxslu.config import Config
from jaxslu.data.documents import Document
from jaxslu.extraction.lines import answer_documents
from jaxslu.extraction.rows import DocumentReader
from jaxslu.extraction.scores import ExtractionScorer
from jaxslu.tasks import Options, Task

if TYPE_CHECKING:
    from jax.sharding import Mesh

    from jaxslu.extraction.learner import ExtractionLearner
    from jaxslu.extraction.model import Model
    from jaxslu.store import SavedModel


class Extraction(Task[Document, "Model"]):
    name = "extraction"
    options = ("punctuation", "min_text_match")
    reader, scorer = DocumentReader, ExtractionScorer

    def learner(self, config: Config) -> "ExtractionLearner":
        from jaxslu.extraction.learner import ExtractionLearner

        return ExtractionLearner(self, config)

    def restore(self, saved: "SavedModel", mesh: "Mesh | None" = None) -> "Model":
        from jaxslu.extraction.model import Model, Spec

        # Pairs are scored a block at a time, which no mesh can share out.
        return Model(Spec.from_json(saved.spec), saved.weights)

    def lines(
        self, model: "Model", path: str | None, options: Options, terminal: bool
    ) -> Iterator[bytes]:
        return answer_documents(lambda own: model.predict(own, options.punctuation), path, terminal)


TASK = Extraction()
