import collections
import itertools
import random

import numpy as np
import pytest

from jaxslu.punctuation import ngram, trigram
from jaxslu.punctuation.labels import PERIOD, Stretch


def by_the_book(tokens, size):
    """Interpolated, modified Kneser-Ney with dictionaries."""
    counts = {3: collections.Counter(zip(tokens, tokens[1:], tokens[2:], strict=False))}
    for length in (2, 1):
        counts[length] = collections.Counter(gram[1:] for gram in counts[length + 1])

    def discount(count, length):
        n = collections.Counter(counts[length].values())
        k, y = min(count, 3), max(n[1], 1) / (max(n[1], 1) + 2 * max(n[2], 1))
        return count and max(k - (k + 1) * y * max(n[k + 1], 1) / max(n[k], 1), 0.1)

    def probability(gram):
        if not gram:
            return 1 / size
        length, lower = len(gram), probability(gram[1:])
        seen = [count for other, count in counts[length].items() if other[:-1] == gram[:-1]]
        if not seen:
            return lower
        own, spared = counts[length][gram], sum(discount(count, length) for count in seen)
        return (own - discount(own, length) + spared * lower) / sum(seen)

    return probability


@pytest.mark.parametrize("length", [3, 40, 400])
def test_probabilities_are_kneser_neys_and_sum_to_one(length):
    tokens = random.Random(length).choices(range(5), [9, 5, 3, 1, 1], k=length)
    grams = list(itertools.product(range(6), repeat=3))  # Token 5 was never seen.
    found = np.exp(ngram.estimate(np.array(tokens), 6).log_probabilities(*np.array(grams).T))
    assert found == pytest.approx(list(map(by_the_book(tokens, 6), grams)), rel=1e-5)
    assert found.reshape(36, 6).sum(axis=1) == pytest.approx(1, rel=1e-5)


@pytest.fixture(scope="module")
def detector():
    rng = np.random.default_rng(0)
    labels = PERIOD * (rng.random(300) < 0.4)
    return trigram.count([*"abcd"], rng.integers(4, size=300), labels)


def log_probability(detector, forms, stops):
    tokens = [boundary := detector.words.size, boundary]
    for word, stop in zip(detector.words.ids(forms), stops, strict=True):
        tokens += [word, boundary][: 1 + stop]
    tokens = np.array(tokens)
    return detector.language_model.log_probabilities(tokens[:-2], tokens[1:-1], tokens[2:]).sum()


@pytest.mark.parametrize("seed", range(16))
def test_viterbi_finds_the_likeliest_of_all_segmentations(detector, seed):
    rng = random.Random(seed)
    forms = rng.choices("abcdz", k=1 + seed % 8)
    breaks = [*(rng.random() < 0.8 for _ in forms[1:]), True]
    choices = itertools.product(*([False, True][: 1 + is_break] for is_break in breaks[:-1]))
    best = max(log_probability(detector, forms, [*stops, True]) for stops in choices)
    labels, _ = trigram.Viterbi(detector).feed([Stretch(forms, breaks)])
    stops = [label == PERIOD for label in labels]
    assert log_probability(detector, forms, stops) == pytest.approx(best)
    assert all(is_break for is_break, stop in zip(breaks, stops, strict=True) if stop)


@pytest.mark.parametrize("size", [1, 7, 50])
def test_a_stream_is_decoded_as_its_whole_text_and_settles_early(detector, size):
    forms = random.Random(0).choices("abcd", k=350)
    viterbi, labels = trigram.Viterbi(detector), []
    for start in range(0, 350, size):
        assert size < 50 or len(labels) >= start - 50
        labels += viterbi.feed(
            [Stretch(forms[start:][:size], [True] * size, start + size == 350)]
        ).labels
    assert labels == trigram.Viterbi(detector).feed([Stretch(forms, [True] * 350)]).labels
    assert 10 < labels.count(PERIOD) < 340
