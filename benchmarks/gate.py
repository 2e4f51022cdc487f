"""How often `evaluate --fail_if_worse` fires on samples of a test set, for pairs of models.

  python benchmarks/gate.py TEST.jsonl --same=A/model,B/model,C/model --worse=D/model

The `--same` models differ only in their seed. Each is the baseline of the others, and of `--worse`.
"""

import dataclasses
import itertools

import numpy as np
from absl import app, flags

from jaxslu import registry
from jaxslu.config import Config
from jaxslu.tasks import Options
from jaxslu.tasks.evaluation import evaluate_model

SAME = flags.DEFINE_list("same", None, "Model folders.", required=True)
WORSE = flags.DEFINE_list("worse", "", "Model folders that are truly worse.")
SIZES = flags.DEFINE_list("sizes", "50,200,1000", "Rows in a sample.")
SAMPLES = 25  # For each pair.


def scored(folder, path):
    task, model = registry.load(folder)
    rows = task.reader(Config()).scored(path)
    return evaluate_model(task.scorer(model.normaliser, Options()), model, rows, path)


def firing(pairs, size):
    """The share of samples, and the same for the rule that looks at the margin alone."""
    rng, fired = np.random.default_rng(0), []
    for pair in pairs * SAMPLES:
        kept = rng.permutation(len(pair[0].views["transcript"].rows)) < size
        model, baseline = (
            dataclasses.replace(own, views={"transcript": own.views["transcript"].only(kept)})
            for own in pair
        )
        result = model.against(baseline, Config.verdict_margin)
        fall = -result.gains["transcript"]["intent_accuracy"].value
        fired.append([bool(result.regressions()), fall > Config.verdict_margin + 1e-9])
    return "{:.0%} ({:.0%})".format(*np.mean(fired, axis=0))


def main(arguments):
    same = [scored(folder, arguments[1]) for folder in SAME.value]
    kinds = {"another seed": list(itertools.permutations(same, 2))}
    for folder in WORSE.value:
        kinds[folder] = list(itertools.product([scored(folder, arguments[1])], same))
    print(f"| Model | Accuracy lost | {' | '.join(SIZES.value)} |")
    for name, pairs in kinds.items():
        lost = np.diff([[own.scores["transcript"]["intent_accuracy"] for own in p] for p in pairs])
        cells = (firing(pairs, int(size)) for size in SIZES.value)
        print(f"| {name} | {100 * lost.mean():.1f} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    app.run(main)
