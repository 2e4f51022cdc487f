"""Random utterances, for timing where no public set is at hand."""

import json
import random
from pathlib import Path

from jaxslu.experiments.config_file import load_config

ROWS, WORDS, INTENTS, SLOT_TYPES = 20_000, 5_000, 24, 64
LENGTHS = range(12, 17)


def random_config(folder, keys):
    """The paper's network, on rows written into `folder`. Each of `keys` is KEY=VALUE."""
    _write_rows(path := Path(folder, "rows.jsonl"))
    keys = "data.name=None", f"data.train={path}", *keys
    return load_config("snips", [f"--config.{key}" for key in keys])


def _write_rows(path):
    """Up to 16 words and 129 tags. Each row has two slots, and a hypothesis with two errors."""
    rng = random.Random(0)
    vocabulary = ["".join(rng.choices("abcdefghijklmnopqrstuvwxyz", k=6)) for _ in range(WORDS)]
    frequencies = [1 / rank for rank in range(1, WORDS + 1)]
    pool = iter(rng.choices(vocabulary, frequencies, k=ROWS * (LENGTHS.stop + 2)))
    with path.open("w") as file:
        for _ in range(ROWS):
            said = [next(pool) for _ in range(rng.choice(LENGTHS))]
            heard = list(said)
            for at in rng.sample(range(len(said)), 2):
                heard[at] = next(pool)
            for at in 2, 8:
                said[at] = f"[type{rng.randrange(SLOT_TYPES)} : {said[at]}"
                said[at + 1] += "]"
            intent = f"intent{rng.randrange(INTENTS)}"
            row = {"text": " ".join(said), "intent": intent, "asr": [" ".join(heard)]}
            print(json.dumps(row), file=file)
