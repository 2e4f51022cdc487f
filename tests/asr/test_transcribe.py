import json
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest

from jaxslu import transcribe
from jaxslu.asr import recognisers, round_trip, utterances
from jaxslu.data import read_corpus, read_examples
from jaxslu.data.documents import read_documents
from jaxslu.data.holdout import group_of
from jaxslu.text import Normaliser

ROWS = [
    {"id": "u1", "text": "play [genre : jazz]", "intent": "play"},
    {"id": "u2", "text": "Turn it up!", "intent": "louder"},
    {"id": "u3", "text": "stop the music", "intent": "stop", "asr": ["stop the zzyzx"]},
]


class Echo:
    """A recogniser for which audio is the bytes of its text."""

    def __init__(self):
        self.heard = []
        self.patience = 100

    def __repr__(self):
        return "Echo()"

    def load(self):
        return self.hear

    def hear(self, samples):
        if len(self.heard) == self.patience:
            raise KeyboardInterrupt
        self.heard.append(samples.tobytes().decode())
        return [self.heard[-1], "second best"]


@pytest.fixture(autouse=True)
def data(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write("in.jsonl", ROWS)


@pytest.fixture
def echo(monkeypatch):
    recogniser = Echo()
    monkeypatch.setattr(recognisers, "Sphinx", lambda *options: recogniser)
    monkeypatch.setattr(shutil, "which", lambda name: name)
    monkeypatch.setattr("os.process_cpu_count", lambda: 1)
    monkeypatch.setattr(round_trip, "read_audio", lambda path: np.fromfile(path, np.uint8))
    monkeypatch.setattr(
        round_trip, "speak", lambda text, voice: np.frombuffer(f"{voice} {text}".encode(), np.uint8)
    )
    return recogniser


def write(name, rows):
    Path(name).write_text("".join(json.dumps(row) + "\n" for row in rows))


def run(*flags):
    transcribe.command.run(transcribe.main, ["--input=in.jsonl", "--output=out.jsonl", *flags])
    return read_examples("out.jsonl")


def refusal(capsys, *flags):
    with pytest.raises(SystemExit):
        run(*flags)
    return capsys.readouterr().err


def record(**texts):
    Path("wavs").mkdir(exist_ok=True)
    for stem, text in texts.items():
        Path(f"wavs/{stem}.wav").write_text(text)


def test_each_voice_gives_a_row_of_the_same_group(echo):
    rows = run("--voices=slt,rms")
    assert [row.id for row in rows[:3]] == ["u1-slt", "u1-rms", "u2-slt"]
    assert rows[1].asr == ("rms play jazz", "second best")
    assert rows[1][:3] == read_examples("in.jsonl")[0][:3]
    groups = [group_of(row, Normaliser()) for row in rows]
    assert groups[0] == groups[1] != groups[2]
    assert sorted(path.name for path in Path().iterdir()) == ["in.jsonl", "out.jsonl"]


def test_audio_joins_by_stem_and_rows_without_it_stay(echo, capsys):
    record(u1="play jas", u2="", other="?")
    rows = run("--audio=wavs")
    assert [row.asr[0] for row in rows] == ["play jas", "", "stop the zzyzx"]
    output = capsys.readouterr()
    assert "in.jsonl:3" in output.err
    assert "match no row: wavs/other.wav" in output.err
    assert "3 rows, 3 with hypotheses, WER 62.5%" in output.out


def test_audio_is_found_at_any_depth_and_folders_tell_names_apart(echo, capsys):
    ids = ["anna/001.wav", "bob/001.wav", "carl/001.wav", "anna/u.1"]
    write("in.jsonl", [{"id": name, "text": "stop"} for name in ids])
    for name in ("anna/001.WAV", "bob/001.flac", "anna/u.1.aif", "bob/001.txt"):
        Path("wavs", name).parent.mkdir(parents=True, exist_ok=True)
        Path("wavs", name).write_text(name)
    heard = [row.asr[:1] for row in run("--audio=wavs")]
    assert heard == [("anna/001.WAV",), ("bob/001.flac",), (), ("anna/u.1.aif",)]
    Path("wavs/bob/001.wav").touch()
    assert "is also at wavs/bob/001.flac" in refusal(capsys, "--audio=wavs")


def test_no_recording_is_overwritten_through_a_link(echo, capsys):
    record(u1="one")
    Path("out.jsonl").symlink_to("wavs/u1.wav")
    assert "would overwrite the input wavs/u1.wav" in refusal(capsys, "--audio=wavs")


def test_a_recording_that_was_cut_off_is_named_and_gives_no_hypothesis(echo, capsys):
    record(u1="long", u2="short")
    echo.hear = lambda samples: [] if len(samples) == 4 else ["turn it up"]
    assert [row.asr for row in run("--audio=wavs")[:2]] == [(), ("turn it up",)]
    assert "ran out of tokens before their end: wavs/u1.wav" in capsys.readouterr().err


def test_resumes_and_hears_again_only_what_changed(echo, capsys):
    record(u1="one", u2="two", u3="three")
    echo.patience = 2
    assert "interrupted" in refusal(capsys, "--audio=wavs")
    assert not Path("out.jsonl").exists()
    record(u2="a new take")
    echo.patience = 100
    assert [row.asr[0] for row in run("--audio=wavs")] == ["one", "a new take", "three"]
    assert echo.heard == ["one", "two", "a new take", "three"]


@pytest.mark.parametrize("flags", [["--voices=slt,awb"], ["--recogniser=simulated", "--wer=0.5"]])
def test_shards_add_up_to_the_whole(echo, flags):
    def text(shard):
        run(*flags, f"--shard={shard}")
        return Path("out.jsonl").read_text()

    assert text("0/2") + text("1/2") == text("0/1")


def test_splits_and_synonyms_are_kept(echo):
    synonyms = {"genre": {"bebop": "jazz"}}
    write("in.jsonl", [ROWS[0] | {"synonyms": synonyms}, ROWS[1] | {"split": "test"}])
    run("--voices=slt,rms")
    corpus = read_corpus("out.jsonl")
    assert corpus.splits == [None, None, "test", "test"]
    assert corpus.synonyms == synonyms


@pytest.mark.parametrize(("split", "learns"), [("train", True), ("test", False)])
def test_simulation_learns_from_training_pairs_only(split, learns):
    write("in.jsonl", [{"text": "stop the music"}, ROWS[2] | {"split": split}])
    rows = run("--recogniser=simulated", "--variants=200")
    assert len(rows) == 400
    assert all(row.simulated for row in rows)
    assert any("zzyzx" in row.asr[0] for row in rows) == learns


def test_a_long_document_is_spoken_in_parts_and_keeps_its_labels(echo):
    first, second = "Ann " + "talks " * 30 + "on. ", '"Then," ' + "she rests " * 15 + "a bit."
    entities = [{"type": "PER", "mentions": [{"start": 0, "end": 3}]}]
    write("in.jsonl", [{"text": first + second, "entities": entities}])
    transcribe.command.run(
        transcribe.main, ["--input=in.jsonl", "--output=o.jsonl", "--voices=slt"]
    )
    (document,) = read_documents("o.jsonl")
    assert document[:3] == read_documents("in.jsonl")[0][:3]
    assert document.asr == (f"slt {first.strip()} slt {second}", "second best second best")


@pytest.mark.parametrize("text", ["la " * 120, "it's $1,250, " * 30, "一二三" * 40])
def test_parts_are_short_and_lose_no_word(text):
    parts = [Normaliser().forms(part) for part in utterances.as_texts(text, Normaliser())]
    assert max(map(len, parts)) <= 50
    assert [word for part in parts for word in part] == Normaliser().forms(text)


def test_simulation_learns_from_another_file():
    write("pairs.jsonl", [{"text": "play jazz", "asr": ["play qqq"]}] * 20)
    rows = run("--recogniser=simulated", "--pairs=pairs.jsonl", "--variants=50")
    assert ("play qqq",) in [row.asr for row in rows]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--output=./in.jsonl"], "would overwrite the input"),
        (["--input=."], "would become part of the input"),
        (["--recogniser=simulated", "--pairs=*.jsonl"], "would become part of the input"),
        (["--output=out.csv"], "ends in .jsonl"),
        (["--wer=0.1"], "--wer needs --recogniser=simulated"),
        (["--window=15"], "--window needs --recogniser=whisper"),
        (["--recogniser=whisper", "--search=quick"], "--search needs --recogniser=pocketsphinx"),
        (["--voices=alice"], "unknown voice 'alice'"),
        (["--voices="], "choose from slt"),
        (["--audio=.", "--voices=slt"], "not both"),
        (["--audio=."], "needs u1.wav"),
        (["--audio=nowhere"], "not a folder"),
        (["--language=de"], "only English"),
        (["--shard=2/2"], "I from 0"),
        (["--recogniser=simulated", "--wer=15"], "0.15 for 15%"),
    ],
)
def test_a_mistake_gets_its_remedy_before_any_work(echo, capsys, flags, message):
    assert message in refusal(capsys, *flags)
    assert not echo.heard


@pytest.mark.parametrize(("name", "extra"), [("pocketsphinx", "speech"), ("whisper", "whisper")])
def test_a_missing_extra_names_its_install_command(monkeypatch, capsys, name, extra):
    for module in ("pocketsphinx", "ctranslate2"):
        monkeypatch.setitem(sys.modules, module, None)
    assert f'pip install "jaxslu[{extra}]"' in refusal(capsys, f"--recogniser={name}")


def test_missing_flite_names_its_install_command(echo, monkeypatch, capsys):
    monkeypatch.setattr(shutil, "which", lambda name: None)
    assert "apt-get install flite" in refusal(capsys)
