"""Times whole training epochs of jaxslu and of PyTorch, on the same batches, in one run.

  python -O benchmarks/train_compare.py --sets=atis,snips --batch_sizes=32,256

The public sets must be under $JAXSLU_DATA. Compilation and the peer's input are not timed;
jaxslu's input is. Before timing, the two losses must agree on the same weights.
"""

import itertools
import time

import jax
import torch
from absl import app, flags
from train_torch import Tagger, eager_step, graphed_step, to_torch

from jaxslu import registry
from jaxslu.experiments.config_file import load_config
from jaxslu.profiling.train import time_training
from jaxslu.runtime.compiling import keep_compiled_programs, quick_jit
from jaxslu.runtime.memory import reuse_freed_memory

SETS = flags.DEFINE_list("sets", "atis,snips", "Shipped configs.")
BATCH_SIZES = flags.DEFINE_list("batch_sizes", "32,256", "Utterances a step.")
RECIPES = flags.DEFINE_list("recipes", "robust,baseline", "robust, baseline or both.")
STEPS = flags.DEFINE_integer("steps", None, "Time only this many batches of each shuffled epoch.")

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"


def seconds(step, batches):
    began = time.perf_counter()
    for batch in batches:
        step(batch)
    if DEVICE == "cuda":
        torch.cuda.synchronize()
    return time.perf_counter() - began


def check_agreement(task, params, batch, size, peer):
    distinct = batch.words.distinct._replace(vectors=params["table"][batch.words.distinct.ids])
    filled = batch._replace(words=batch.words._replace(distinct=distinct))
    ours = float(quick_jit(task.objective)(params["network"], filled, None)[0])
    with torch.no_grad():
        theirs = float(peer.eval()(to_torch(batch, size, DEVICE, trim=True)))
    if abs(ours - theirs) > (1e-4 if DEVICE == "cpu" else 2e-2) * ours:
        raise SystemExit(f"the losses differ: jaxslu {ours}, PyTorch {theirs}")


def time_peer(task, config, steps):
    """The seconds of an epoch in the peer's fastest form, and that form's name."""
    params, batches = task.initial_params(), list(map(task.epoch(0), range(steps)))
    size = config.train.batch_size
    loss = "full" if config.loss.recipe == "baseline" else "partial"

    def peer(loss, packed):
        return Tagger(task.spec, params, config, loss, packed).to(DEVICE)

    check_agreement(task, params, batches[0], size, peer(loss, packed=True))
    trimmed = [to_torch(batch, size, DEVICE, trim=True) for batch in batches]
    forms = {
        "packed": (eager_step(peer(loss, packed=True)), trimmed),
        "padded": (eager_step(peer(loss, packed=False)), trimmed),
    }
    if DEVICE == "cuda":
        fixed = [to_torch(batch, size, DEVICE, trim=False) for batch in batches]
        forms["fp16, CUDA graphs"] = (graphed_step(peer("two-pass", packed=False)), fixed)
    # A GPU is quick, and must meet every shape before it is timed.
    trial = len(batches) if DEVICE == "cuda" else max(256 // size, 1)
    trials = {
        name: min(seconds(step, own[:trial]) for _ in range(2))
        for name, (step, own) in forms.items()
    }
    best = min(trials, key=trials.get)
    return seconds(*forms[best]), best


def main(_):
    reuse_freed_memory()
    keep_compiled_programs()
    print(f"jax {jax.__version__}, torch {torch.__version__}, {jax.devices()[0].device_kind}")
    print(
        "| Set | Batch | Recipe | jaxslu, s | PyTorch, s | Its LSTM | Ratio | Words/s | Padding |"
    )
    for name, size, recipe in itertools.product(SETS.value, BATCH_SIZES.value, RECIPES.value):
        # One hypothesis a row gives each the weight 1, as pytorch-partial-crf cannot weight rows.
        keys = [f"train.batch_size={size}", f"loss.recipe={recipe}", "asr.choice=first"]
        config = load_config(name, [f"--config.{key}" for key in keys])
        task = registry.create_task(config)
        ours = time_training(task, config, STEPS.value)
        theirs, form = time_peer(task, config, ours.steps)
        print(
            f"| {name} | {size} | {recipe} | {ours.seconds:.1f} | {theirs:.1f} | {form} | "
            f"{theirs / ours.seconds:.2f} | {ours.words_per_second:,.0f} | "
            f"{ours.padding_share:.0%} |",
            flush=True,
        )


if __name__ == "__main__":
    app.run(main)
