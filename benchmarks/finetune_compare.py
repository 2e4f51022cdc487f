"""Times fine-tuning in jaxslu and in PyTorch with transformers, on the same batches, in one run.

  python benchmarks/finetune_compare.py --set=snips --encoders=minilm,bert-base
  python benchmarks/finetune_compare.py --set=random

A public set must be under $JAXSLU_DATA. `random` needs no data and no network: it has random rows,
and random weights in the sizes of those two encoders.

Compilation and the peer's input are not timed; jaxslu's input is. The peer has the lighter job: it
tags with a softmax, not a CRF, and unless it runs as a CUDA graph, its batches lose their spare
padding. Neither drops attention weights. The two encoders must give the same states.
"""

import collections
import copy
import itertools
import re
import sys
import tempfile
from pathlib import Path

import jax
import numpy as np
import torch
import transformers
from absl import app, flags, logging
from random_rows import random_config
from torch import nn
from torch.nn import functional
from torch_steps import DEVICE, DTYPES, adam_step, graphed, seconds

from jaxslu import registry
from jaxslu.batches.words import Distinct
from jaxslu.encoders.transformer import hub
from jaxslu.experiments.config_file import load_config
from jaxslu.profiling import timing
from jaxslu.profiling.train import time_training
from jaxslu.runtime.compiling import keep_compiled_programs, quick_jit
from jaxslu.runtime.memory import reuse_freed_memory
from jaxslu.training.feed import Feed

ENCODERS = flags.DEFINE_list("encoders", "minilm,bert-base", "Values of model.encoder.")
SET = flags.DEFINE_string("set", "snips", "A shipped config with intents and slots, or `random`.")
BATCH_SIZE = flags.DEFINE_integer("batch_size", 32, "Utterances a step.")
STEPS = flags.DEFINE_integer("steps", 16, "How many batches of the first epoch to time.")
ROUNDS = flags.DEFINE_integer("rounds", 2, "The two take turns, and the best time of each counts.")

TRIAL_STEPS = 1 if DEVICE == "cpu" else 12
SIZES = {  # Where they differ from BertConfig's defaults.
    "minilm": {"hidden_size": 384, "num_hidden_layers": 6, "intermediate_size": 1536},
    "bert-base": {},
}


class Peer(nn.Module):
    def __init__(self, name, intents, tags):
        super().__init__()
        folder = hub.find_files(name)[hub.CONFIG].parent
        config = transformers.AutoConfig.from_pretrained(folder)
        config.update({"attention_probs_dropout_prob": 0, "attention_dropout": 0})
        # transformers chooses sdpa for every family that has it, which is all but MPNet.
        self.encoder = transformers.AutoModel.from_pretrained(folder, config=config).float()
        self.encoder.pooler, size = None, config.hidden_size
        self.intents = nn.Sequential(nn.Linear(size, size), nn.ELU(), nn.Linear(size, intents))
        self.tags = nn.Linear(size, tags)

    def states(self, batch):
        mask = batch["mask"]
        if self.encoder.config._attn_implementation == "sdpa":  # It would read a flat one back.
            mask = mask.bool()[:, None, None]
        states = self.encoder(batch["ids"], mask).last_hidden_state
        return states.take_along_dim(batch["firsts"][..., None], 1) * batch["words"][..., None]

    def forward(self, batch):
        states = self.states(batch)
        intents = functional.cross_entropy(self.intents(states.sum(1) / 8), batch["intents"])
        tags = self.tags(states).flatten(0, 1), batch["tags"].flatten()
        return intents + functional.cross_entropy(*tags, ignore_index=-1)


def to_torch(batch, trim=True):
    (index, lengths, distinct, pieces), targets = batch
    rows, width, most = slice(None), index.shape[1], index.shape[1]
    if trim:
        rows, width, most = lengths > 0, pieces.lengths.max(), lengths.max()
    mask = np.arange(width) < np.maximum(pieces.lengths, 1)[:, None]
    words = np.arange(most) < lengths[:, None]
    arrays = {
        "ids": np.maximum(distinct.ids[index[:, :width]] - 1, 0) * mask,
        "mask": mask,
        "firsts": pieces.firsts[:, :most],
        "words": words,
        "intents": targets.intents,
        "tags": np.where(words, targets.tags[:, :most].astype(int), -1),
    }
    return {name: torch.tensor(x[rows].astype(int), device=DEVICE) for name, x in arrays.items()}


def eager_step(peer, dtype, sparse=False, capturable=False):
    """If `sparse`, only the batch's rows of the word table are updated, as in jaxslu."""
    table = peer.train().encoder.get_input_embeddings()
    table.sparse = sparse
    return adam_step(peer, dtype, table.weight if sparse else None, 2e-5, capturable)


