"""Times prediction in jaxslu and in PyTorch, with one saved BiLSTM model, in one run.

  python benchmarks/predict_compare.py --model=runs/music/model

The texts are those of --data with simulated recognition errors, all different, as jaxslu answers
a repeated text only once. For the file, jaxslu is timed as a whole command with a warm cache, and
PyTorch from a loaded model. Their answers must agree. For each job, PyTorch runs with the
fastest of its thread counts and LSTM kernels.
"""

import itertools
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import jax
import orjson
import torch
from absl import app, flags
from predict_torch import ROWS, TorchModel

import jaxslu
from jaxslu.asr.simulator import Simulator
from jaxslu.data import read_examples
from jaxslu.data.requests import BATCH_ROWS
from jaxslu.profiling.timing import matmul_rate
from jaxslu.runtime.compiling import keep_compiled_programs
from jaxslu.store import load_folder

MODEL = flags.DEFINE_string("model", None, "A model folder with both heads.", required=True)
DATA = flags.DEFINE_string("data", "massive:train", "Where the texts come from.")
UTTERANCES = flags.DEFINE_integer("utterances", 100_000, "In the file.")

JAXSLU = [sys.executable, "-m", "jaxslu"]
TORCH_THREADS = torch.get_num_threads()
SINGLES, TURN = 400, 50  # Utterances timed alone, and how many before the other side's turn.


def timed(function, *arguments, **keywords):
    began = time.perf_counter()
    function(*arguments, **keywords)
    return time.perf_counter() - began


def make_texts(normaliser):
    said = [normaliser.forms(row.text) for row in read_examples(DATA.value)]
    simulator, rng, texts = Simulator(said, 0.25), random.Random(0), {}
    while len(texts) < UTTERANCES.value:
        if words := simulator.corrupt(rng.choice(said), rng):
            texts[" ".join(words)] = None
    return list(texts)


def tune_torch(job):
    """Leaves PyTorch in the form that does `job` fastest, and names it."""

    def seconds(form):
        torch.set_num_threads(form[0])
        torch.backends.mkldnn.enabled = form[1]
        return timed(job)

    forms = list(itertools.product({1, TORCH_THREADS}, (True, False)))
    best = min(forms * 2, key=seconds)
    seconds(best)
    return f"{best[0]} threads, oneDNN {'on' if best[1] else 'off'}"


def one_utterance(models, texts):
    """Each model's milliseconds for each text."""
    times = [[] for _ in models]
    for start in range(0, len(texts), TURN):
        for model, own in zip(models, times, strict=True):
            own += [1000 * timed(model.predict, [text]) for text in texts[start : start + TURN]]
    return times


def first_answer(command):
    began = time.perf_counter()
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdin.write(b"play some jazz in the kitchen\n")
        process.stdin.flush()
        process.stdout.readline()
        return time.perf_counter() - began


def torch_file(model, source, target):
    lines = source.read_text().splitlines()
    with target.open("wb") as file:
        for start in range(0, len(lines), BATCH_ROWS):
            records = model.predict(lines[start : start + BATCH_ROWS])
            file.writelines(orjson.dumps(record) + b"\n" for record in records)


def meanings(path):
    for record in map(orjson.loads, path.read_bytes().splitlines()):
        yield record["intent"], [(slot["type"], slot["value"]) for slot in record["slots"]]


def whole_file(command, peer, texts, folder):
    """Both times in seconds, and on how many lines the answers differ."""
    source, ours, theirs = (folder / name for name in ("texts.txt", "ours", "theirs"))
    source.write_text("\n".join(texts))
    with ours.open("wb") as file:
        seconds = timed(subprocess.run, [*command, f"--input={source}"], stdout=file, check=True)
    peer_seconds = timed(torch_file, peer, source, theirs)
    differing = sum(a != b for a, b in zip(meanings(ours), meanings(theirs), strict=True))
    if differing > len(texts) / 1000:  # Rounding may tip a near tie.
        raise SystemExit(f"the answers differ on {differing:,} lines")
    return seconds, peer_seconds, differing


def main(_):
    keep_compiled_programs()
    model, peer = jaxslu.load(MODEL.value), TorchModel(load_folder(MODEL.value))
    command = [*JAXSLU, "predict", f"--model={MODEL.value}"]
    texts = make_texts(model.spec.normaliser)
    lengths = [len(text.split()) for text in texts]
    model.warm_up(max(lengths), len(texts))  # The command finds these in the cache.
    rate = matmul_rate() / 1e9
    print(f"jax {jax.__version__}, torch {torch.__version__}, matmul at {rate:.0f} GFLOP/s")

    print("PyTorch:", tune_torch(lambda: one_utterance([peer], texts[:TURN])))
    one_utterance([model, peer], texts[:SINGLES])
    singles = one_utterance([model, peer], texts[SINGLES : 2 * SINGLES])
    for name, times in zip(("jaxslu", "PyTorch"), singles, strict=True):
        median, tail = statistics.median(times), statistics.quantiles(times, n=20)[-1]
        print(f"one utterance, {name}: median {median:.2f} ms, 95th percentile {tail:.2f} ms")

    helps = [timed(subprocess.check_output, [*command, "--help"]) for _ in range(5)]
    print(f"predict --help: median {statistics.median(helps):.2f} s")
    firsts = [first_answer(command) for _ in range(5)]
    print(f"first answer: median {statistics.median(firsts):.2f} s", flush=True)

    middle = statistics.median_low(lengths)
    usual = [text for text, length in zip(texts, lengths, strict=True) if length == middle]
    print("PyTorch:", tune_torch(lambda: peer.predict(usual[: 2 * ROWS])))
    with tempfile.TemporaryDirectory() as folder:
        *both, differing = whole_file(command, peer, texts, Path(folder))
    print(f"{len(texts):,} utterances, {sum(lengths):,} words; {differing} answers differ")
    for name, seconds in zip(("jaxslu", "PyTorch"), both, strict=True):
        print(f"the file, {name}: {seconds:.1f} s, {sum(lengths) / seconds:,.0f} words a second")


if __name__ == "__main__":
    app.run(main)
