import json
import shutil
import statistics

import jax
import numpy as np
import pytest

from jaxslu.experiments.sweep_members import members
from jaxslu.store import load_folder


def test_shards_resume_and_members_trained_together_equal_single_runs(
    toy, tmp_path, jaxslu_command
):
    def sweep(folder, *flags):
        common = [f"--config={toy}/config.py", "--config.train.epochs=1", "--seeds=0,1"]
        grid = "--grid=loss.intent_asr=1,0.5"
        return jaxslu_command("sweep", *common, grid, f"--workdir={tmp_path / folder}", *flags)

    half = json.loads(sweep("single", "--shard=1/2", "--json"))
    assert [cell["seeds"] for cell in half] == [[], [0, 1]]
    finished = tmp_path / "single/loss.intent_asr=0.5,seed=0/metrics.json"
    written = finished.stat().st_mtime_ns
    cells = json.loads(sweep("single", "--json"))
    assert finished.stat().st_mtime_ns == written

    files = sorted(tmp_path.glob("single/loss.intent_asr=1,*/metrics.json"))
    scores = [json.loads(file.read_text())["asr"]["slot_f1"] for file in files]
    wanted = {"mean": statistics.fmean(scores), "sd": statistics.stdev(scores)}
    assert cells[0]["scores"]["asr.slot_f1"] == pytest.approx(wanted)

    assert "loss.intent_asr=0.5  asr.slot_f1" in sweep("stacked", "--together=4")
    for member in (tmp_path / "single").iterdir():
        models = [tmp_path / name / member.name / "model" for name in ("single", "stacked")]
        weights = [load_folder(model).weights for model in models]
        jax.tree.map(lambda a, b: np.testing.assert_allclose(a, b, atol=1e-3), *weights)


@pytest.mark.parametrize(
    ("flag", "message"),
    [
        ("--grid=seed=1,2", "seeds go in --seeds"),
        ("--grid=train.epoch=1", "did you mean train.epochs"),
        ("--grid=loss.recipe=robust,x", "must be one of"),
        ("--config.sweep.cells=robust", "write KEY=VALUE"),
        ("--config.sweep.cells=seed=3", "so does the grid or --seeds"),
        ("--config.sweep.tests=model.units=3", "may set only"),
        ("--shard=2/2", "I from 0"),
    ],
)
def test_a_bad_grid_trains_nothing(toy, tmp_path, jaxslu_command, flag, message):
    flags = [f"--config={toy}/config.py", f"--workdir={tmp_path}/sweep", flag]
    assert message in jaxslu_command("sweep", *flags, fails=True)
    assert not (tmp_path / "sweep").exists()


def test_cells_cross_with_the_grid_and_a_flag_replaces_its_axis(toy_config, tmp_path):
    cells = "sweep.cells=loss.recipe=baseline;asr.choice=best loss.kl=2"
    config = toy_config(cells, "sweep.grid=model.heads=intent,slots;model.units=4,5")
    found = members(config, ["model.units=6"], ["0", "1"], tmp_path)
    assert len(found) == 2 * 2 * 2
    last = found[-1].experiment
    assert last.folder.name == "asr.choice=best,loss.kl=2,model.heads=slots,model.units=6,seed=1"
    assert (last.config.loss.kl, last.config.loss.recipe, last.config.seed) == (2, "robust", 1)


def test_finished_members_are_scored_on_other_rows(toy, tmp_path, jaxslu_command):
    tests = f"data.test={toy}/dev.jsonl;asr.test_choice=best;asr.test_choice=worst"
    flags = [
        f"--config={toy}/config.py",
        "--config.train.epochs=1",
        f"--config.sweep.tests={tests}",
    ]
    (cell,) = json.loads(
        jaxslu_command("sweep", *flags, "--seeds=0", f"--workdir={tmp_path}", "--json")
    )
    means = {name: score["mean"] for name, score in cell["scores"].items()}
    best, worst = (means[f"[asr.test_choice={end}].asr.wer"] for end in ("best", "worst"))
    assert best < means["asr.wer"] < worst
    flags = [f"--data={toy}/dev.jsonl", f"--model={tmp_path}/seed=0/model", "--json"]
    wanted = json.loads(jaxslu_command("evaluate", *flags))["asr"]["slot_f1"]
    assert means[f"[data.test={toy}/dev.jsonl].asr.slot_f1"] == wanted


@pytest.mark.parametrize("content", [b'{"transcript": {"ro', b"", b"\0" * 9, b"3", b"\xff"])
@pytest.mark.parametrize("name", ["history.json", "metrics.json"])
def test_a_damaged_file_of_scores_is_named(toy, toy_run, tmp_path, jaxslu_command, name, content):
    member = shutil.copytree(toy_run, tmp_path / "seed=0")
    (member / name).write_bytes(content)
    flags = f"--config={toy}/config.py", "--config.compare_baseline", f"--workdir={tmp_path}"
    message = jaxslu_command("sweep", *flags, "--seeds=0", fails=True)
    assert f"{member / name} is damaged or missing; delete {member}/metrics.json" in message


def test_a_sweep_never_writes_among_its_inputs(toy, tmp_path, jaxslu_command):
    def refusal(config, *flags):
        return jaxslu_command("sweep", config, *flags, f"--workdir={tmp_path}/out", fails=True)

    (tmp_path / "out").mkdir()
    shutil.copy(toy / "test.jsonl", tmp_path)
    tests = f"--config.sweep.tests=data.test={tmp_path}"
    assert "would become part of the input" in refusal(f"--config={toy}/config.py", tests)
    assert "would overwrite" in refusal(
        f"--config={shutil.copy(toy / 'config.py', tmp_path / 'out')}"
    )
