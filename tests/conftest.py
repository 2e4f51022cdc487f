"""A tiny corpus and a model trained on it. Tests share their shapes, as compiling is the cost."""

import gc
import json
import os
import random
import shutil
import tempfile

import pytest

GENRES = ["jazz", "hard rock", "blues", "folk", "hip hop"]
ROOMS = ["kitchen", "living room", "hall", "garden"]
PHRASES = {
    "play": ["play [genre : {genre}]", "put on some [genre : {genre}] in the [room : {room}]"],
    "lights": ["lights on in the [room : {room}]", "make the [room : {room}] bright"],
    "stop": ["stop", "stop the music", "be quiet in the [room : {room}]"],
}
MISHEARD = {"play": "lay", "jazz": "jas", "the": "a", "lights": "likes", "room": "groom"}
CONFIG = """
from jaxslu.config import defaults

def get_config():
    config = defaults()
    config.data.update(train={train!r}, dev={dev!r}, test={test!r})
    config.model.update(units=12, word_size=8, char_size=4, char_filters=4, layers=1)
    config.model.update(dropout=0.1, input_dropout=0.1)
    config.train.update(epochs=4, batch_size=8, learning_rate=0.03)
    return config
"""


def pytest_configure(config):
    if not hasattr(config, "workerinput"):  # Parallel workers inherit the folder.
        cache = os.environ["JAXSLU_CACHE"] = tempfile.mkdtemp(prefix="jaxslu-tests-")
        config.add_cleanup(lambda: shutil.rmtree(cache, ignore_errors=True))


def toy_rows(count, seed):
    rng = random.Random(seed)
    for number in range(count):
        intent = rng.choice(list(PHRASES))
        text = rng.choice(PHRASES[intent]).format(genre=rng.choice(GENRES), room=rng.choice(ROOMS))
        words = text.replace("[genre : ", "").replace("[room : ", "").replace("]", "").split()
        heard = [
            " ".join(MISHEARD.get(w, w) if rng.random() < 0.6 else w for w in words[:8])
            for _ in range(2)
        ]
        yield {"id": f"{seed}-{number}", "text": text, "intent": intent, "asr": heard}


def reader_of(data, task="slu"):
    from jaxslu import registry
    from jaxslu.config import Config

    return registry.find(task).reader(Config(data=data))


def load_splits(data, task="slu"):
    from jaxslu.text import Normaliser

    return reader_of(data, task).splits(Normaliser(data.language))


def epoch_batches(sampler, seed=0):
    """An epoch's batches, one by one."""
    import jax
    import numpy as np

    rng = np.random.default_rng(seed)
    for shape, rows in enumerate(sampler.deal(rng)):
        for own in rows[:, None]:
            batch = sampler.batches(shape, own, rng.integers(2**32, size=1, dtype="uint32"))
            yield jax.tree.map(lambda leaf: leaf[0], batch)


@pytest.fixture(scope="session")
def write_rows():
    def write(path, rows):
        path.write_text("".join(json.dumps(row) + "\n" for row in rows))
        return str(path)

    return write


@pytest.fixture(scope="session")
def toy(tmp_path_factory, write_rows):
    """A folder with train.jsonl, dev.jsonl, test.jsonl and config.py."""
    folder = tmp_path_factory.mktemp("toy")
    sizes = {"train": 96, "dev": 30, "test": 40}
    paths = {
        split: write_rows(folder / f"{split}.jsonl", toy_rows(size, seed))
        for seed, (split, size) in enumerate(sizes.items())
    }
    (folder / "config.py").write_text(CONFIG.format(**paths))
    return folder


@pytest.fixture(scope="session")
def toy_config(toy):
    """Makes the toy config, with overrides such as "train.epochs=1"."""
    from jaxslu.experiments.config_file import load_config

    return lambda *keys: load_config(str(toy / "config.py"), [f"--config.{key}" for key in keys])


