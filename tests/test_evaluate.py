import json
import os
import sys

import pytest

from jaxslu import evaluate
from jaxslu.store import load_folder, save_folder


def test_train_ends_with_the_scores_that_evaluate_gives(toy, toy_run, jaxslu_command):
    flags = f"--model={toy_run}/model", f"--baseline={toy_run}/baseline/model", "--json"
    scores = json.loads(jaxslu_command("evaluate", f"--data={toy}/*.jsonl", *flags))
    at_the_end = json.loads((toy_run / "metrics.json").read_text())
    for view in ("transcript", "asr"):
        assert scores[view] == pytest.approx(at_the_end[view], abs=1e-5)
    assert scores["verdict"] == at_the_end["verdict"]


def test_a_worse_model_fails_even_if_nobody_reads_the_table(toy, toy_run, tmp_path, monkeypatch):
    saved = load_folder(toy_run / "model")
    saved.spec["intents"].reverse()
    save_folder(tmp_path / "bad", saved)
    flags = [f"--data={toy}/test.jsonl", f"--model={tmp_path}/bad", f"--baseline={toy_run}/model"]
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "w") as closed, monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", closed)
        with pytest.raises(SystemExit, match=r"^3$"):
            evaluate.command.run(evaluate.main, [*flags, "--fail_if_worse"])


def test_the_error_list_never_replaces_a_model(toy, toy_run, jaxslu_command):
    spec = toy_run / "model" / "model.json"
    flags = f"--data={toy}/test.jsonl", f"--model={spec.parent}", f"--errors={spec}"
    assert "would overwrite" in jaxslu_command("evaluate", *flags, fails=True)
    assert json.loads(spec.read_text())
