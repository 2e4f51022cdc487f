"""What Whisper is asked for, with stand-ins for its libraries."""

import sys
from types import SimpleNamespace as Stub

import numpy as np
import pytest

from jaxslu.asr.audio import SAMPLE_RATE
from jaxslu.asr.recognisers import Whisper
from jaxslu.errors import UserError

CODES = ["en", "tl", "jw", "no", "nn", "da", "he", "zh", "ms", "id", "pt", "ml"]


@pytest.fixture
def heard(monkeypatch):
    """Hears six seconds, of which the beams would take `needs` tokens, as (prompt, word counts)."""

    def hear(language, needs=(1,), codes=CODES):
        settings = Stub(
            lang_to_id={f"<|{code}|>": code for code in codes},
            task_to_id={"transcribe": "task"},
            decoder_start_token_id="start",
            no_timestamps_token_id="plain",
        )
        processor = Stub(
            feature_extractor=lambda *_, **__: Stub(input_features=np.zeros(1)),
            decode=lambda ids, **_: " ".join(ids),
        )
        asked = []

        def generate(features, prompts, max_length, **_):
            asked.extend(prompts[0])
            assert len(asked) + max_length // 2 <= 448
            return [Stub(sequences_ids=[["la"] * min(need, max_length // 2) for need in needs])]

        transformers = Stub(
            GenerationConfig=Stub(from_pretrained=lambda _: settings),
            WhisperConfig=Stub(from_pretrained=lambda _: Stub(max_target_positions=448)),
            WhisperProcessor=Stub(from_pretrained=lambda _: processor),
        )
        engine = Stub(StorageView=Stub(from_array=np.asarray))
        modules = {"transformers": transformers, "ctranslate2": engine}
        for name in ("transformers", "ctranslate2", "torch", "soundfile"):
            monkeypatch.setitem(sys.modules, name, modules.get(name, Stub()))
        monkeypatch.setattr(Whisper, "_engine", lambda _: Stub(generate=generate))
        texts = Whisper("model", language=language).load()(np.zeros(6 * SAMPLE_RATE, np.int16))
        return asked, [len(text.split()) for text in texts]

    return hear


@pytest.mark.parametrize(
    ("needs", "counts"),
    [([154], [154]), ([236], [236]), ([443], [443]), ([9, 900, 8], [9, 8]), ([900, 9], [])],
)
def test_a_hypothesis_is_whole_or_absent(heard, needs, counts):
    assert heard("ml", needs)[1] == counts


@pytest.mark.parametrize(
    ("tags", "code"),
    [
        ("tl fil tl-PH", "tl"),
        ("jv jw jv-ID", "jw"),
        ("no nb nb-NO nob", "no"),
        ("nn nn-NO", "nn"),
        ("he iw", "he"),
        ("zh zh-TW cmn", "zh"),
        ("ms zsm", "ms"),
        ("pt-BR pt_PT", "pt"),
    ],
)
def test_each_code_of_a_language_finds_whispers(heard, tags, code):
    for tag in tags.split():
        assert heard(tag)[0] == ["start", code, "task", "plain"]


def test_a_model_is_asked_only_for_a_language_that_it_knows(heard):
    assert heard("en-GB", codes=[])[0] == ["start", "plain"]
    for language, codes in [("gd", CODES), ("sv", CODES), ("de", [])]:
        with pytest.raises(UserError, match=f"does not know --language={language}; it knows .*en"):
            heard(language, codes=codes)
