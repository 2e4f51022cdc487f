import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import jax
import numpy as np
import pytest

import jaxslu
from jaxslu import registry
from jaxslu.slu.calibration import Calibration
from jaxslu.slu.exporting import export_model
from jaxslu.store import load_folder, save_folder

FIXTURES = Path(__file__).parents[1] / "fixtures"
MANUAL = (Path(__file__).parents[2] / "docs/export.md").read_text()
LOADING, PIECES, READING = re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL)
TEXTS = ["put on some hard rock in the hall", "stop", "play музыка", "play " + "jazz" * 5]
WITHOUT_FLAX = "import sys; sys.modules.update(flax=None, jaxslu=None)\n"
REPORT = """
sentences = [text.split() for text in sys.argv[1:]]
found = outputs(sentences)
confidences = [found["intents"].max(1), found["slot_confidences"][found["slot_ends"] > 0]]
print(json.dumps([list(understand(sentences)), np.concatenate(confidences).tolist()]))
"""


@pytest.fixture
def bert_model(request, toy_config, tiny_bert, tmp_path):
    """Untrained, and so with slots everywhere."""
    intents = request.node.callspec.params["intents"]
    task = registry.trainee(toy_config(f"model.encoder={tiny_bert}", f"model.intents={intents}"))
    saved = task.completed(task._saved(task.initial_params()))
    calibration = Calibration(0.5, 1, 2, 0.7, 0.3, 0.8, 0.4, 0.3, 0.2, -3)
    saved.spec.update(calibration=calibration._asdict(), familiar_words=["stop"])
    save_folder(tmp_path / "model", saved)
    return tmp_path / "model"


@pytest.mark.parametrize(
    ("encoder", "intents"), [("bilstm", "blend"), ("bert", "blend"), ("bert", "paper")]
)
def test_the_manuals_code_predicts_the_same_without_flax(
    encoder, intents, request, tmp_path, jaxslu_command
):
    if encoder == "bert":
        folder, code = request.getfixturevalue("bert_model"), LOADING + PIECES + READING
    else:
        folder, code = request.getfixturevalue("toy_run") / "model", LOADING + READING
    jaxslu_command("export", f"--model={folder}", f"--output={tmp_path}/exported/music")
    command = [sys.executable, "-c", WITHOUT_FLAX + code + REPORT, *TEXTS]
    answers, confidences = json.loads(subprocess.check_output(command, cwd=tmp_path))

    wanted = jaxslu.load(folder).predict(TEXTS)
    assert answers == [[p.intent, [[s.type, s.value] for s in p.slots]] for p in wanted]
    slots = [slot for prediction in wanted for slot in prediction.slots]
    assert slots
    np.testing.assert_allclose(confidences, [x.confidence for x in [*wanted, *slots]], atol=1e-4)


def test_export_overwrites_nothing_else(tmp_path, jaxslu_command):
    model = shutil.copytree(FIXTURES / "format-1/models/bilstm", tmp_path / "model")
    other = shutil.copytree(model, tmp_path / "other")
    for output, cause in {
        model: "would overwrite the input",
        model / "exported": "would become part of the input",
        other: "not empty and holds no export",
    }.items():
        flags = [f"--model={model}", f"--output={output}"]
        assert cause in jaxslu_command("export", *flags, fails=True)


@pytest.mark.parametrize("encoder", ["bilstm", "bert"])
def test_the_program_is_the_same_from_any_host_and_at_full_precision(
    encoder, tmp_path, monkeypatch
):
    saved, programs = load_folder(FIXTURES / f"format-1/models/{encoder}"), []
    for backend in ("cpu", "gpu", "tpu"):
        monkeypatch.setattr(jax, "default_backend", lambda backend=backend: backend)
        program, *_ = export_model(saved, tmp_path / backend)
        exported = jax.export.deserialize(bytearray(program.read_bytes()))
        programs.append(exported.mlir_module())
    assert exported.platforms == ("cpu", "cuda", "rocm", "tpu")
    assert len(set(programs)) == 1
    products = re.findall(r"stablehlo\.(?:dot_general|convolution).*", programs[0])
    assert products
    assert [line for line in products if "HIGHEST" not in line] == []
