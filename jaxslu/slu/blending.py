"""Weighs the linear model against the network, in choosing an intent and in having one."""

import numpy as np
from jaxtyping import Float, Int

from jaxslu.slu.calibration import Calibration
from jaxslu.slu.descent import cross_entropy, minimise

# The weights of the linear model and the network: where each starts, and about how many rows it
# takes to move it. With few rows, the linear model decides alone.
START, PULL = np.array([1.0, 0.0]), np.array([8.0, 30.0])
# The chance of having any intent is a half for a request as strange as this share of those in
# scope. More would tell foreign requests apart better, and make the rest less sure than they are.
STRANGE = 0.03
SCOPE_SLOPE = 1.5
# Its top logit is at most this share of the usual one, as rows made from templates have no strange
# ones among them.
MOST_OF_USUAL = 0.6

Logits = Float[np.ndarray, "texts intents"]


def blend(linear: Logits, network: Logits, intents: Int[np.ndarray, " texts"]) -> Calibration:
    """The weights that make held-out rows' intents likeliest."""
    both, shares = np.array([linear, network], float), np.ones(len(intents))

    def loss(x: np.ndarray) -> tuple[float, np.ndarray]:
        value, slopes = cross_entropy(np.tensordot(x, both, 1), intents, shares)
        pulled = PULL * (x - START)
        return value + pulled @ (x - START) / 2, np.tensordot(both, slopes, 2) + pulled

    is_free = np.ones(2)
    while (x := minimise(loss, START * is_free, is_free, 1e-8)).min() < 0:
        is_free[x.argmin()] = 0  # Neither knows less than nothing.
    return Calibration(linear_weight=float(x[0]), network_weight=float(x[1]))


def with_scope(fitted: Calibration, logits: Logits, by_likeness: bool) -> Calibration:
    """`logits` are of held-out rows in scope: a `LikenessHead`'s, or else the linear model's."""
    strange, usual = np.quantile(logits.max(axis=1), [STRANGE, 0.5])
    return fitted._replace(
        linear_scope=SCOPE_SLOPE * (not by_likeness),
        network_scope=SCOPE_SLOPE * by_likeness,
        scope_shift=-SCOPE_SLOPE * float(min(strange, MOST_OF_USUAL * usual)),
    )


def threshold(confidences: Float[np.ndarray, " texts"], rate: float) -> float:
    """A new request like these falls below it with at most the chance `rate`.

    That takes 1 / rate of them. With fewer, it lies between 0 and the lowest.
    """
    ranked = np.concatenate([[0], np.sort(confidences)])
    return float(np.interp(rate * len(ranked), np.arange(len(ranked)), ranked))
