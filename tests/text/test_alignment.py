import random
from functools import cache
from itertools import pairwise

import jiwer
import numpy as np
import pytest

from jaxslu.text import Normaliser, align, wer, word_errors


def best_by_recursion(ref, hyp):
    """The least (edits, -matches) over all alignments."""

    @cache
    def best(i, j):
        if i == len(ref) or j == len(hyp):
            return len(ref) - i + len(hyp) - j, 0
        same = ref[i] == hyp[j]
        moves = [(i + 1, j, 1, 0), (i, j + 1, 1, 0), (i + 1, j + 1, not same, -same)]
        return min((best(a, b)[0] + edit, best(a, b)[1] + match) for a, b, edit, match in moves)

    return best(0, 0)


def cost(ref, hyp, sources):
    assert len(sources) == len(hyp)
    paired = [source for source in sources if source != -1]
    assert all(a < b for a, b in pairwise([-1, *paired, len(ref)]))
    matches = sum(s != -1 and ref[s] == word for s, word in zip(sources, hyp, strict=True))
    return len(ref) + len(hyp) - len(paired) - matches, -matches


@pytest.mark.parametrize(
    ("ref", "hyp", "sources"),
    [
        ("a b", "b c", [1, -1]),
        ("a b", "c a", [-1, 0]),
        ("a b c", "a x c", [0, 1, 2]),
        ("", "a", [-1]),
        ("a", "", []),
        (
            "play welcome to new york by taylor swift",
            "play welcome to new by taylor swift",
            [0, 1, 2, 3, 5, 6, 7],
        ),
    ],
)
def test_known_alignments(ref, hyp, sources):
    assert align(ref.split(), hyp.split()) == sources


def test_fewest_edits_then_most_matches():
    rng = random.Random(0)
    for _ in range(1500):
        ref, hyp = (rng.choices(range(5), k=rng.randrange(10)) for _ in range(2))
        best = best_by_recursion(ref, hyp)
        assert cost(ref, hyp, align(ref, hyp)) == best
        assert word_errors(ref, hyp) == best[0]


@pytest.mark.parametrize("lengths", [(0, 200), (5, 300), (900, 70), (64, 65), (500, 500)])
@pytest.mark.parametrize("vocabulary", [2, 20, 10_000])
def test_long_alignments_have_the_fewest_edits(lengths, vocabulary):
    rng = random.Random(1)
    ref, hyp = (rng.choices(range(vocabulary), k=length) for length in lengths)
    assert cost(ref, hyp, align(ref, hyp))[0] == word_errors(ref, hyp)


def test_a_long_call_keeps_its_matches():
    ref = list(range(20_000))
    # In each ten words, one is lost and the next is followed by a stray: `a b` heard as `b c`.
    hyp = [heard for i in ref for heard in {4: [], 5: [i, -1]}.get(i % 10, [i])]
    assert align(ref, hyp) == hyp


@pytest.mark.parametrize(("said", "heard"), [(-1, -2), ("a", 97), ((-1,), (-2,)), (0, 2**61 - 1)])
def test_words_with_equal_hashes_differ(said, heard):
    assert word_errors([said], [heard]) == 1
    assert align([said, heard], [heard]) == [1]


def test_any_sequence_will_do():
    assert align(np.array([3, 4, 5]), np.array([4, 5])) == align((3, 4, 5), [4, 5]) == [1, 2]


def test_wer_agrees_with_jiwer():
    rng = random.Random(2)
    refs = [rng.choices(["on", "off", "up"], k=rng.randrange(1, 9)) for _ in range(200)]
    hyps = [rng.choices(["on", "off", "uh"], k=rng.randrange(9)) for _ in range(200)]
    expected = jiwer.wer([" ".join(ref) for ref in refs], [" ".join(hyp) for hyp in hyps])
    assert wer(refs, hyps) == pytest.approx(expected)


def test_wer_counts_insertions_into_an_empty_reference():
    assert wer([[], ["lights", "off"]], [["uh"], ["lights", "off"]]) == 0.5
    assert wer([[]], [["uh"]]) == 1
    assert wer([], []) == 0


@pytest.mark.parametrize("space", ["\t", "\xa0"])
def test_white_space_is_no_error(space):
    forms = Normaliser().forms
    assert wer([forms(f"lights{space}off")], [forms("lights off")]) == 0


def test_wer_refuses_lists_of_different_lengths():
    with pytest.raises(ValueError, match="shorter"):
        wer([["on"], ["off"]], [["on"]])
