"""Times whole training epochs of jaxslu and of PyTorch, on the same batches, in one run.

  python -O benchmarks/train_compare.py --sets=atis,snips --batch_sizes=32,256

The public sets must be under $JAXSLU_DATA. Compilation and the peer's input are not timed;
jaxslu's input is. Before timing, the two losses must agree on the same weights.
"""

import itertools
import tempfile
import time

import jax
import numpy as np
import torch
from absl import app, flags
from etils import epath
from random_rows import random_config
from torch_steps import DEVICE, DTYPES, seconds
from train_torch import Tagger, eager_step, graphed_step, to_torch

from jaxslu import registry
from jaxslu.experiments.config_file import load_config
from jaxslu.profiling import timing
from jaxslu.profiling.train import time_training
from jaxslu.runtime.compiling import keep_compiled_programs, quick_jit
from jaxslu.runtime.memory import reuse_freed_memory
from jaxslu.runtime.mesh import replicate
from jaxslu.training.loop import Trainer
from jaxslu.training.run import Run

SETS = flags.DEFINE_list("sets", "atis,snips", "Shipped configs, or `random` for random rows.")
BATCH_SIZES = flags.DEFINE_list("batch_sizes", "32,256", "Utterances a step.")
RECIPES = flags.DEFINE_list("recipes", "robust,baseline", "robust, baseline or both.")
STEPS = flags.DEFINE_integer("steps", None, "Time only this many batches of each shuffled epoch.")
BARE = flags.DEFINE_bool("bare", False, "Also time the steps with their input already in place.")
KEYS = flags.DEFINE_list("keys", "", "More config keys, as KEY=VALUE.")


def batches_of(window):
    for step in range(window.count):
        yield window.layouts[window.shapes[step]].read(window.at(step, 0)[1])


def time_bare(trainer, windows):
    def take(window):
        trainer.state, _ = trainer.program(trainer.state, trainer.frozen, window)

    windows = replicate(windows, trainer.mesh)
    jax.block_until_ready((take(windows[0]), trainer.state))
    began = time.perf_counter()
    jax.block_until_ready((list(map(take, windows)), trainer.state))
    return time.perf_counter() - began


def check_agreement(task, params, batch, size, peer):
    distinct = batch.words.distinct._replace(vectors=params["table"][batch.words.distinct.ids])
    filled = batch._replace(words=batch.words._replace(distinct=distinct))
    ours = float(quick_jit(task.objective)(params["network"], filled, None)[0])
    with torch.no_grad():
        theirs = float(peer.eval()(to_torch(batch, size, trim=True)))
    if abs(ours - theirs) > (1e-4 if (DEVICE, task.dtype) == ("cpu", "float32") else 1e-2) * ours:
        raise SystemExit(f"the losses differ: jaxslu {ours}, PyTorch {theirs}")


def time_peer(task, config, batches):
    """The seconds for these batches in the peer's fastest form, and that form's name."""
    params, size = task.initial_params(), config.train.batch_size
    loss = "full" if config.loss.recipe == "baseline" else "partial"

    def peer(loss, packed):
        return Tagger(task.spec, params, config, loss, packed).to(DEVICE)

    check_agreement(task, params, batches[0], size, peer(loss, packed=True))
    trimmed = [to_torch(batch, size, trim=True) for batch in batches]
    forms = {
        f"{'packed' if packed else 'padded'}, {str(dtype)[6:]}": (
            eager_step(peer(loss, packed), dtype),
            trimmed,
        )
        for packed in (True, False)
        for dtype in DTYPES
    }
    if DEVICE == "cuda":
        fixed = [to_torch(batch, size, trim=False) for batch in batches]
        forms["float16, CUDA graphs"] = graphed = graphed_step(peer("two-pass", False)), fixed
        seconds(*graphed)  # It captures each shape as it meets it.
    trial = max(128 // size, 1)
    trials = {
        name: min(seconds(step, own[:trial]) for _ in range(2))
        for name, (step, own) in forms.items()
    }
    best = min(trials, key=trials.get)
    return seconds(*forms[best]), best


def compare(name, keys, folder):
    # One hypothesis a row gives each the weight 1, as pytorch-partial-crf cannot weight rows.
    keys = [*keys, "asr.choice=first", *KEYS.value]
    if name == "random":
        config = random_config(folder, keys)
    else:
        config = load_config(name, [f"--config.{key}" for key in keys])
    task = registry.trainee(config)
    ours = time_training(task, config, STEPS.value)
    trainer = Trainer([Run(task, config, folder)])
    windows = [trainer.window(steps)[0] for steps in trainer.feed.calls(range(ours.steps))]
    bare = time_bare(trainer, windows) if BARE.value else np.nan
    theirs, form = time_peer(task, config, [*itertools.chain(*map(batches_of, windows))])
    return [
        *(f"{1000 * total / ours.steps:.2f}" for total in (ours.seconds, bare, theirs)),
        f"{theirs / ours.seconds:.2f}",
        form,
        ours.precision,
        f"{ours.words_per_second:,.0f}",
        f"{ours.padding_share:.0%}",
        f"{ours.compile_seconds:.0f} for {ours.shapes}",
    ]


def main(_):
    reuse_freed_memory()
    keep_compiled_programs()
    print(f"{timing.device_name()}; jax {jax.__version__}; torch {torch.__version__}")
    print(
        "| Set | Batch | Recipe | jaxslu, ms a step | Bare | PyTorch | Ratio | PyTorch's form | "
        "Ours | Words/s | Padding | Compile s, shapes |"
    )
    for name, size, recipe in itertools.product(SETS.value, BATCH_SIZES.value, RECIPES.value):
        with tempfile.TemporaryDirectory() as folder:
            keys = [f"train.batch_size={size}", f"loss.recipe={recipe}"]
            cells = [name, size, recipe, *compare(name, keys, epath.Path(folder))]
        print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    app.run(main)