def peer_forms(peer, batches):
    """By name, a step and its batches: the fastest eager form and, on a GPU, CUDA graphs."""
    trimmed, trials = list(map(to_torch, batches)), {}
    for form in itertools.product(DTYPES, [False, True]):
        step = eager_step(peer, *form)
        trials[form] = min(seconds(step, trimmed[:TRIAL_STEPS]) for _ in range(2))
    dtype, sparse = min(trials, key=trials.get)
    name = f"{str(dtype)[6:]}, {'sparse' if sparse else 'dense'} table"
    forms = {name: (eager_step(peer, dtype, sparse), trimmed)}
    if DEVICE == "cuda":
        peer.zero_grad()
        step = graphed(eager_step(copy.deepcopy(peer), torch.bfloat16, capturable=True))
        padded = [to_torch(batch, trim=False) for batch in batches]
        try:
            seconds(step, padded)
            forms["bfloat16, CUDA graphs"] = step, padded
        except RuntimeError as error:  # Not every release of transformers can be captured.
            print(f"No CUDA graph: {error}", file=sys.stderr)
    return forms


def check_agreement(blueprint, peer, batch):
    weights, words = blueprint.inherited, batch.words
    words = words._replace(distinct=Distinct.of(words.distinct.ids, weights["table"]))
    variables = {"params": weights["network"]["encoder"]}
    ours = np.asarray(quick_jit(blueprint.spec.network().apply)(variables, words))
    with torch.no_grad():
        theirs = peer.eval().states(to_torch(batch)).cpu().numpy()
    if (gap := np.abs(ours[words.lengths > 0, : theirs.shape[1]] - theirs).max()) > 1e-3:
        raise SystemExit(f"the states differ by {gap}")


def first_batches(task, config, steps):
    """The batches that jaxslu timed, in its order."""
    feed = Feed([task], [config])
    windows = (feed.window(call)[0] for call in feed.calls(range(steps)))
    return [w.layouts[w.shapes[at]].read(w.at(at, 0)[1]) for w in windows for at in range(w.count)]


def config_of(name, folder):
    keys = [f"train.batch_size={BATCH_SIZE.value}"]
    if SET.value != "random":
        return load_config(SET.value, [f"--config.{k}" for k in (*keys, f"model.encoder={name}")])
    config = random_config(folder, [*keys, f"model.encoder={folder}"])
    transformers.BertModel(transformers.BertConfig(**SIZES[name])).save_pretrained(folder)
    words = sorted(set(re.findall("[a-z]+", Path(config.data.train).read_text())))
    Path(folder, "vocab.txt").write_text("\n".join(["[PAD]", "[UNK]", "[CLS]", "[SEP]", *words]))
    return config


def compare(name, config):
    task = registry.trainee(config)
    first = time_training(task, config, STEPS.value)
    batches = first_batches(task, config, first.steps)
    labels = len(task.spec.intents), 2 * len(task.spec.slot_types) + 1
    peer = Peer(config.model.encoder, *labels).to(DEVICE)
    if DEVICE == "cpu":  # A GPU would compile the encoder again, for longer than all the timings.
        check_agreement(task.blueprint, peer, batches[0])
    forms, ours, theirs = peer_forms(peer, batches), [first.seconds], collections.defaultdict(list)
    for number in range(ROUNDS.value):
        ours += [time_training(task, config, STEPS.value).seconds] if number else []
        for form, own in forms.items():
            theirs[form].append(seconds(*own))
    for form, times in theirs.items():
        cells = [f"{1000 * min(own) / first.steps:.1f}" for own in (ours, times)]
        cells += [f"{min(times) / min(ours):.2f}", form, first.precision]
        compiling = f"{first.compile_seconds:.0f} for {first.shapes}"
        print(f"| {name} | {' | '.join(cells)} | {compiling} |", flush=True)


def main(_):
    reuse_freed_memory()
    logging.set_verbosity(logging.ERROR)
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    keep_compiled_programs()
    versions = (f"{module.__name__} {module.__version__}" for module in (jax, torch, transformers))
    print(f"{timing.device_name()}; {'; '.join(versions)}")
    print("| Encoder | jaxslu, ms a step | PyTorch | Ratio | Its form | Ours | Compile s, shapes |")
    for name in ENCODERS.value:
        with tempfile.TemporaryDirectory() as folder:
            compare(name, config_of(name, folder))


if __name__ == "__main__":
    app.run(main)
