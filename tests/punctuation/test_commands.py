import io
import json
import sys

import pytest

from jaxslu import registry
from jaxslu.data.passages import stream
from jaxslu.punctuation import lines as printing
from jaxslu.tasks import Options

SAID = "we like tea they sell maps"
PUNCTUATED = "we like tea. they sell maps."
WHISPER = {"text": SAID, "segments": [{"id": 0, "text": SAID}], "language": "en"}
TRANSCRIBE = {"jobName": "job", "results": {"transcripts": [{"transcript": SAID}], "items": []}}


@pytest.fixture
def predict(jaxslu_command, trigram_run):
    def run(path=None):
        flags = [f"--model={trigram_run}/model", *([f"--input={path}"] if path else [])]
        return [json.loads(line) for line in jaxslu_command("predict", *flags).splitlines()]

    return run


@pytest.fixture
def evaluate(jaxslu_command, tmp_path):
    def run(reference, *rows, fails=False):
        data, predictions = tmp_path / "reference.txt", tmp_path / "out.jsonl"
        data.write_text(reference)
        predictions.write_text("".join(json.dumps({"punctuated": row}) + "\n" for row in rows))
        flags = (f"--data={data}", f"--predictions={predictions}", "--json")
        printed = jaxslu_command("evaluate", *flags, fails=fails)
        return printed if fails else json.loads(printed)

    return run


def test_one_line_out_for_each_line_in(predict, monkeypatch):
    typed = f'\ufeff{SAID}\r\n\r\n"é" \\ tea'.encode()
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(typed)))
    first, blank, last = predict()
    assert first == {"text": SAID, "punctuated": PUNCTUATED}
    assert blank == {"text": "", "punctuated": ""}
    assert last["text"] == '"é" \\ tea'


def test_a_line_longer_than_every_buffer(predict, tmp_path, monkeypatch):
    monkeypatch.setattr(stream, "BLOCK", 31)
    monkeypatch.setattr(printing, "_IN_MEMORY", 50)
    (tmp_path / "long.txt").write_text(f"{SAID} " * 40 + f"\n{SAID}\n")
    rows = predict(tmp_path / "long.txt")
    assert [row["punctuated"] for row in rows] == [f"{PUNCTUATED} " * 40, PUNCTUATED]


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("result", [WHISPER, TRANSCRIBE])
def test_recognisers_json(predict, tmp_path, result, indent):
    (tmp_path / "call.wav.json").write_text(json.dumps(result, indent=indent))
    assert predict(tmp_path / "call.wav.json") == [
        {"id": "call", "text": SAID, "punctuated": PUNCTUATED}
    ]


def test_each_file_of_a_folder_is_one_text(predict, tmp_path):
    (tmp_path / "a.txt").write_text("we like\ntea")
    (tmp_path / "b.json").write_text(json.dumps(WHISPER))
    (tmp_path / "b.txt").write_text(SAID)  # Whisper's other copy.
    found = [(row["id"], row["punctuated"]) for row in predict(tmp_path)]
    assert found == [("a", "we like\ntea."), ("b", PUNCTUATED)]


def test_a_terminal_gets_text_that_cannot_steer_it(trigram_run, tmp_path):
    (tmp_path / "in.txt").write_text(f"\x1b{SAID}\n")
    task, model = registry.load(trigram_run / "model")
    shown = task.lines(model, str(tmp_path / "in.txt"), Options(), terminal=True)
    assert b"".join(shown).decode() == f"\\x1b{PUNCTUATED}\n"


def test_scores_by_hand(evaluate):
    scores = evaluate(
        "One, two, three. Four five? Six seven; end.",
        "one, two three? four.",
        "five? six seven, end.",
    )
    found = scores["transcript"]
    assert (found["commas"], found["periods"], found["questions"]) == (2, 3, 1)
    assert (found["precision"], found["recall"]) == (3 / 6, 3 / 6)
    assert (found["comma_f1"], found["period_f1"], found["question_f1"]) == (2 / 4, 2 / 5, 2 / 3)
    assert found["boundary_error"] == (1 + 1) / 4


def test_scores_where_the_words_differ(evaluate):
    found = evaluate("Well, we paid $5 today. Did you?", "well, uh we paid five dollars. did ewe?")
    assert "transcript" not in found
    assert (found["asr"]["f1"], found["asr"]["boundary_error"], found["asr"]["wer"]) == (
        1,
        0,
        3 / 8,
    )


def test_words_left_out_still_cost_their_marks(evaluate):
    found = evaluate("We came. They left, then ate. All slept.", "we came.")["asr"]
    assert (found["precision"], found["recall"], found["boundary_error"]) == (1, 1 / 4, 2 / 3)
    assert evaluate("We came.", "so", "")["asr"]["f1"] == 0


def test_a_reference_without_marks_is_refused(evaluate):
    assert "no commas" in evaluate("we came", "we came.", fails=True)


def test_a_model_scores_as_its_predictions_do(jaxslu_command, neural_run, texts, tmp_path):
    model, data = f"--model={neural_run}/model", f"--data={texts}/train"
    lines = jaxslu_command("predict", model, f"--input={texts}/train").splitlines(keepends=True)
    out = tmp_path / "out.jsonl"
    out.write_text("".join(reversed(lines)))
    direct = json.loads(jaxslu_command("evaluate", data, model, "--json"))
    assert direct["transcript"].pop("mark_ece") < 0.1
    assert json.loads(jaxslu_command("evaluate", data, f"--predictions={out}", "--json")) == direct
    out.write_text("".join(lines[1:]))
    assert "the id '0'" in jaxslu_command("evaluate", data, f"--predictions={out}", fails=True)


def test_a_baseline_and_hypotheses(jaxslu_command, neural_run, trigram_run, make_text, tmp_path):
    text = make_text(200, 9)
    (tmp_path / "t.jsonl").write_text(
        json.dumps({"text": text, "asr": [text.replace("tea", "tee")]})
    )
    flags = (f"--data={tmp_path}", f"--model={neural_run}/model", f"--baseline={trigram_run}/model")
    scores = json.loads(jaxslu_command("evaluate", *flags, "--json"))
    change = scores["change"]["transcript"]["f1"]
    assert change["value"] == pytest.approx(
        scores["transcript"]["f1"] - scores["baseline"]["transcript"]["f1"]
    )
    assert 0 < change["low"] < change["value"] < change["high"]
    assert scores["asr"]["wer"] == text.count("tea") / scores["asr"]["words"]
    assert "Marks: " in jaxslu_command("evaluate", *flags)
