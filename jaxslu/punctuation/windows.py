"""Runs the network over texts of any length, in windows that fade into each other."""

from collections.abc import Sequence

import numpy as np
from jaxtyping import Float

from jaxslu.encoders import Runner
from jaxslu.punctuation.labels import MARKS, NONE, PERIOD, Settled, Stretch
from jaxslu.punctuation.network import Network
from jaxslu.tasks.calibration import Curve

# F1 is highest when a mark is written before it is likelier than none. Chosen on dev2012.
NONE_WEIGHT = 0.5

Votes = Float[np.ndarray, "words marks"]


class Windows:
    """Two windows see each word, and each counts by how far the word is from its edge.

    So no label rests on a word's place at an edge, and nothing jumps from window to window.
    """

    def __init__(self, runner: Runner, stride: int, curve: Curve) -> None:
        """`stride` is the words from one window to the next, which is half a window."""
        self._runner, self._stride, self._curve = runner, stride, curve
        self._network = Network(self._runner.encoder)
        rising = np.arange(self._stride) + 0.5
        self._fade = np.concatenate([rising, rising[::-1]])[:, None]
        # Of an open text: its words from the next window on, and the last window's votes on them.
        self._forms: list[str] = []
        self._votes = np.zeros((0, len(MARKS)))

    def feed(self, stretches: Sequence[Stretch]) -> Settled:
        if not stretches:
            return Settled([], [])
        texts = [self._forms + stretches[0].forms, *(own.forms for own in stretches[1:])]
        starts = [
            self._starts(len(forms), own.is_end)
            for forms, own in zip(texts, stretches, strict=True)
        ]
        votes = self._vote(texts, starts)
        votes[0][: len(self._votes)] += self._votes

        settled = len(texts[-1]) if stretches[-1].is_end else self._stride * len(starts[-1])
        self._forms, self._votes = texts[-1][settled:], votes[-1][settled:].copy()
        votes[-1] = votes[-1][:settled]
        shares = np.concatenate(votes)
        for own, stretch in zip(votes, stretches, strict=True):
            own[:, NONE] *= NONE_WEIGHT
            if stretch.is_end:
                own[-1:, :PERIOD] = -1
        labels = np.concatenate(votes).argmax(axis=1)
        confidences = self._curve(shares[np.arange(len(labels)), labels] / shares.sum(axis=1))
        return Settled(labels.tolist(), confidences.tolist())

    def _starts(self, length: int, is_end: bool) -> range:
        """The windows that can be run now: the last of a text may be short."""
        stop = max(length - self._stride, min(length, 1)) if is_end else length - 2 * self._stride
        return range(0, stop, self._stride)

    def _vote(self, texts: list[list[str]], starts: list[range]) -> list[Votes]:
        votes = [np.zeros((len(forms), len(MARKS))) for forms in texts]
        places = [(at, start) for at, own in enumerate(starts) for start in own]
        windows = [self._fitted(texts[at][start : start + len(self._fade)]) for at, start in places]
        for rows, batch in self._runner.run(self._network, "probabilities", windows):
            for row, probabilities in zip(rows, batch, strict=False):
                (at, start), length = places[row], len(windows[row])
                votes[at][start : start + length] += probabilities[:length] * self._fade[:length]
        return votes

    def _fitted(self, window: list[str]) -> list[str]:
        """A run of very long words is read by their beginnings, or its pieces might not fit."""
        room = self._runner.spec.most_positions - 2
        if sum(map(len, window)) <= room:
            return window
        return [form[: max(room // len(window), 1)] for form in window]
