"""Logistic regression on n-grams and on a pretrained encoder's summary of the sentence.

It has one best answer, so it learns a handful of rows as surely as many, where a network does not.
Beside the intents stands "none of them", whose logit is 0 and whose one example is an empty text.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Float, Int

from jaxslu.slu.descent import cross_entropy, minimise
from jaxslu.slu.grams import Bags, Grams

LINEAR = "linear"  # Its place among a model's weights.
PENALTY = 0.01  # On the squared weights, against the summed loss of the rows.
SUMMARY_SCALE = 1.4  # A summary's length, where that of the n-grams is 1,
BIAS_SCALE = 0.3  # and the constant's.
MOST_WEIGHTS = 2**23  # 32 MB. Where they do not all fit, the rarest n-grams go.
CURVE = 0.005  # About how much a learned row bends the loss. It guides the solver, no more.

Summaries = Float[np.ndarray, "sentences size"]  # The size is 0 without a pretrained encoder.


class Lessons(NamedTuple):
    sentences: Sequence[Sequence[str]]
    intents: Int[np.ndarray, " sentences"]
    weights: Float[np.ndarray, " sentences"]


class Linear(NamedTuple):
    keys: Any
    rarities: Any
    by_gram: Any  # Float[grams, intents]
    by_summary: Any  # Float[size, intents]
    bias: Any  # Float[intents]

    @property
    def grams(self) -> Grams:
        return Grams(self.keys, self.rarities)

    def logits(
        self, sentences: Sequence[Sequence[str]], summaries: Summaries
    ) -> Float[np.ndarray, "sentences intents"]:
        by_grams = self.grams.matrix(Bags.of(sentences)) @ self.by_gram
        return by_grams + summaries @ self.by_summary + self.bias

    @classmethod
    def fit(
        cls, lessons: Lessons, summaries: Summaries, intents: int, before: "Linear | None" = None
    ) -> "Linear":
        """The weights are drawn towards those of `before`, so what no row shows is kept."""
        bags = Bags.of(lessons.sentences)
        grams = Grams.learn(bags, lessons.weights, MOST_WEIGHTS // intents)
        grams = grams if before is None else _joined(before.grams, grams)
        count, matrix = len(grams.keys), grams.matrix(bags)
        matrix.resize(matrix.shape[0] + 1, count)  # For the empty text.
        centre = (lessons.weights @ summaries / lessons.weights.sum()).astype(np.float32)
        dense = np.pad(SUMMARY_SCALE * (summaries - centre), ((0, 1), (0, 0))).astype(np.float32)
        dense = np.pad(dense, ((0, 0), (0, 1)), constant_values=BIAS_SCALE)
        labels = np.append(lessons.intents, intents)
        weights = np.append(lessons.weights, lessons.weights.sum() / intents).astype(np.float32)
        transposed, start = matrix.T.tocsr(), np.zeros((count + dense.shape[1], intents), "f")
        if before is not None:
            known = slice(len(before.bias))
            start[grams.find(before.keys), known] = before.by_gram
            start[count:-1, known] = before.by_summary / SUMMARY_SCALE
            start[-1, known] = (before.bias + centre @ before.by_summary) / BIAS_SCALE

        def loss(x: np.ndarray) -> tuple[float, np.ndarray]:
            logits = np.pad(matrix @ x[:count] + dense @ x[count:], ((0, 0), (0, 1)))
            value, slopes = cross_entropy(logits, labels, weights)
            gradient, slopes = x - start, np.ascontiguousarray(slopes[:, :-1])
            value += PENALTY / 2 * float(np.vdot(gradient, gradient))
            gradient *= PENALTY
            gradient[:count] += transposed @ slopes
            gradient[count:] += dense.T @ slopes
            return value, gradient

        # Common features bend the loss most, and so get the shortest steps.
        uses = np.concatenate([transposed.power(2) @ weights, dense.T**2 @ weights])
        best = minimise(loss, start, 1 / (PENALTY + CURVE * uses[:, None]), 3e-4)
        by_summary = SUMMARY_SCALE * best[count:-1]
        return cls(*grams, best[:count], by_summary, BIAS_SCALE * best[-1] - centre @ by_summary)


def _joined(old: Grams, new: Grams) -> Grams:
    keys, firsts = np.unique(np.concatenate([old.keys, new.keys]), return_index=True)
    rarities = np.concatenate([old.rarities[:-1], new.rarities[:-1]])[firsts]
    return Grams(keys, np.append(rarities, old.rarities[-1]))
