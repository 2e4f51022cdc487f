"""Scores an extraction model, or any system's documents, alone or against a baseline."""

import dataclasses
import functools
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Self

from jaxslu.data.documents import Document, holds_documents
from jaxslu.data.matching import match_rows
from jaxslu.extraction import evaluation_tables
from jaxslu.extraction.rows import scored_rows
from jaxslu.extraction.scores import Tally, tally
from jaxslu.extraction.value_mentions import MIN_TEXT_MATCH
from jaxslu.report import Block, Table
from jaxslu.report.verdict import Gain, gain, robustness
from jaxslu.text import Normaliser

if TYPE_CHECKING:
    from jaxslu.extraction.model import Model


@dataclasses.dataclass(frozen=True)
class ExtractionEvaluation:
    rows_name: str  # Which documents these are, such as "test".
    tallies: dict[str, Tally]  # Under "text", and "asr" for a model's output on hypotheses.
    simulated: bool = False
    baseline: "ExtractionEvaluation | None" = None
    margin: float = 0.0

    def against(self, baseline: Self, margin: float) -> Self:
        return dataclasses.replace(self, baseline=baseline, margin=margin)

    @functools.cached_property
    def scores(self) -> dict[str, Any]:
        """Those on the text, with those on hypotheses under "asr"."""
        scores = self.tallies["text"].scores()
        if "asr" in self.tallies:
            origin = {"simulated": True} if self.simulated else {}
            scores["asr"] = {"wer": 0.0} | self.tallies["asr"].scores() | origin
        return scores

    @functools.cached_property
    def gains(self) -> dict[str, dict[str, Gain]]:
        gains = {}
        for view, rival in self.baseline.tallies.items() if self.baseline else ():
            ours, theirs = self.tallies[view].samples(), rival.samples()
            gains[view] = {name: gain(ours[name] - theirs[name]) for name in ours}
        return gains

    @functools.cached_property
    def verdicts(self) -> dict[str, dict[str, Any]]:
        verdicts: dict[str, dict[str, Any]] = {}
        for name in ("evs", "rvs"):
            if self.baseline and name in self.scores:
                evidence = {view: gains[name] for view, gains in self.gains.items()}
                clean, heard = evidence["text"], evidence.get("asr")
                verdict = robustness(clean, heard, self.margin, self.simulated)
                verdicts[name] = {"verdict": verdict, **evidence}
        return verdicts

    def metrics(self) -> dict[str, Any]:
        metrics = dict(self.scores)
        if self.rows_name == "dev":  # They chose the model, so nobody should take them for a test.
            metrics["split"] = "dev"
        if self.baseline:
            metrics |= {"baseline": self.baseline.scores, "verdict": self.verdicts}
        return metrics

    def summary(self) -> Table:
        return evaluation_tables.summary(self)

    def details(self) -> list[Block]:
        return evaluation_tables.details(self)


def evaluate_documents(
    references: Sequence[Document],
    outputs: Sequence[Document],
    name: str,
    min_text_match: float = MIN_TEXT_MATCH,
    normaliser: Normaliser | None = None,
) -> ExtractionEvaluation:
    """One output for each reference, in order. Its text may be a recogniser's."""
    scored = tally(references, outputs, normaliser or Normaliser(), min_text_match)
    return ExtractionEvaluation(name, {"text": scored})


def evaluate_model(
    model: "Model",
    references: Sequence[Document],
    name: str,
    min_text_match: float = MIN_TEXT_MATCH,
) -> ExtractionEvaluation:
    """On each text, and on the best hypothesis, as it stands, of each document that has one."""

    def run(documents: Sequence[Document], texts: list[str]) -> Tally:
        return tally(documents, model.predict(texts), model.spec.normaliser, min_text_match)

    tallies = {"text": run(references, [document.text for document in references])}
    if heard := [document for document in references if document.asr]:
        tallies["asr"] = run(heard, [document.asr[0] for document in heard])
    return ExtractionEvaluation(name, tallies, any(document.simulated for document in heard))


def evaluate(
    data: str,
    models: list["Model"],
    predictions: str | None,
    min_text_match: float = MIN_TEXT_MATCH,
    language: str = "en",
    margin: float | None = None,
) -> ExtractionEvaluation:
    """What `jaxslu evaluate` does with documents."""
    from jaxslu.config import defaults

    references = scored_rows(data)
    if predictions:
        normaliser = Normaliser(language)
        outputs = match_rows(scored_rows(predictions), references, normaliser)
        return evaluate_documents(references, outputs, data, min_text_match, normaliser)
    result, *rival = (evaluate_model(model, references, data, min_text_match) for model in models)
    margin = defaults().verdict_margin if margin is None else margin
    return result.against(rival[0], margin) if rival else result


def claims(data: str, predictions: str) -> bool:
    return holds_documents(data) or holds_documents(predictions)
