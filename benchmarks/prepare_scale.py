"""Times the preparation of a large corpus and its reopening, each in a process of its own.

  python benchmarks/prepare_scale.py 200000 2000000

The rows are the music corpus's with their best hypothesis, varied by a made-up last word.
"""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
from importlib import resources
from pathlib import Path

FIRST_BATCH = """
import sys
from jaxslu import registry
from jaxslu.experiments import config_file, workdir
from jaxslu.training.feed import Feed
config = config_file.load_config("default", [f"--config.data.train={sys.argv[1]}"])
workdir.identity(config)
Feed([registry.trainee(config)], [config]).window(range(8))
"""


def write_corpus(path, count):
    lines = (resources.files("jaxslu.data") / "music/train.jsonl").read_text().splitlines()
    rows, rng = [json.loads(line) for line in lines], random.Random(0)
    words = ["".join(rng.choices("abcdefghijklmnopqrstuvwxyz", k=7)) for _ in range(100_000)]
    with path.open("w") as file:
        for number in range(count):
            row, word = rng.choice(rows), rng.choice(words)
            varied = {"text": f"{row['text']} {word}", "asr": [f"{row['asr'][0]} {word}"]}
            file.write(json.dumps(row | varied | {"id": str(number)}) + "\n")


def first_batch(path):
    """Seconds from the start of Python to the first batch, and the peak memory in GB."""
    began = time.perf_counter()
    variables = os.environ | {"JAXSLU_CACHE": str(path.parent)}
    process = subprocess.Popen([sys.executable, "-c", FIRST_BATCH, path], env=variables)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit("preparation failed")
    return f"{time.perf_counter() - began:.1f} s, {usage.ru_maxrss / 2**20:.2f} GB"


if __name__ == "__main__":
    for count in map(int, sys.argv[1:]):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "train.jsonl"
            write_corpus(path, count)
            print(f"{count:,} rows: prepared {first_batch(path)}; reopened {first_batch(path)}")
