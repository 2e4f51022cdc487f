import json
import re
import shutil
import subprocess
import sys

import filelock
import pytest

from jaxslu.__main__ import COMMANDS
from jaxslu.config import flatten
from jaxslu.data import read_examples, write_examples
from jaxslu.store import load_folder, save_folder


def test_a_comparison_writes_both_models_scores_and_a_self_contained_report(toy_run):
    metrics = json.loads((toy_run / "metrics.json").read_text())
    assert metrics["transcript"]["rows"] == metrics["asr"]["rows"] == 40
    assert min(metrics[view]["slot_f1"] for view in ("transcript", "asr")) > 0.9
    assert metrics["asr"]["intent_accuracy"] > 0.9
    assert metrics["baseline"]["asr"].keys() == metrics["asr"].keys()
    assert metrics["asr"].keys() >= {"intent_ece", "slot_ece"}
    assert metrics["verdict"].keys() == {"intent", "slots"}
    page = (toy_run / "report.html").read_text()
    for part in ("95% interval", "<svg", "by intent", "by slot", "WER band", "Fixed", "Broken"):
        assert part in page
    assert "Reliability of slot confidence" in page
    assert "http" not in page.replace("http-equiv", "")


def test_evaluate_repeats_the_runs_scores(toy, toy_run, jaxslu_command):
    models = [f"--model={toy_run}/model", f"--baseline={toy_run}/baseline/model"]
    printed = jaxslu_command("evaluate", f"--data={toy}/test.jsonl", *models, "--json")
    scores = json.loads(printed)
    for own in (scores, scores["baseline"], scores["intervals"], scores["change"]):
        assert own.pop("nbest").keys() == own["asr"].keys()
    assert {row["change"] for row in scores.pop("changed")} <= {"broken", "fixed"}
    at_the_end = json.loads((toy_run / "metrics.json").read_text())
    assert dict(flatten(scores)) == pytest.approx(dict(flatten(at_the_end)), abs=1e-5)


@pytest.mark.parametrize(
    ("flag", "view", "scored_as"),
    [("--noasr", "transcript", "transcript"), ("--asr", "nbest", "asr")],
)
def test_predictions_of_predict_score_as_the_model_does(
    toy, toy_run, tmp_path, jaxslu_command, flag, view, scored_as
):
    write_examples(tmp_path / "in.jsonl", read_examples(toy / "test.jsonl"))  # Without brackets.
    flags = [f"--model={toy_run}/model", f"--input={tmp_path}/in.jsonl", flag]
    printed = jaxslu_command("predict", *flags)
    (tmp_path / "out.jsonl").write_text("".join(printed.splitlines(keepends=True)[::-1]))
    flags = [f"--data={toy}/test.jsonl", f"--predictions={tmp_path}/out.jsonl", "--json"]
    model = f"--model={toy_run}/model"
    wanted = json.loads(jaxslu_command("evaluate", flags[0], model, "--json"))[view]
    del wanted["intent_ece"], wanted["slot_ece"]
    assert json.loads(jaxslu_command("evaluate", *flags))[scored_as] == wanted


def test_errors_are_written_as_data_and_never_over_it(
    toy_run, tmp_path, jaxslu_command, write_rows
):
    rows = [
        {"text": "stop", "intent": "stop"},
        {"text": "stop", "intent": "stop", "asr": ["play jazz"]},
    ]
    path = write_rows(tmp_path / "a.jsonl", rows)
    flags = [f"--data={path}", f"--model={toy_run}/model"]
    jaxslu_command("evaluate", *flags, f"--errors={tmp_path}/wrong.jsonl")
    wrong = json.loads((tmp_path / "wrong.jsonl").read_text())
    assert (wrong["source"], wrong["wrong"].keys()) == (f"{path}:2", {"asr"})
    assert wrong["wrong"]["asr"]["intent"] == "play"
    assert read_examples(f"{tmp_path}/wrong.jsonl")[0].asr == ("play jazz",)
    assert "would overwrite" in jaxslu_command("evaluate", *flags, f"--errors={path}", fails=True)


