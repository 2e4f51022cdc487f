"""Batches for the tests. Most share one shape, because compiling is the cost."""

from typing import NamedTuple

import jax
import numpy as np

from jaxslu import crf
from tests.crf import oracle

ROWS, TIME, TAGS = 6, 5, 3
BIO = crf.bio_constraints(["O", "B-x", "I-x"])
SCALES = [0.0, 1.0, 3.0, 10.0, 30.0, 60.0, 100.0, 1e4]


class Case(NamedTuple):
    emissions: np.ndarray
    transitions: np.ndarray
    start: np.ndarray
    end: np.ndarray
    allowed: np.ndarray
    lengths: np.ndarray

    def call(self, function, *before_lengths, **options):
        arguments = self.emissions, self.transitions, *before_lengths, self.lengths
        return function(*arguments, start=self.start, end=self.end, **options)

    def rows(self, reference, masked=False):
        emissions = np.where(self.allowed, self.emissions, -np.inf) if masked else self.emissions
        return [
            reference(row, self.transitions, length, self.start, self.end)
            for row, length in zip(emissions, self.lengths, strict=True)
        ]

    def answer(self, masked=False):
        rows = self.rows(oracle.forward_backward, masked)
        return oracle.Answer(*map(np.array, zip(*rows, strict=True)))

    @property
    def size(self):
        return max(1, *(np.abs(part[np.isfinite(part)]).max(initial=0) for part in self[:4]))

    @property
    def tolerance(self):
        """For probabilities: 1e-4, or a few roundings of the largest score if that is more."""
        return max(1e-4, 2e-6 * self.size)


def random_case(seed, scale=1.0, forbidden=0.0, shape=(ROWS, TIME, TAGS), dtype=np.float32):
    """Has NaN in the padding, and rows of length 0, 1 and the whole time axis."""
    rng = np.random.default_rng(seed)
    rows, time, tags = shape

    def scores(*shape):
        values = scale * rng.normal(size=shape)
        return np.where(rng.random(shape) < forbidden, -np.inf, values).astype(dtype)

    lengths = rng.integers(time + 1, size=rows).astype(np.int32)
    lengths[:3] = [time, 0, 1][:rows]
    emissions = scores(*shape)
    emissions[np.arange(time) >= lengths[:, None]] = np.nan
    allowed = (rng.random(shape) < 0.4) | (rng.integers(tags, size=(rows, time, 1)) == range(tags))
    return Case(emissions, scores(tags, tags), scores(tags), scores(tags), allowed, lengths)


def one_row(emissions, rules=None, allowed=True):
    """A batch of the shared shape whose first row is `emissions`; the others are empty."""
    length = len(emissions)
    zeros = crf.Constraints(*map(np.zeros_like, BIO))
    lengths = np.array([length] + [0] * (ROWS - 1), np.int32)
    shape = ROWS, TIME, TAGS
    case = Case(np.zeros(shape, np.float32), *(rules or zeros), np.ones(shape, bool), lengths)
    case.emissions[0, :length], case.allowed[0, :length] = emissions, allowed
    return case


def with_gradient(function):
    """Gives `function(case)`'s results, and the gradient of a weighted sum of the first."""

    @jax.jit
    def run(case, weights):
        def of_scores(*scores):
            return function(Case(*scores, case.allowed, case.lengths))

        values, pull_back, extra = jax.vjp(of_scores, *case[:4], has_aux=True)
        return values, pull_back(weights.astype(values.dtype)), extra

    return run


marginal_loss = with_gradient(lambda case: case.call(crf.marginal_nll_with_fallback, case.allowed))


def assert_gradient(gradient, expected, weights, tolerance):
    """`expected` holds each row's marginals, moves, first and last marginals."""
    np.testing.assert_allclose(gradient[0], weights[:, None, None] * expected[0], 0, tolerance)
    for found, counts in zip(gradient[1:], expected[1:], strict=True):
        wanted = np.tensordot(weights, counts, 1)
        np.testing.assert_allclose(found, wanted, tolerance, 3 * tolerance, equal_nan=False)


def assert_marginal_loss(case):
    """Checks value and gradient against the oracle. Returns whether the slow path ran."""
    weights = np.linspace(1, -0.5, len(case.lengths), dtype=np.float32)
    loss, gradient, used_exact = marginal_loss(case, weights)
    free, kept = case.answer(), case.answer(masked=True)
    is_alive = kept.log_partition > -np.inf
    expected = np.where(is_alive, free.log_partition, 0) - kept.log_partition
    np.testing.assert_allclose(loss, expected, 1e-5, 1e-5 * case.size, equal_nan=False)
    assert (np.asarray(loss) >= 0).all()
    gaps = [a - b for a, b in zip(free[1:], kept[1:], strict=True)]
    assert_gradient(gradient, gaps, weights * is_alive, case.tolerance)
    return bool(used_exact)
