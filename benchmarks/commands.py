"""Times each command and the main functions on a small input, a usual one and ten times that.

  python benchmarks/commands.py SLU_MODEL PUNCTUATION_MODEL EXTRACTION_MODEL

The inputs are MASSIVE's English rows, under $JAXSLU_DATA, and the shipped documents. A command's
time includes starting Python, and compiling what the cache lacks: run it twice for warm times.
"""

import itertools
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from jaxslu import data, text
from jaxslu.asr import pseudo_label
from jaxslu.asr.simulator import Simulator
from jaxslu.data.documents import SAMPLE

ROWS = (100, 1000, 10_000)
ROWS_A_DOCUMENT = 10  # About as many words.
TINY = "--config.model.units=8 --config.model.layers=1 --config.train.epochs=1"
COMMANDS = {
    "convert": "convert --input={d}/rows.jsonl --output={d}/out.jsonl",
    "transcribe, simulated": "transcribe --input={d}/rows.jsonl --output={d}/heard.jsonl "
    "--recogniser=simulated",
    "train, 8 units": "train --config=default --config.data.train={d}/heard.jsonl " + TINY,
    "train, trigram": "train --config=punctuation:trigram --config.data.train={d}/prose.txt",
    "predict, intents": "predict --model={slu} --input={d}/rows.jsonl",
    "predict, punctuation": "predict --model={marks} --input={d}/prose.txt",
    "predict, extraction": "predict --model={ie} --input={d}/documents.jsonl",
    "evaluate, a model": "evaluate --model={slu} --data={d}/heard.jsonl",
    "evaluate, predictions": "evaluate --data={d}/rows.jsonl --predictions={d}/rows.jsonl",
    "evaluate, documents": "evaluate --data={d}/documents.jsonl --predictions={d}/documents.jsonl",
    "study, one error rate": "study --model={slu} --data={d}/rows.jsonl --wers=0.2",
}


def write_inputs(folder, rows):
    folder.mkdir()
    data.write_examples(folder / "rows.jsonl", rows)
    (folder / "prose.txt").write_text(" ".join(f"{row.text}." for row in rows))
    lines = itertools.cycle((SAMPLE / "train.jsonl").read_text().splitlines())
    numbered = zip(range(len(rows) // ROWS_A_DOCUMENT), lines, strict=False)
    documents = (json.dumps(json.loads(line) | {"id": str(at)}) for at, line in numbered)
    (folder / "documents.jsonl").write_text("\n".join(documents))


def time_command(line, folder):
    began = time.perf_counter()
    command = [sys.executable, "-m", "jaxslu", *line.split()]
    process = subprocess.Popen(
        command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
    )
    errors = process.stderr.read()
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(errors.decode())
    return f"{time.perf_counter() - began:.1f} s, {usage.ru_maxrss / 2**20:.1f} GB"


def time_functions(folder):
    def timed(name, function):
        began = time.perf_counter()
        result = function()
        times[name] = f"{1000 * (time.perf_counter() - began):,.0f} ms"
        return result

    times, normaliser, rng = {}, text.Normaliser(), random.Random(0)
    rows = timed("read_examples", lambda: data.read_examples(str(folder / "rows.jsonl")))
    said = timed("Normaliser.forms", lambda: [normaliser.forms(row.text) for row in rows])
    simulator = timed("Simulator", lambda: Simulator(said, 0.2))
    heard = timed("Simulator.corrupt", lambda: [simulator.corrupt(words, rng) for words in said])
    timed("wer", lambda: text.wer(said, heard))
    pairs = list(zip(said, heard, strict=True))
    timed("pseudo_label", lambda: [pseudo_label(a, ["O"] * len(a), b) for a, b in pairs])
    timed(
        "align, as one text", lambda: text.align(*([*itertools.chain(*s)] for s in (said, heard)))
    )
    return times


def main(scratch, slu, marks, ie):
    rows = data.read_examples("massive:train")
    random.Random(0).shuffle(rows)
    folders = [scratch / str(count) for count in ROWS]
    for folder, count in zip(folders, ROWS, strict=True):
        write_inputs(folder, rows[:count])
    print("| |", " | ".join(f"{count:,} rows" for count in ROWS), "|")
    for name, line in COMMANDS.items():
        lines = [line.format(d=folder, slu=slu, marks=marks, ie=ie) for folder in folders]
        print(f"| {name} |", " | ".join(map(time_command, lines, folders)), "|", flush=True)
    columns = list(map(time_functions, folders))
    for name in columns[0]:
        print(f"| {name} |", " | ".join(column[name] for column in columns), "|")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), *(Path(model).resolve() for model in sys.argv[1:]))
