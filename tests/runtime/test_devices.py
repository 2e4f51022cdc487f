import os
import re
import subprocess
import sys
from pathlib import Path

import jax
import pytest
from etils import epath

import jaxslu
from jaxslu import registry
from jaxslu.encoders import inference
from jaxslu.runtime import devices
from jaxslu.training.loop import Trainer
from jaxslu.training.run import Run

ROOT = Path(__file__).parents[2]
MODELS = ROOT / "tests/fixtures/format-1/models"
FORKING = """
import os, sys, jaxslu
model = jaxslu.load(sys.argv[1])
if os.fork():
    sys.exit(os.waitstatus_to_exitcode(os.wait()[1]))
for attempt in lambda: model.predict(["stop"]), lambda: jaxslu.load(sys.argv[1]):
    try:
        attempt()
    except jaxslu.errors.UserError as error:
        print(error, flush=True)
os._exit(0)
"""


def assert_full_precision(lowered):
    products = re.findall(r"stablehlo.dot_general.*", lowered.as_text())
    assert products
    assert all("[HIGHEST, HIGHEST]" in line and "bf16" not in line for line in products)


@pytest.mark.parametrize("pretrained", [False, True])
def test_float32_training_is_float32_on_a_tpu(toy_config, tiny_bert, tmp_path, pretrained):
    config = toy_config("train.precision=float32", *[f"model.encoder={tiny_bert}"] * pretrained)
    trainer = Trainer([Run(registry.trainee(config), config, epath.Path(tmp_path))])
    traced = trainer.program.trace(trainer.state, trainer.frozen, trainer.window(range(1))[0])
    assert_full_precision(traced.lower(lowering_platforms=("tpu",)))


@pytest.mark.parametrize("name", ["bilstm", "bert"])
def test_prediction_is_float32_on_a_tpu(monkeypatch, name):
    monkeypatch.setattr("jaxslu.encoders.bilstm.encoder.on_cpu", lambda: False)
    decoder = jaxslu.load(MODELS / name)._decoder
    runner, (_, batch) = decoder.runner, next(decoder.runner.batches([["stop"]]))
    program = inference._compiled(decoder.network, "__call__", (), runner.mesh)
    assert_full_precision(program.trace(runner.params, batch).lower(lowering_platforms=("tpu",)))


@pytest.mark.parametrize(
    ("backend", "has_instructions", "work", "wanted"),
    [
        ("gpu", False, 1, "bfloat16"),
        ("cpu", True, 10**7, "bfloat16"),
        ("cpu", True, 1000, "float32"),
        ("cpu", False, 10**7, "float32"),
    ],
)
def test_bfloat16_is_chosen_where_it_wins(monkeypatch, backend, has_instructions, work, wanted):
    monkeypatch.setattr(jax, "default_backend", lambda: backend)
    monkeypatch.setattr(devices, "_cpu_has_bfloat16", lambda: has_instructions)
    assert devices.training_dtype("auto", work) == wanted
    assert devices.training_dtype("float32", work) == "float32"


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_child_is_refused_and_does_not_hang():
    command = [sys.executable, "-c", FORKING, MODELS / "bilstm"]
    done = subprocess.run(
        command, cwd=ROOT, capture_output=True, text=True, timeout=120, check=True
    )
    assert done.stdout.count("Load the model after the fork") == 2
