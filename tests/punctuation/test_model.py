import json
import re
import tracemalloc

import numpy as np
import pytest

import jaxslu
from jaxslu.data.passages import Part
from jaxslu.errors import DataError
from jaxslu.punctuation import streaming, windows
from jaxslu.punctuation.labels import PERIOD, Settled, Stretch
from jaxslu.tasks.calibration import Curve
from jaxslu.text import Normaliser, read_marked


def bare(text):
    return re.sub("[,.?]", "", text)


def test_both_models_learn_the_toy_language(trigram_run, neural_run):
    counted, learned = (
        json.loads((r / "metrics.json").read_text()) for r in (trigram_run, neural_run)
    )
    assert counted["transcript"]["boundary_error"] == 0
    assert learned["transcript"]["f1"] > 0.95
    assert "excerpts" in (neural_run / "report.html").read_text()


def test_every_word_is_kept_as_written(model):
    texts = [
        "",
        " ",
        "...",
        "we",
        'We  LIKE\ttea \ufffd 🎵 they don\'t sell $25 "maps" (ok)',
        "x" * 900,
    ]
    for text, prediction in zip(texts, model.predict(texts), strict=True):
        assert prediction.text == text
        assert bare(prediction.punctuated) == bare(text)
    assert model.predict(["we like tea"])[0].punctuated == "we like tea."


def test_a_prediction_lists_its_marks(model):
    (found,) = model.predict(["we like tea they sell maps"])
    assert [mark[:2] for mark in found.marks] == [(11, "."), (26, ".")]
    assert found.marks[0].confidence is None or 0.5 < found.marks[0].confidence < 1


def test_marks_in_the_input_change_nothing(model, make_text):
    text = make_text(30, 5)
    inputs = [bare(text), text, bare(text).replace(" ", ", ")]
    assert len({prediction.punctuated for prediction in model.predict(inputs)}) == 1


@pytest.mark.parametrize("size", [37, 400])
def test_where_a_text_is_cut_leaves_no_seam(model, make_text, monkeypatch, size):
    texts = [bare(make_text(count, count)) for count in (70, 1, 0, 4, 33)]
    texts[0] += " we need $5 million on may 13 at 7:30 p. m. do n't , we " * 6
    alone = [model.predict([text])[0] for text in texts]
    monkeypatch.setattr(streaming, "BATCH_CHARACTERS", size)
    assert model.predict(texts) == alone


class Silent:
    def feed(self, stretches):
        return Settled(*[[0 for stretch in stretches for _ in stretch.forms]] * 2)


@pytest.mark.parametrize("size", range(1, 12))
def test_parts_are_read_as_the_whole_text_is(size):
    text = (
        'On Dec. 13 , Dr. No of the U.S. Army paid $5 million ; "t v" is n\'t 7:30 PM 你好世界。'
        "Call +44 20 7946 0958 [phone ringing far away 00:01:23] or 212 555 0147. "
    ) * 4
    batches = [
        *([Part(text[at : at + size], False)] for at in range(0, len(text), size)),
        [Part("")],
    ]
    pieces = [p.marked for done in streaming.label(batches, Silent(), Normaliser()) for p in done]
    whole = read_marked(text, Normaliser())
    assert max(len(piece.words) for piece in pieces) < 40
    assert "".join(piece.text for piece in pieces) == text
    for field in ("forms", "marks", "breaks"):
        assert [x for piece in pieces for x in getattr(piece, field)] == getattr(whole, field)


def test_memory_does_not_grow_with_the_text(trigram_run, make_text):
    model, block = jaxslu.load(trigram_run / "model"), bare(make_text(50, 0)) + " "

    def peak(blocks):
        tracemalloc.start()
        parts = ([Part(block, is_end=at + 1 == blocks)] for at in range(blocks))
        assert sum(
            len(p.marked.text) for done in model.stream(parts) for p in done
        ) == blocks * len(block)
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    assert peak(60) < peak(6) + 200_000


def test_an_endless_word_is_refused(monkeypatch):
    monkeypatch.setattr(streaming, "MAX_LINE", 100)
    with pytest.raises(DataError, match="without a space"):
        list(streaming.label([[Part("x" * 101, False)]], Silent(), Normaliser()))


class EdgeBlindRunner:
    """Sure of a period after each `stop`, but sure of a comma at either edge of a window."""

    encoder = None

    class spec:
        most_positions = 1000

    def run(self, network, method, sentences):
        for at, forms in enumerate(sentences):
            labels = [PERIOD * (form == "stop") for form in forms]
            labels[0] = labels[-1] = 1
            yield [at], np.eye(4)[labels][None]


@pytest.mark.parametrize("length", [2, 7, 8, 9, 12, 13, 41])
def test_a_windows_edge_never_decides_a_word_within_the_text(length):
    forms = ["stop" if at % 3 == 0 else "go" for at in range(length)]
    labels, _ = windows.Windows(EdgeBlindRunner(), 4, Curve()).feed(
        [Stretch(forms, [True] * length)]
    )
    assert labels[1:] == [*(PERIOD * (form == "stop") for form in forms[1:-1]), PERIOD]


def test_a_pretrained_encoder_reads_more_words_than_it_has_positions(train_on_texts, tiny_bert):
    keys = ("punctuation.window=32", "punctuation.heard_share=0", "punctuation.epoch_words=100")
    run = train_on_texts("bert", f"punctuation:{tiny_bert}", *keys, "train.epochs=1")
    text = " ".join(["play", "\ufffd", "jazz", "unheardofwordsofmanypieces"] * 175)
    assert bare(jaxslu.load(run / "model").predict([text])[0].punctuated) == text
