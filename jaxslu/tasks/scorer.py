"""How a task's answers are marked, and which of its scores matter."""

import abc
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, ClassVar, NamedTuple, Protocol

from jaxslu.data.example import Row
from jaxslu.data.matching import match_rows
from jaxslu.errors import DataError
from jaxslu.report.blocks import Block
from jaxslu.tasks.options import Options
from jaxslu.tasks.records import Json, as_json
from jaxslu.tasks.tally import WER, Answer, Judged, Mark, Tally
from jaxslu.text import Normaliser

# The views of a row: what a system may read in the place of its text.
TRANSCRIPT, ASR, NBEST = "transcript", "asr", "nbest"

_DEFAULTS = Options()

type Request = str | tuple[str, ...]  # A text, or an n-best list.


class Model(Protocol):
    @property
    def normaliser(self) -> Normaliser: ...

    def predict(self, texts: Iterable[str]) -> Sequence[Any]: ...


class Head(NamedTuple):
    """A score that gets a verdict, and that `evaluate --fail_if_worse` watches."""

    metric: str
    veto: str | None = None  # A score whose fall on hypotheses rules out "more robust".


class Scorer[R: Row, M: Model, A: Answer](abc.ABC):
    """`A` is one answer, be it a model's or a row of a file of predictions."""

    metrics: ClassVar[Mapping[str, str]]  # The ratios that get tables and intervals, with titles.
    heads: ClassVar[Mapping[str, Head]]
    chosen_by: ClassVar[Sequence[str]]  # The epoch with their best mean on dev rows is kept.
    on_hypotheses_only: ClassVar[Sequence[str]] = ()
    wanted = "labels"  # What the references hold, for messages.
    reads_lists = False  # Whether a request may be an n-best list.
    is_flat = False  # Whether its JSON has the first view's scores at the top.

    def __init__(self, normaliser: Normaliser, options: Options = _DEFAULTS) -> None:
        self.normaliser, self.options = normaliser, options

    @abc.abstractmethod
    def given(self, predictions: Sequence[R]) -> Iterable[A]:
        """The answers that the rows of a file of predictions state."""

    @abc.abstractmethod
    def mark(self, row: R, answer: A) -> Sequence[Mark]:
        """One mark; or several for a long text, whose number depends on the row alone."""

    def answers(self, model: M, requests: Sequence[Request], sources: Sequence[str]) -> Iterable[A]:
        """One for each request. `sources` are their places in the data, for messages."""
        return model.predict([str(request) for request in requests])

    def records(self, row: R, answer: A) -> tuple[Json, Json]:
        """Both in the native format, for `evaluate --errors`."""
        return as_json(row), as_json(answer)

    def labels(self, model: M) -> Mapping[str, Collection[str]]:
        """By kind, those that the model can give. The report names any others in the data."""
        return {}

    def details(self, tallies: Mapping[str, Tally[R, A]], view: str) -> Sequence[Block]:
        """More for the report, from the tallies of "model" and any "baseline" on one view."""
        return ()

    def advice(self, views: Mapping[str, Tally[R, A]]) -> Sequence[Block]:
        """What to do next, from the dev rows. Nobody should tune on test rows."""
        return ()

    def notes(self, scores: Mapping[str, float], view: str) -> Sequence[str]:
        """For under the table of scores."""
        return ()

    def matched(self, predictions: Sequence[R], rows: Sequence[R]) -> Sequence[R]:
        """One prediction for each row."""
        return match_rows(predictions, rows, self.normaliser)

    def views(self, tally: Tally[R, A]) -> dict[str, Tally[R, A]]:
        """What a file's predictions were made on: hypotheses, if any of their words differ."""
        return {ASR if tally.wer else TRANSCRIPT: tally}

    def scores(self, tally: Tally[R, A], view: str) -> dict[str, float]:
        left_out = self.on_hypotheses_only if view == TRANSCRIPT else ()
        return {
            "rows": len(tally.rows),
            **{name: value for name, value in tally.ratios.items() if name not in left_out},
            **({} if view == TRANSCRIPT else {WER: tally.wer}),
            **{f"{kind}_ece": outcomes.ece() for kind, outcomes in tally.outcomes.items()},
        }

    def tally(self, rows: Sequence[R], answers: Iterable[A]) -> Tally[R, A]:
        pairs = zip(rows, answers, strict=True)
        return Tally([Judged(*pair, self.mark(*pair)) for pair in pairs], self.normaliser)

    def is_right(self, judged: Judged[R, A]) -> bool:
        """Whether each head's score on this row is 1."""
        ratios = (m.ratios.get(h.metric, (0, 0)) for m in judged.marks for h in self.heads.values())
        return all(abs(above - below) < 1e-6 for above, below in ratios)

    def require_labels(self, tallies: Iterable[Tally[R, A]], path: str) -> None:
        if not any(mark.wanted for tally in tallies for mark in tally.marks):
            raise DataError(f"{path}: found no {self.wanted} to score against")