def test_a_worse_model_fails_the_release_check(toy, toy_run, tmp_path, jaxslu_command):
    good, saved = toy_run / "model", load_folder(toy_run / "model")
    saved.spec["intents"].reverse()
    save_folder(bad := tmp_path / "bad", saved)
    flags = [f"--data={toy}/test.jsonl", "--fail_if_worse"]
    assert "gain" in jaxslu_command("evaluate", *flags, f"--model={good}", f"--baseline={bad}")
    message = jaxslu_command("evaluate", *flags, f"--model={bad}", f"--baseline={good}", fails=True)
    assert message.startswith("Worse than the baseline: intent accuracy on transcripts -")
    assert "slot" not in message


def test_labels_seen_only_in_test_are_misses_and_are_named(
    toy_run, tmp_path, jaxslu_command, write_rows
):
    path = write_rows(tmp_path / "a.jsonl", [{"text": "play [meal : jazz]", "intent": "order"}])
    flags = [f"--data={path}", f"--model={toy_run}/model"]
    metrics = json.loads(jaxslu_command("evaluate", *flags, "--json"))
    assert metrics["unseen"] == {"intents": ["order"], "slots": ["meal"]}
    assert metrics["transcript"]["intent_accuracy"] == metrics["transcript"]["slot_f1"] == 0
    assert "no such intents: order" in jaxslu_command("evaluate", *flags)


def test_predict_gives_a_line_for_each_line(toy_run, tmp_path, jaxslu_command):
    (tmp_path / "in.txt").write_bytes("\ufeffplay jazz\r\n\r\n{stop}\u2028\r\n".encode())
    printed = jaxslu_command("predict", f"--model={toy_run}/model", f"--input={tmp_path}/in.txt")
    rows = [json.loads(line) for line in printed.split("\n")[:-1]]
    assert [(row["text"], row["intent"]) for row in rows] == [
        ("play jazz", "play"),
        ("", None),
        ("{stop}\u2028", "stop"),
    ]
    assert rows[0]["slots"][0].keys() == {"start", "end", "type", "value", "confidence"}


def test_predict_highlights_at_a_terminal_and_keeps_text_as_text(
    toy_run, tmp_path, jaxslu_command, monkeypatch
):
    (tmp_path / "in.txt").write_text("play jazz \x1b\n")
    flags = [f"--model={toy_run}/model", f"--input={tmp_path}/in.txt"]
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.delenv("NO_COLOR", raising=False)
    assert "\x1b[1;36mjazz\x1b[0m" in jaxslu_command("predict", *flags)
    monkeypatch.setenv("NO_COLOR", "1")
    plain = r"play \d\.\d\d  play \[genre : jazz \(\d\.\d\d\)\] \\x1b\n"
    assert re.fullmatch(plain, jaxslu_command("predict", *flags))
    assert json.loads(jaxslu_command("predict", *flags, "--json"))["intent"] == "play"


def test_predict_names_the_line_or_flag_at_fault(toy_run, tmp_path, jaxslu_command):
    (tmp_path / "in.txt").write_text("stop\n" + "go " * 1025)
    flags = [f"--model={toy_run}/model", f"--input={tmp_path}/in.txt"]
    for extra, message in [
        ("--json", "in.txt:2: 1,025 words"),
        ("--intents=stop,go", "no intent 'go'"),
        ("--punctuation=x", "--punctuation does not apply to the slu task"),
    ]:
        assert message in jaxslu_command("predict", *flags, extra, fails=True)


def test_predict_answers_the_rows_round_a_bad_one(toy_run, tmp_path, capsys, write_rows):
    from jaxslu import predict

    texts = ["play help [live: 1965", "go " * 1025, 5, "stop"]
    path = write_rows(tmp_path / "in.jsonl", [{"id": n, "text": t} for n, t in enumerate(texts)])
    with pytest.raises(SystemExit, match="1"):
        predict.command.run(predict.main, [f"--model={toy_run}/model", f"--input={path}"])
    rows = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
    assert [row["id"] for row in rows] == ["0", "1", "2", "3"]
    assert [row.get("text") for row in rows] == [texts[0], None, None, "stop"]
    assert rows[1]["error"].startswith(f"{path}:2: 1,025 words")


