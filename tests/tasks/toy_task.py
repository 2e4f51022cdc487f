"""A whole task from outside the package: a row's topic, from the sum of its word states."""

from collections import namedtuple

import numpy as np
from flax import linen as nn

from jaxslu import encoders, tasks
from jaxslu.batches import buckets, plan, words
from jaxslu.slu.rows import UtteranceReader
from jaxslu.tasks import calibration, learner
from jaxslu.text import Normaliser

TOPICS, WIDTH = ["lights", "play", "stop"], 12
Topic = namedtuple("Topic", "text topic confidence")


class Network(nn.Module):
    encoder: nn.Module

    @nn.compact
    def __call__(self, batch, noise=None):
        return nn.log_softmax(nn.Dense(len(TOPICS))(self.encoder(batch, noise).sum(axis=1)))


class Loss(namedtuple("Loss", "network")):
    def __call__(self, params, batch, noise):
        return -(
            self.network.apply({"params": params}, batch.words, noise) * batch.targets
        ).mean(), {}


class Learner(learner.NetworkLearner):
    calibrated = ("topic",)

    def __init__(self, task, config):
        super().__init__(task, config)
        texts, self.targets = self.corpus
        known, flat = np.unique(np.concatenate(texts), return_inverse=True)
        self.lengths, self.numbers = (
            np.int32([*map(len, texts)]),
            np.zeros((len(texts), WIDTH), "i"),
        )
        self.numbers[np.arange(WIDTH) < self.lengths[:, None]] = flat
        self.draw_up(known.tolist(), np.bincount(flat))
        self.objective, self.sampler = Loss(Network(self.blueprint.module)), self
        self.plan = plan.Plan((buckets.Shape(config.train.batch_size, WIDTH),), (20,))

    def encode(self, parts, hearing):
        said = [(self.normaliser.forms(row.text), row) for row in parts.train]
        heard = [(own, row) for text, row in said for own in hearing.variants(row, text)]
        texts, rows = zip(*said, *heard * self.hears, strict=True)
        return texts, np.eye(len(TOPICS), dtype="f")[[TOPICS.index(row.intent) for row in rows]]

    def deal(self, rng):
        return [rng.integers(len(self.targets), size=(20, self.config.train.batch_size))]

    def batches(self, shape, rows, noise):
        spelled = self.blueprint.speller.batch(self.numbers[rows], self.lengths[rows], noise=noise)
        return words.Batch(spelled, self.targets[rows])


class Model:
    def __init__(self, saved, mesh=None):
        self.normaliser = Normaliser.from_json(saved.spec["normaliser"])
        self.runner = encoders.Runner(
            encoders.from_json(saved.spec["encoder"]), saved.weights, mesh
        )
        self.curve = calibration.Curve.of("topic", saved.spec["calibration"])

    def predict(self, texts):
        found, said = np.zeros((len(texts), len(TOPICS))), [*map(self.normaliser.forms, texts)]
        for places, scores in self.runner.run(Network(self.runner.encoder), "__call__", said):
            found[places] = np.exp(scores[: len(places)])
        topics = (TOPICS[best] for best in found.argmax(axis=1))
        return [*map(Topic, texts, topics, self.curve(found.max(axis=1)).tolist())]


class Scorer(tasks.Scorer):
    metrics, heads, chosen_by = {"hits": "hit rate"}, {"topic": tasks.Head("hits")}, ("hits",)

    def given(self, predictions):
        return [Topic(row.text, row.intent, None) for row in predictions]

    def mark(self, row, answer):
        guess = tasks.Guess("topic", answer.topic, answer.topic == row.intent, answer.confidence)
        return [tasks.Mark({"hits": (guess.is_right, 1)}, [("topic", row.intent)], [guess])]


class Toy(tasks.Task):
    name, reader, scorer, restore = "toy", UtteranceReader, Scorer, Model

    def learner(self, config):
        return Learner(self, config)
