import shutil
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest

from jaxslu.asr import audio, voices
from jaxslu.asr.journal import Journal
from jaxslu.asr.recognisers import Sphinx
from jaxslu.asr.round_trip import Speech, recognise
from jaxslu.errors import UserError

needs_audio = pytest.mark.skipif(not find_spec("soundfile"), reason="needs the speech extra")
needs_speech = pytest.mark.skipif(
    not (find_spec("soundfile") and find_spec("pocketsphinx") and shutil.which("flite")),
    reason="needs flite and the speech extra",
)


def test_a_journal_survives_a_line_cut_short(tmp_path):
    path = tmp_path / "journal"
    Journal(path).add("a", ["für", ""])
    Journal(path).add("b", ["lost"])
    path.write_bytes(path.read_bytes()[:-4])
    Journal(path).add("c", ["kept"])
    assert Journal(path).entries == {"a": ["für", ""], "c": ["kept"]}


@needs_audio
@pytest.mark.parametrize(("name", "rate"), [("a.wav", 44_100), ("a.flac", 8_000)])
def test_any_rate_and_channels_become_one_channel_at_16_khz(tmp_path, name, rate):
    import soundfile

    def tone(rate):
        return np.sin(2 * np.pi * 440 * np.arange(rate) / rate) / 2

    soundfile.write(tmp_path / name, np.stack([tone(rate), np.zeros(rate)], axis=1), rate)
    samples = audio.read_audio(tmp_path / name) / 2**15
    np.testing.assert_allclose(samples[100:-100], tone(16_000)[100:-100] / 2, atol=2e-3)


@needs_audio
def test_refuses_audio_that_is_too_long(tmp_path):
    import soundfile

    soundfile.write(tmp_path / "a.wav", np.zeros(301 * 100), 100)
    with pytest.raises(UserError, match="over 300 s"):
        audio.read_audio(tmp_path / "a.wav")


def test_a_voice_is_never_a_file_to_load():
    with pytest.raises(UserError, match="choose from slt"):
        voices.speak("hello", "./my.flitevox")


@needs_speech
def test_text_reaches_flite_as_data(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert len(voices.speak("-o a.wav; touch b $(touch c)", "slt")) > audio.SAMPLE_RATE
    assert not list(Path().iterdir())


@needs_speech
def test_no_order_or_worker_changes_a_result(tmp_path):
    texts = ["play some jazz in the kitchen", "who sings yellow submarine", "turn it down", ""]
    speech = [Speech(*pair) for pair in zip(texts, voices.VOICES, strict=True)]
    sphinx = Sphinx(nbest=3, search="rough")
    alone = recognise(speech, sphinx, tmp_path / "a")
    assert recognise(speech[::-1], sphinx, tmp_path / "b", workers=2) == alone[::-1]
    assert "kitchen" in alone[0][0]
    assert len(set(alone[0])) == len(alone[0]) == 3


@needs_speech
def test_a_workers_error_names_the_file(tmp_path):
    files = [tmp_path / "a.wav", tmp_path / "b.wav"]
    for file in files:
        file.write_text("not audio")
    with pytest.raises(UserError, match=r"[ab]\.wav: not readable as audio"):
        recognise(files, Sphinx(), tmp_path / "journal", workers=2)