def test_predict_never_appends_to_its_own_input(toy_run, tmp_path):
    (path := tmp_path / "in.txt").write_text("stop\n")
    command = [sys.executable, "-m", "jaxslu.predict", f"--model={toy_run}/model"]
    for flags in [f"--input={path}"], []:
        with path.open() as given, path.open("a") as output:
            done = subprocess.run(
                command + flags, stdin=given, stdout=output, stderr=subprocess.PIPE
            )
        assert (done.returncode, path.read_text()) == (1, "stop\n")
        assert b"would overwrite the input" in done.stderr


def test_predict_answers_at_once_and_ends_quietly(toy_run):
    command = [sys.executable, "-m", "jaxslu.predict", f"--model={toy_run}/model"]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(command, **pipes) as process:
        process.stdin.write(b"play jazz\n")
        process.stdin.flush()
        assert json.loads(process.stdout.readline())["intent"] == "play"
        process.stdout.close()
        process.stdin.write(b"stop\n")
        process.stdin.flush()
        assert process.stderr.read() == b""
    assert process.returncode == 0


def test_one_file_with_only_slots_is_enough(toy, tmp_path, monkeypatch, capsys, write_rows):
    from jaxslu import train

    rows = [
        {"text": json.loads(row)["text"]} for row in (toy / "train.jsonl").read_text().splitlines()
    ]
    monkeypatch.chdir(tmp_path)
    keys = [
        f"data.train={write_rows(tmp_path / 'a.jsonl', rows)}",
        "data.dev=None",
        "data.test=None",
    ]
    flags = [f"--config.{key}" for key in [*keys, "train.epochs=1"]]
    train.command.run(train.main, [f"--config={toy}/config.py", *flags])
    printed = capsys.readouterr()
    assert "held out" in printed.err
    assert "Scores on dev" in printed.out
    assert "simulated hypotheses  slot F1" in printed.out
    (file,) = tmp_path.glob("runs/config-*/metrics.json")
    metrics = json.loads(file.read_text())
    assert (metrics["split"], metrics["asr"]["simulated"]) == ("dev", True)
    assert "intent_accuracy" not in metrics["transcript"]


def test_train_never_overwrites_anything_else(toy, toy_run, tmp_path, jaxslu_command):
    def refusal(folder, *flags):
        flags = [f"--config={toy}/config.py", "--config.compare_baseline", *flags]
        return jaxslu_command("train", *flags, f"--workdir={folder}", fails=True)

    folder = shutil.copytree(toy_run, tmp_path / "run")
    assert "another run (seed changed)" in refusal(folder, "--config.seed=1")
    assert "(data changed)" in refusal(folder, f"--config.data.test={toy}/dev.jsonl")
    assert "not empty and holds no jaxslu run" in refusal(tmp_path)
    with filelock.FileLock(folder / ".lock"):
        assert "another process is training" in refusal(folder)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "bad.jsonl"),
        ('{"text": "a"}\n{"text": ', "bad.jsonl:2: broken JSON"),
        ('{"text": "a", "slots": [{"start": 0, "end": 9, "type": "x"}]}', "bad.jsonl:1:"),
    ],
)
def test_bad_test_data_is_refused_before_training(toy, tmp_path, jaxslu_command, content, message):
    (tmp_path / "bad.jsonl").write_text(content)
    flags = [f"--config={toy}/config.py", f"--config.data.test={tmp_path}/bad.jsonl"]
    assert message in jaxslu_command("train", *flags, f"--workdir={tmp_path}/run", fails=True)
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["train"], "--config is required"),
        (["train", "--config=default"], "data.train"),
        (["train", "--config=default", "--processes=2"], "together"),
        (["train", "--confg=default"], "Did you mean: config"),
        (["evaluate", "--data=x"], "either --model"),
        (["evaluate", "--data=x", "--model=y", "--fail_if_worse"], "needs --baseline"),
        (["predict", "--model=nowhere"], "not a model folder"),
    ],
)
def test_mistakes_get_one_message(jaxslu_command, flags, message):
    assert message in jaxslu_command(*flags, fails=True)


def test_help_lists_every_command_without_importing_jax():
    script = "import sys; from jaxslu.__main__ import main; main(); assert 'jax' not in sys.modules"
    printed = subprocess.check_output([sys.executable, "-c", script, "--help"], text=True)
    assert all(f"  {name} " in printed for name in COMMANDS)
