"""Minimises a smooth convex loss by L-BFGS. SciPy's would hold 25 copies in float64."""

import collections
from collections.abc import Callable

import numpy as np
from jaxtyping import Float, Int

MEMORY, MOST_STEPS = 4, 60


def minimise(
    loss: Callable[[np.ndarray], tuple[float, np.ndarray]],
    x: np.ndarray,
    scales: np.ndarray,
    tolerance: float,
) -> np.ndarray:
    """`loss` gives its gradient too. `scales` guesses the inverse curvatures, up to a factor.

    It stops when a step promises less than this share of the loss.
    """
    history: collections.deque[tuple[np.ndarray, np.ndarray, float]] = collections.deque(
        maxlen=MEMORY
    )
    value, gradient = loss(x)
    factor = value / max(float(np.vdot(gradient, scales * gradient)), 1e-30)
    for _ in range(MOST_STEPS):
        step, shares = -gradient, []
        for moved, changed, inner in reversed(history):
            shares.append(float(np.vdot(moved, step)) / inner)
            step -= shares[-1] * changed
        step *= factor * scales
        for (moved, changed, inner), share in zip(history, reversed(shares), strict=True):
            step += (share - float(np.vdot(changed, step)) / inner) * moved
        gain = -float(np.vdot(step, gradient))
        while gain > tolerance * value and not (found := loss(x + step))[0] < value:
            step, gain = step / 4, gain / 4
        if gain <= tolerance * value:
            break
        x, changed, (value, gradient) = x + step, found[1] - gradient, found
        history.append((step, changed, float(np.vdot(step, changed))))
        factor = history[-1][2] / float(np.vdot(changed, scales * changed))
    return x


def cross_entropy(
    logits: Float[np.ndarray, "rows classes"],
    labels: Int[np.ndarray, " rows"],
    weights: Float[np.ndarray, " rows"],
) -> tuple[float, Float[np.ndarray, "rows classes"]]:
    """The weighted sum, and its gradient."""
    logits = logits - logits.max(axis=1, keepdims=True)
    odds, right = np.exp(logits), (np.arange(len(labels)), labels)
    totals = odds.sum(axis=1)
    odds *= (weights / totals)[:, None]
    odds[right] -= weights
    return float(weights @ (np.log(totals) - logits[right])), odds
