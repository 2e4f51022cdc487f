import gzip
import json

import numpy as np
import pytest

from jaxslu.profiling import crf
from jaxslu.report import render_table


def test_json_plot_and_trace(jaxslu_command, tmp_path):
    files = f"--plot={tmp_path}/crf.svg", f"--profile={tmp_path}/trace"
    output = jaxslu_command("benchmark", "crf", "--shapes=2X3x4", "--seconds=0", "--json", *files)
    report = json.loads(output)
    assert [result["operation"] for result in report["results"]] == list(crf.OPERATIONS)
    for result in report["results"]:
        assert result["tokens_per_second"] == pytest.approx(6 / result["seconds"])
        assert result["peak_bytes"] > 2 * 3 * 4 * 4
        assert result["compile_seconds"] > 0
    loss = report["results"][0]
    flops = loss["matmul_share"] * report["matmul_flops_per_second"] * loss["seconds"]
    assert flops == pytest.approx(6 * 12 * 4**2)
    assert "viterbi" in (tmp_path / "crf.svg").read_text()
    (trace,) = tmp_path.rglob("perfetto_trace.json.gz")
    assert b"loss+gradient 2x3x4" in gzip.decompress(trace.read_bytes())
    (planes,) = tmp_path.rglob("*.xplane.pb")
    assert b"crf_forward" in planes.read_bytes()


def test_table():
    result = crf.Result("viterbi", "2x3x4", 0.002, 3000, 0.51, 3 * 2**20, 0.25)
    text = render_table(crf.Report("CPU", 5e10, [result]).to_table())
    assert "viterbi 2x3x4 2.000 3,000 0.5 3.0 25%" in " ".join(text.split())
    assert "50 GFLOP/s" in text


@pytest.mark.parametrize("tags", [1, 2, 9, 24])
def test_random_labels_keep_to_the_constraints(tags):
    (_, transitions, start, _), allowed, _ = crf.random_inputs(crf.Shape(50, 12, tags), bio=True)
    reachable = np.isfinite(start) & allowed[:, 0]
    for step in range(1, 12):
        reachable = (reachable @ np.isfinite(transitions)) & allowed[:, step]
    assert reachable.any(1).all()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ([], "name what to measure"),
        (["crf", "32x16x24"], "unexpected argument"),
        (["crf", "--shapes=32x16"], "BATCHxTIMExTAGS"),
        (["crf", "--shapes=32x0x9"], "BATCHxTIMExTAGS"),
        (["crf", "--shapes="], "BATCHxTIMExTAGS"),
        (["crf", "--shapes=1x1x100000"], "make it smaller"),
        (["crf", "--plot=crf.txt"], "must end in .png"),
        (["crf", "--plot=no/such/crf.png"], "there is no folder"),
    ],
)
def test_mistakes_are_named(jaxslu_command, flags, message):
    assert message in jaxslu_command("benchmark", *flags, fails=True)
