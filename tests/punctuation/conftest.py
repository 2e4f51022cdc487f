"""A toy language whose marks follow from its words, and models trained on it."""

import random

import pytest

import jaxslu
from jaxslu import train

SUBJECTS, VERBS, OBJECTS = ["we", "they", "you"], ["like", "sell", "need"], ["tea", "maps", "rice"]


def toy_text(sentences, seed):
    rng, said = random.Random(seed), []
    for _ in range(sentences):
        subject, verb, thing = map(rng.choice, (SUBJECTS, VERBS, OBJECTS))
        forms = ["{} {} {}.", "well, {} {} {}.", "do {} {} {} now?", "{} don't {} {}."]
        said.append(rng.choice(forms).format(subject, verb, thing).capitalize())
    return " ".join(said)


@pytest.fixture(scope="session")
def make_text():
    return toy_text


@pytest.fixture(scope="session")
def texts(tmp_path_factory):
    """A folder with train/, which holds several talks, and test.txt."""
    folder = tmp_path_factory.mktemp("punctuation")
    (folder / "train").mkdir()
    for seed in range(3):
        (folder / "train" / f"{seed}.txt").write_text(toy_text(200, seed))
    (folder / "test.txt").write_text(toy_text(60, 3))
    return folder


@pytest.fixture(scope="session")
def train_on_texts(texts):
    def run(name, config, *keys):
        keys = (f"data.train={texts}/train", f"data.test={texts}/test.txt", *keys)
        flags = [f"--config={config}", f"--workdir={texts / name}"]
        train.command.run(train.main, [*flags, *(f"--config.{key}" for key in keys)])
        return texts / name

    return run


@pytest.fixture(scope="session")
def trigram_run(train_on_texts):
    return train_on_texts("trigram", "punctuation:trigram")


@pytest.fixture(scope="session")
def neural_run(train_on_texts):
    sizes = ("units=8", "layers=1", "word_size=8", "char_size=4", "char_filters=4")
    schedule = ("epochs=3", "batch_size=4", "learning_rate=0.05")
    keys = [*(f"model.{key}" for key in sizes), *(f"train.{key}" for key in schedule)]
    return train_on_texts("neural", "punctuation", "punctuation.window=16", *keys)


@pytest.fixture(scope="session", params=["trigram_run", "neural_run"])
def model(request):
    return jaxslu.load(request.getfixturevalue(request.param) / "model")
