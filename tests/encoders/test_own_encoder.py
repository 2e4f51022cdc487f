"""An encoder from outside the package goes through every command."""

import dataclasses
import json

import jax.numpy as jnp
import numpy as np
import pytest
from flax import linen as nn

import jaxslu
from jaxslu import encoders
from jaxslu.batches.spellers import Speller
from jaxslu.batches.words import Distinct, WordBatch, find_distinct
from jaxslu.data.vocabulary import Vocabulary
from jaxslu.errors import UserError
from jaxslu.models import dense


@dataclasses.dataclass
class WholeWords(Speller):
    ids: np.ndarray
    table: np.ndarray | None

    def __len__(self):
        return len(self.ids)

    def batch(self, numbers, lengths, room=None, noise=None):
        found, _, index = find_distinct(numbers, lengths, room)
        return WordBatch(index, lengths, Distinct.of(self.ids[found] * (found >= 0), self.table))


class Neighbours(encoders.EncoderNetwork):
    """One layer over each word and the one before it."""

    @nn.compact
    def __call__(self, words, noise=None):
        vectors = words.distinct.vectors[words.index]
        before = jnp.pad(vectors[:, :-1], ((0, 0), (1, 0), (0, 0)))
        states = jnp.tanh(dense(16, "mix")(jnp.concatenate([before, vectors], axis=-1)))
        return states * (jnp.arange(states.shape[1]) < words.lengths[:, None])[..., None]


@dataclasses.dataclass(frozen=True)
class PairEncoder(encoders.Encoder):
    words: list[str]
    kind, work = "pairs", 256

    @classmethod
    def create(cls, model):
        return encoders.Origin(cls([]), {})

    def start(self, config, words, uses, table):
        grown = PairEncoder(Vocabulary([*self.words, *words]).items)
        shape, rate = (len(grown.words) + 1, 8), config.train.learning_rate
        return encoders.Start(grown, self.network(), grown.speller(words), shape, rate)

    def network(self):
        return Neighbours()

    def speller(self, words, table=None):
        return WholeWords(Vocabulary(self.words).ids(words), table)


def test_it_trains_evaluates_saves_loads_and_predicts(toy, tmp_path, jaxslu_command, monkeypatch):
    monkeypatch.setattr(encoders.kinds, "KINDS", kinds := dict(encoders.kinds.KINDS))
    encoders.register(PairEncoder)
    flags = [f"--config={toy}/config.py", "--config.model.encoder=pairs", f"--workdir={tmp_path}"]
    jaxslu_command("train", *flags)

    model = f"--model={tmp_path}/model"
    scores = json.loads(jaxslu_command("evaluate", model, f"--data={toy}/test.jsonl", "--json"))
    assert scores["transcript"]["frame_accuracy"] > 0.9
    (answer,) = jaxslu.load(tmp_path / "model").predict(["play hard rock"])
    assert (answer.intent, [slot.value for slot in answer.slots]) == ("play", ["hard rock"])
    assert "cannot be exported" in jaxslu_command(
        "export", model, f"--output={tmp_path}/out", fails=True
    )

    del kinds["pairs"]
    with pytest.raises(UserError, match="'pairs', but only bilstm, bert are registered"):
        jaxslu.load(tmp_path / "model")
