"""Time and peak memory of aligning long calls, and of `predict` on one long line.

python benchmarks/punctuation_speed.py --text=FOLDER [MODEL ...]

Each measurement is a process of its own. Linux only.
"""

import argparse
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from jaxslu.asr import utterances
from jaxslu.data import Example
from jaxslu.data.passages import read_passages
from jaxslu.text import Normaliser

CALLS, LINES, WER = (20_000, 200_000), (1_000, 40_000, 400_000), 0.177
PEAK = """
import atexit, re, sys
status = lambda: re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]
atexit.register(lambda: print(status(), file=sys.stderr))
"""
TRANSFER = """
import time
from jaxslu.text import Normaliser, read_marked, transfer
reference, output = (open(name).read() for name in sys.argv[1:])
began = time.perf_counter()
transfer(read_marked(reference, Normaliser()), Normaliser().forms(output), "all")
print(time.perf_counter() - began, file=sys.stderr)
"""
PREDICT = """
from jaxslu import predict
predict.command.run(predict.main)
"""


def run(code, *arguments):
    """The words of its standard error, its seconds and its peak megabytes."""
    command, began = [sys.executable, "-c", PEAK + code, *map(str, arguments)], time.perf_counter()
    done = subprocess.run(command, check=True, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    *printed, peak = done.stderr.split()
    return printed, time.perf_counter() - began, int(peak) / 1024


def time_transfer(words, folder):
    simulator = utterances.simulator_for([Example(" ".join(words[: CALLS[0]]))], WER, Normaliser())
    for size in CALLS:
        said = " ".join(words[:size])
        heard = utterances.misheard(
            utterances.as_words(said, Normaliser()), simulator, random.Random(0)
        )
        (folder / "said").write_text(said)
        (folder / "heard").write_text(" ".join(heard))
        (seconds,), _, peak = run(TRANSFER, folder / "said", folder / "heard")
        print(f"read, align and transfer {size:,} words: {float(seconds):.2f} s, {peak:.0f} MB")


def time_predict(model, words, folder):
    for size in (LINES[0], *LINES):  # The first fills the cache of compiled programs.
        (folder / "line").write_text(" ".join(word.strip(",.?").lower() for word in words[:size]))
        _, seconds, peak = run(PREDICT, f"--model={model}", f"--input={folder}/line")
        print(f"{model}, {size:,} words: {seconds:.1f} s, {size / seconds:,.0f}/s, {peak:.0f} MB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("models", nargs="*")
    parser.add_argument("--text", required=True)
    arguments = parser.parse_args()
    words = " ".join(row.text for row in read_passages(arguments.text)).split()
    with tempfile.TemporaryDirectory() as scratch:
        time_transfer(words, Path(scratch))
        for model in arguments.models:
            time_predict(model, words, Path(scratch))
