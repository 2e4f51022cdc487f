"""What a command must not load."""

import subprocess
import sys
from pathlib import Path

MODELS = Path(__file__).with_name("fixtures") / "format-2/models"
PREDICT = """
import jaxslu
from jaxslu import predict
for folder in sys.argv[2:]:
    jaxslu.load(folder).predict(["play some jazz"])
    predict.command.run(predict.main, [f"--model={folder}", f"--input={sys.argv[1]}"])
"""
EVALUATE = """
from jaxslu import evaluate
evaluate.command.run(evaluate.main, [f"--data={sys.argv[1]}", f"--predictions={sys.argv[1]}"])
"""
NOT_FOR_PREDICTION = (
    *("optax", "orbax", "tensorflow_datasets", "tensorboardX", "huggingface_hub", "ml_collections"),
    *("jaxslu.training", "jaxslu.experiments", "jaxslu.tasks.learner", "jaxslu.asr.simulator"),
    *("jaxslu.data.downloads", "jaxslu.data.tfds"),
)


def run(code, *arguments):
    """The lines that it printed, and the modules that it loaded."""
    command = [sys.executable, "-c", f"import sys\n{code}\nprint(*sys.modules)", *arguments]
    *lines, modules = subprocess.check_output(command, text=True).splitlines()
    return lines, set(modules.split())


def test_prediction_imports_nothing_of_training_or_downloads(tmp_path):
    (tmp_path / "in.txt").write_text("play some jazz\n")
    folders = sorted(MODELS.iterdir())
    lines, modules = run(PREDICT, tmp_path / "in.txt", *folders)
    assert len(lines) == len(folders) == 5
    assert modules.intersection(NOT_FOR_PREDICTION) == set()


def test_scoring_a_file_of_predictions_needs_no_jax(toy):
    lines, modules = run(EVALUATE, toy / "test.jsonl")
    assert "100.00" in lines[4] and "jax" not in modules
