"""These need the whisper extra, flite, and openai/whisper-tiny already in the hub's cache."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from jaxslu.asr.audio import SAMPLE_RATE
from jaxslu.asr.recognisers import Whisper
from jaxslu.asr.voices import speak
from jaxslu.errors import UserError
from jaxslu.text import Normaliser

forms = Normaliser().forms


@pytest.fixture(scope="module")
def folder():
    pytest.importorskip("ctranslate2")
    hub = pytest.importorskip("huggingface_hub")
    weights = hub.try_to_load_from_cache("openai/whisper-tiny", "model.safetensors")
    if not (isinstance(weights, str) and shutil.which("flite")):
        pytest.skip("needs flite and a cached openai/whisper-tiny")
    return Path(weights).parent


@pytest.fixture(scope="module", params=[15, 30])
def hear(folder, request):
    return Whisper(str(folder), window=request.param).load()


def test_the_best_hypothesis_comes_first_and_the_others_differ(hear):
    said = "show me the flights from denver to boston"
    heard = [tuple(forms(text)) for text in hear(speak(said, "awb"))]
    assert heard[0] == tuple(said.split())
    assert 1 < len(heard) == len(set(heard))


def test_speech_longer_than_the_window_is_heard_to_its_end(hear):
    days = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
    said = ". ".join(f"I would like to book a morning flight for {day}" for day in days)
    samples = speak(said + ". Thank you very much.", "awb")
    assert len(samples) > 20 * SAMPLE_RATE
    heard = forms(hear(samples)[0])
    assert [word for word in heard if word in days] == days
    assert heard[-2:] == ["very", "much"]


def test_more_than_whisper_can_hear_is_refused(hear):
    with pytest.raises(UserError, match="30 s at most"):
        hear(np.zeros(31 * SAMPLE_RATE, np.int16))


def test_pickled_weights_are_not_opened(folder, tmp_path):
    copy = shutil.copytree(folder, tmp_path / "w", ignore=shutil.ignore_patterns("*.safetensors"))
    (copy / "pytorch_model.bin").write_bytes(b"")
    with pytest.raises(UserError, match=r"no file named model\.safetensors"):
        Whisper(str(copy)).load()
