"""The CRF of one row in float64 NumPy: by listing every path, and by the textbook recursion."""

import itertools
from typing import NamedTuple

import numpy as np

logsumexp = np.logaddexp.reduce


class Answer(NamedTuple):
    log_partition: float
    marginals: np.ndarray  # [time, tags]
    moves: np.ndarray  # [from, to], expected counts
    first: np.ndarray  # [tags], the marginals of the first step
    last: np.ndarray  # [tags], the marginals of the last real step


def with_edges(emissions, length, start, end):
    scores = np.array(emissions[:length], np.float64)
    scores[:1] += start
    scores[-1:] += end
    return scores


def every_path(emissions, transitions, length, start, end):
    """All paths [paths, length] and their scores."""
    scores = with_edges(emissions, length, start, end)
    paths = np.array(list(itertools.product(range(len(start)), repeat=length)), int)
    moves = np.asarray(transitions, np.float64)[paths[:, :-1], paths[:, 1:]]
    return paths, scores[np.arange(length), paths].sum(1) + moves.sum(1)


def probabilities(scores):
    total = logsumexp(scores)
    return np.exp(scores - total) if total > -np.inf else np.zeros_like(scores)


def forward_backward(emissions, transitions, length, start, end):
    scores = with_edges(emissions, length, start, end)
    transitions = np.asarray(transitions, np.float64)
    marginals, moves = np.zeros(emissions.shape), np.zeros(transitions.shape)
    alpha, beta = scores.copy(), np.zeros_like(scores)
    for step in range(1, length):
        alpha[step] += logsumexp(alpha[step - 1, :, None] + transitions, 0)
        beta[-step - 1] = logsumexp(transitions + scores[-step] + beta[-step], 1)
    total = logsumexp(alpha[-1]) if length else 0.0
    if total > -np.inf:
        marginals[:length] = np.exp(alpha + beta - total)
        for step in range(1, length):
            pairs = alpha[step - 1, :, None] + transitions + scores[step] + beta[step]
            moves += np.exp(pairs - total)
    return Answer(total, marginals, moves, marginals[0], marginals[length - 1])
