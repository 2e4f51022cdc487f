"""Which hypotheses a run learns from and is scored on: one policy for every task."""

from collections.abc import Iterator, Sequence
from random import Random

from jaxslu.asr import utterances
from jaxslu.config import AsrConfig
from jaxslu.data.example import Row
from jaxslu.data.splits import Parts
from jaxslu.text import Marked, Normaliser, read_marked, transfer, word_errors

SIMULATOR_ROWS = 100_000  # Enough for the simulator to learn a vocabulary and its confusions.


class Hearing[R: Row]:
    """Real hypotheses or, if they are `wanted` and the training rows lack them, simulated ones.

    The simulator is set up on the training rows alone, and the run's seed plays no part.
    """

    def __init__(self, parts: Parts[R], normaliser: Normaliser, asr: AsrConfig, wanted: bool):
        if asr.source == "simulated":
            train, dev = ([row._replace(asr=()) for row in rows] for rows in parts[:2])
            parts = parts._replace(train=train, dev=dev)
        self.parts, self.normaliser, self.asr, self.wanted = parts, normaliser, asr, wanted
        self.rng, self._simulator = Random(0), None
        lacking = sum(not row.asr for row in parts.train)
        if wanted and lacking and (asr.source == "mixed" or lacking == len(parts.train)):
            said = self._sample(parts.train)
            real = self._sample([row for row in parts.train if row.asr and not row.simulated])
            pairs = utterances.real_pairs(real, normaliser)
            self._simulator = utterances.simulator_for(said, asr.wer, normaliser, pairs)

    def variants(self, row: R, words: list[str]) -> Sequence[list[str]]:
        """Up to `asr.variants` hypotheses of a training row's words."""
        heard = [self.normaliser.forms(text) for text in row.asr]
        if self._simulator and not heard:
            is_short = len(words) <= utterances.MOST_WORDS
            said = [words] if is_short else utterances.as_words(row.text, self.normaliser)
            draws = range(self.asr.variants)
            heard = [utterances.misheard(said, self._simulator, self.rng) for _ in draws]
        return [heard[at] for at in _chosen(words, heard, self.asr.choice, self.asr.variants)]

    def stretches(self, row: R, marked: Marked) -> Iterator[tuple[slice, list[str]]]:
        """One hypothesis of a long training row, in parts: which words, and what was heard.

        A row that has none and gets none counts as heard right.
        """
        words = marked.forms
        if self._simulator and not row.asr:
            for span in utterances.spans(marked):
                yield span, self._simulator.corrupt(words[span], self.rng)
        else:
            yield slice(None), [*self.variants(row, words), words][0]

    def scored(self, rows: list[R], with_marks: bool) -> list[R]:
        """Dev or test rows. If training simulates errors and none has a hypothesis, all get one."""
        if not self._simulator or any(row.asr for row in rows):
            return rows if self.asr.test_choice == "first" else list(map(self._with_one, rows))
        done = []
        for row in rows:
            said = utterances.as_words(row.text, self.normaliser)
            heard = utterances.misheard(said, self._simulator, self.rng)
            text = " ".join(heard)
            if with_marks:
                text = transfer(read_marked(row.text, self.normaliser), heard, "period_comma")
            done.append(row._replace(asr=(text,), simulated=True))
        return done

    def describe(self) -> str:
        rows = self.parts.train
        real = sum(bool(row.asr) and not row.simulated for row in rows)
        simulated = (len(rows) if self._simulator else sum(bool(row.asr) for row in rows)) - real
        return (
            f"{len(rows):,} training rows ({real:,} with real hypotheses, "
            f"{simulated:,} with simulated ones)"
        )

    def _with_one(self, row: R) -> R:
        said, *heard = map(self.normaliser.forms, (row.text, *row.asr))
        chosen = _chosen(said, heard, self.asr.test_choice, 1)
        return row._replace(asr=tuple(row.asr[at] for at in chosen))

    def _sample(self, rows: list[R]) -> list[R]:
        return rows if len(rows) <= SIMULATOR_ROWS else self.rng.sample(rows, SIMULATOR_ROWS)


def _chosen(words: list[str], nbest: list[list[str]], choice: str, most: int) -> Sequence[int]:
    """The "first", the "best" or "worst" by word errors, or the `most` top ones to "draw" from."""
    places = range(len(nbest))
    if choice in ("draw", "first") or len(nbest) < 2:
        return places[: most if choice == "draw" else 1]
    pick = min if choice == "best" else max
    return [pick(places, key=lambda at: word_errors(words, nbest[at]))]
