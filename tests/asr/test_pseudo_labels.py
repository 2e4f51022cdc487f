import random

import pytest

import jaxslu
from jaxslu.asr import pseudo_label
from jaxslu.text import align, tags_to_spans

WORDS = ["play", "welcome", "to", "new", "york", "by", "taylor", "swift"]
TAGS = ["O", "B-song", "I-song", "I-song", "I-song", "O", "B-artist", "I-artist"]


def test_the_papers_example():
    heard = ["play", "welcome", "to", "new", "by", "taylor", "swift"]
    assert pseudo_label(WORDS, TAGS, heard, rule="tem") == TAGS[:4] + TAGS[5:]
    assert jaxslu.asr.pseudo_label(WORDS, TAGS, heard) == ["O", None, None, None, *TAGS[5:]]


@pytest.mark.parametrize(
    ("heard", "tem", "eem"),
    [
        ("", [], []),
        ("by tailor swift", ["O", None, "B-artist"], ["O", None, None]),
        ("by taylor uh swift", ["O", "B-artist", None, "I-artist"], ["O", None, None, None]),
    ],
)
def test_broken_slots(heard, tem, eem):
    assert pseudo_label(WORDS, TAGS, heard.split(), "tem") == tem
    assert pseudo_label(WORDS, TAGS, heard.split(), "eem") == eem


def test_repeated_words_keep_their_own_labels():
    tags = ["O", "B-from", "O", "B-to"]
    heard = pseudo_label(["from", "rome", "to", "rome"], tags, ["from", "rome", "two", "rome"])
    assert heard == ["O", "B-from", None, "B-to"]


def slowly(words, tags, heard, rule):
    where = {at: j for j, at in enumerate(align(words, heard)) if at >= 0 and words[at] == heard[j]}
    labels = [None] * len(heard)
    for at, j in where.items():
        labels[j] = "O" if tags[at] == "O" else None
    for start, end, kind in tags_to_spans(tags):
        left = [where[at] for at in range(start, end) if at in where]
        if rule == "tem" or (left and left == list(range(left[0], left[0] + end - start))):
            for j in left:
                labels[j] = ("B-" if j == left[0] else "I-") + kind
    return labels


@pytest.mark.parametrize("rule", ["tem", "eem"])
def test_random_cases_match_the_definition(rule):
    rng = random.Random(0)
    for _ in range(500):
        words, heard = (rng.choices("abc", k=rng.randrange(7)) for _ in range(2))
        tags = rng.choices(["O", "B-x", "I-x", "I-y"], k=len(words))
        assert pseudo_label(words, tags, heard, rule) == slowly(words, tags, heard, rule)


def test_bad_arguments():
    with pytest.raises(ValueError, match="8 words but 1 tags"):
        pseudo_label(WORDS, ["O"], [])
    with pytest.raises(ValueError, match="'eem' or 'tem'"):
        pseudo_label(WORDS, TAGS, [], "guess")
