import json

import pytest

from jaxslu import registry
from jaxslu.profiling.train import to_table
from jaxslu.report import render_table
from jaxslu.training.feed import Feed


def test_the_training_benchmark_counts_what_it_ran(toy, toy_config, tmp_path, jaxslu_command):
    flags = [f"--config={toy}/config.py", "--config.seed=1", "--steps=4", f"--profile={tmp_path}"]
    report = json.loads(jaxslu_command("benchmark", "train", *flags, "--json"))
    assert (report["steps"], report["calls_per_step"]) == (4, 1 / 4)
    assert 0 < report["host_ms"] <= report["step_ms"]
    _, batches = Feed([registry.trainee(config := toy_config("seed=1"))], [config]).window(range(4))
    words = sum(batch.words.lengths.sum() for batch in batches)
    assert report["words_per_second"] * report["seconds"] == pytest.approx(words)
    positions = sum(batch.words.index.size for batch in batches)
    assert report["padding_share"] == pytest.approx(1 - words / positions)
    assert "host, for a step" in render_table(to_table(report))
    assert list(tmp_path.rglob("perfetto_trace.json.gz"))
