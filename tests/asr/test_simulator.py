import pickle
import subprocess
import sys
from collections import Counter
from random import Random

import jiwer
import pytest

from jaxslu.asr.confusions import Confusions
from jaxslu.asr.lexicon import Lexicon
from jaxslu.asr.simulator import Simulator
from jaxslu.data import read_examples
from jaxslu.errors import UserError
from jaxslu.text import Normaliser


@pytest.fixture(scope="module")
def music():
    return [Normaliser().forms(row.text) for row in read_examples("music:train")]


@pytest.fixture(scope="module")
def simulator(music):
    return Simulator(music, 0.3)


def hear(simulator, sentences, seed=0):
    rng = Random(seed)
    return [simulator.corrupt(words, rng) for words in sentences]


def measure(simulator, sentences):
    heard = hear(simulator, sentences)
    return jiwer.process_words([" ".join(s) for s in sentences], [" ".join(h) for h in heard])


@pytest.mark.parametrize("wer", [0.05, 0.15, 0.3, 0.7])
def test_lands_within_a_point_of_the_requested_rate(music, wer):
    assert measure(Simulator(music, wer), music * 8).wer == pytest.approx(wer, abs=0.01)


def test_the_rate_holds_with_real_pairs(music):
    pairs = [(row.text.split(), row.asr[0].split()) for row in read_examples("music:dev")]
    assert measure(Simulator(music, 0.15, pairs=pairs), music * 6).wer == pytest.approx(
        0.15, abs=0.01
    )


def test_makes_every_kind_of_error_and_spreads_them_unevenly(simulator, music):
    result = measure(simulator, music)
    assert result.substitutions > result.deletions > result.insertions > 100
    # Errors that fell on each word independently would spare about an eighth of these rows.
    assert sum(a == b for a, b in zip(music, hear(simulator, music), strict=True)) > len(music) / 4


def test_a_rate_of_zero_changes_nothing(music):
    assert hear(Simulator(music, 0), music) == music


def test_the_seed_alone_decides(simulator, music):
    expected = hear(simulator, music[:200])
    assert hear(pickle.loads(pickle.dumps(simulator)), music[:200]) == expected
    assert hear(simulator, music[:200], seed=1) != expected


def test_another_process_with_other_hashes_agrees_and_needs_no_extra(simulator, music):
    script = (
        "import random, sys; from jaxslu.asr.simulator import Simulator;"
        "text = [line.split() for line in sys.stdin]; rng = random.Random(0);"
        "simulator = Simulator(text, 0.3); print([simulator.corrupt(w, rng) for w in text]);"
        "assert not {'jax', 'pocketsphinx', 'soundfile'} & set(sys.modules)"
    )
    text = "\n".join(map(" ".join, music))
    output = subprocess.check_output([sys.executable, "-c", script], input=text, text=True)
    assert output.strip() == str(hear(simulator, music))


def test_only_an_empty_utterance_comes_out_empty(simulator):
    assert simulator.corrupt([], Random(0)) == []
    assert all(hear(simulator, [["stop"]] * 500))


def test_mishears_words_from_outside_its_corpus(simulator):
    assert ["whether"] in hear(simulator, [["weather"]] * 200)


def test_splits_and_joins_compounds(simulator):
    assert ["play", "list"] in hear(simulator, [["playlist"]] * 200)
    assert ["bedroom"] in hear(simulator, [["bed", "room"]] * 200)


@pytest.mark.parametrize(
    ("word", "alike"), [("phone", "fun"), ("knight", "night"), ("fifteen", "fifty")]
)
def test_sound_alikes_go_by_sound(word, alike):
    choices = Lexicon(Counter([word]), is_english=True).sound_alikes(word)
    assert (alike,) in choices.phrases
    assert (word,) not in choices.phrases


def test_bulk_and_single_lookups_agree(music):
    words = [word for sentence in music[:40] for word in sentence]
    bulk, single = (Lexicon(Counter(words), is_english=True) for _ in range(2))
    bulk.prepare(words)
    assert all(bulk.sound_alikes(word) == single.sound_alikes(word) for word in words)


def test_learns_which_words_a_recogniser_misses_and_as_what():
    said = ["play", "some", "jazz", "now"]
    simulator = Simulator([said], 0.2, pairs=[(said, ["play", "some", "zzyzx", "now"])] * 100)
    words = Counter(word for heard in hear(simulator, [said] * 1000) for word in heard)
    assert words["zzyzx"] > 300
    assert words["play"] > 900


@pytest.mark.parametrize(
    ("said", "heard", "position", "edit"),
    [
        ("a b c", "a c", 1, (1, ())),
        ("a b c d", "a x d", 1, (2, ("x",))),
        ("a b", "a x b", 1, (1, ("x", "b"))),
        ("a b", "a b x", 1, (1, ("b", "x"))),
        ("a b c d", "w x y z", 2, (1, ("y",))),
        ("a", "", 0, (1, ())),
    ],
)
def test_a_real_error_is_replayed_where_it_happened(said, heard, position, edit):
    confusions = Confusions([(said.split(), heard.split()), ([], ["uh"])])
    rng = Random(0)
    drawn = {confusions.draw(tuple(said.split()), position, rng) for _ in range(50)}
    assert drawn == {edit, None}


@pytest.mark.parametrize(
    ("language", "text"),
    [("de", ["spiel die musik für mich", "mach das licht aus"]), ("zh", ["播放音乐", "把灯关掉"])],
)
def test_other_languages_keep_to_their_own_words(language, text):
    sentences = [Normaliser(language).forms(line) for line in text] * 8000
    simulator = Simulator(sentences, 0.15, language=language)
    assert measure(simulator, sentences).wer == pytest.approx(0.15, abs=0.01)
    assert set().union(*hear(simulator, sentences)) == set().union(*sentences)


@pytest.mark.parametrize("wer", [-0.1, 15, float("nan")])
def test_refuses_a_rate_that_is_no_fraction(wer):
    with pytest.raises(UserError, match=r"0\.15 for 15%"):
        Simulator([["play"]], wer)


def test_refuses_text_without_words():
    with pytest.raises(UserError, match="no words"):
        Simulator([[], []], 0.1)
