import json

import pytest

from jaxslu.profiling.train import to_table
from jaxslu.report import render_table
from jaxslu.slu.task import SluTask


def test_the_training_benchmark_counts_what_it_ran(toy, toy_config, tmp_path, jaxslu_command):
    flags = [f"--config={toy}/config.py", "--config.seed=1", "--steps=4", f"--profile={tmp_path}"]
    report = json.loads(jaxslu_command("benchmark", "train", *flags, "--json"))
    batches = [SluTask(toy_config("seed=1")).epoch(0)(step).words for step in range(4)]
    words = sum(batch.lengths.sum() for batch in batches)
    assert report["words_per_second"] * report["seconds"] == pytest.approx(words)
    assert report["padding_share"] == pytest.approx(1 - words / sum(b.index.size for b in batches))
    assert "waiting for input" in render_table(to_table(report))
    assert list(tmp_path.rglob("perfetto_trace.json.gz"))