@pytest.fixture(scope="session")
def toy_run(toy):
    """The work folder of a finished comparison."""
    from jaxslu import train

    flags = [f"--config={toy}/config.py", "--config.compare_baseline", f"--workdir={toy}/run"]
    train.command.run(train.main, flags)
    return toy / "run"


@pytest.fixture
def jaxslu_command(capsys):
    """Runs a command in this process and gives what it printed; `fails` expects one message."""
    import importlib

    def run(name, *flags, fails=False):
        module = importlib.import_module(f"jaxslu.{name}")
        capsys.readouterr()
        if not fails:
            module.command.run(module.main, list(map(str, flags)))
            return capsys.readouterr().out
        with pytest.raises(SystemExit) as stop:
            module.command.run(module.main, list(map(str, flags)))
        assert stop.value.code
        return capsys.readouterr().err.splitlines()[-1]

    yield run
    gc.unfreeze()  # `predict` hides what is loaded from the collector, where Hypothesis looks.


@pytest.fixture(scope="session")
def tiny_bert(tmp_path_factory):
    return write_tiny_bert(tmp_path_factory.mktemp("bert"))


def read_pretrained(name):
    from jaxslu import encoders
    from jaxslu.config import Config

    return encoders.choose(Config().changed({"model.encoder": name}))


def write_tiny_bert(folder):
    """A BERT in the hub's format, with random weights, 32 positions and pieces of letters."""
    import numpy as np
    import safetensors.numpy
    from tokenizers import BertWordPieceTokenizer

    letters = "abcdefghijklmnopqrstuvwxyz"
    words = " ".join([*GENRES, *ROOMS, *MISHEARD, "put on some in make bright stop music be"])
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", *letters, *(f"##{c}" for c in letters)]
    pieces = list(dict.fromkeys([*pieces, *words.split(), "quiet", "lay", "likes", "groom"]))
    tokenizer = BertWordPieceTokenizer({piece: at for at, piece in enumerate(pieces)})
    tokenizer.enable_padding(length=5)  # As published files have, and as must be ignored.
    tokenizer.enable_truncation(5)
    tokenizer.save(str(folder / "tokenizer.json"))

    shapes = {"word": len(pieces), "position": 32, "token_type": 2}
    shapes = {f"embeddings.{name}_embeddings.weight": (rows, 16) for name, rows in shapes.items()}
    parts = {"embeddings.LayerNorm": (16,)}
    for layer in ("encoder.layer.0", "encoder.layer.1"):
        for name in ("self.query", "self.key", "self.value", "output.dense"):
            parts[f"{layer}.attention.{name}"] = (16, 16)
        parts |= {f"{layer}.intermediate.dense": (24, 16), f"{layer}.output.dense": (16, 24)}
        parts |= {f"{layer}.{name}.LayerNorm": (16,) for name in ("attention.output", "output")}
    for name, shape in parts.items():
        shapes |= {f"{name}.weight": shape, f"{name}.bias": shape[:1]}
    rng = np.random.default_rng(0)
    weights = {
        f"bert.{name}": rng.normal("LayerNorm.weight" in name, 0.2, shape).astype(np.float32)
        for name, shape in shapes.items()
    }
    safetensors.numpy.save_file(weights, folder / "model.safetensors")
    config = {"model_type": "bert", "hidden_size": 16, "intermediate_size": 24}
    config |= {"num_hidden_layers": 2, "num_attention_heads": 2, "max_position_embeddings": 32}
    (folder / "config.json").write_text(json.dumps(config))
    return folder


@pytest.fixture(scope="session")
def sample_run(tmp_path_factory):
    """The work folder of an extraction model, trained on the shipped documents."""
    from jaxslu import train

    folder = tmp_path_factory.mktemp("sample") / "run"
    train.command.run(train.main, ["--config=extraction:sample", f"--workdir={folder}"])
    return folder
