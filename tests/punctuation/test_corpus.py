import json

import numpy as np
import pytest

from jaxslu import registry
from jaxslu.encoders.bilstm.speller import WordSpeller
from jaxslu.errors import UserError
from jaxslu.experiments.config_file import load_config
from jaxslu.punctuation.corpus import Corpus
from jaxslu.punctuation.labels import MARKS
from jaxslu.punctuation.sampler import Sampler
from jaxslu.text import Normaliser, render, wer
from tests.conftest import epoch_batches


def config_with(*keys):
    return load_config("punctuation", [f"--config.{key}" for key in keys])


def learner_of(path):
    return registry.trainee(config_with(f"data.train={path}"))


def written(corpus, part):
    words = [corpus.words[number] for number in corpus.numbers[part]]
    return render(words, [MARKS[label] for label in corpus.labels[part]])


def test_dev_text_is_held_out_and_errors_come_at_the_set_rate(texts):
    learner = learner_of(texts / "train")
    everything = Normaliser().forms(" ".join(f.read_text() for f in sorted(texts.glob("train/*"))))
    corpus, (dev,) = learner.corpus, learner.dev
    said, heard = (
        [corpus.words[n] for n in half] for half in np.split(corpus.numbers, [corpus.said])
    )
    assert Normaliser().forms(dev.text) + said == everything
    assert len(said) / len(everything) == pytest.approx(0.9, abs=0.01)
    assert dev.text.rstrip()[-1] in ".?"
    assert wer([said], [heard]) == pytest.approx(0.15, abs=0.04)


def test_a_real_hypothesis_takes_its_transcripts_marks(tmp_path):
    row = {"text": "Well, hi there. Okay?", "asr": ["well high okay"]}
    for name in ("train.jsonl", "dev.jsonl"):
        (tmp_path / name).write_text(json.dumps(row))
    corpus = learner_of(tmp_path).corpus
    assert written(corpus, slice(corpus.said)) == "well, hi there. okay?"
    assert written(corpus, slice(corpus.said, None)) == "well, high. okay?"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("no marks " * 50, "no commas"),
        ("so " * 200 + "on. " * 9, "set data.dev"),
        (" \n", "no text"),
    ],
)
def test_text_that_cannot_teach_is_refused(tmp_path, text, message):
    (tmp_path / "a.txt").write_text(text)
    with pytest.raises(UserError, match=message):
        learner_of(tmp_path)


def test_windows_tile_the_text_and_keep_each_words_label():
    numbers = np.arange(3000, dtype=np.int32)
    corpus = Corpus([], numbers, numbers % 4, 1600)
    speller = WordSpeller(numbers, np.zeros((3000, 1), np.int32), None)

    def shown(share, epoch):
        keys = ("punctuation.window=10", "train.batch_size=8")
        sampler, seen = Sampler(corpus, speller, config_with(*keys), share), []
        for words, labels in epoch_batches(sampler, epoch):
            real = np.arange(10) < words.lengths[:, None]
            seen += words.distinct.ids[words.index][real].tolist()
            assert (labels == words.distinct.ids[words.index] % 4)[real].all()
        return seen

    clean = shown(0, 0)
    assert len(clean) > 1590 and sorted(clean) == list(range(1600 - len(clean), 1600))
    assert clean == shown(0, 0) != shown(0, 1)
    assert np.mean(np.array(shown(0.3, 0)) >= 1600) == pytest.approx(0.3, abs=0.1)
