"""A saved BiLSTM model, predicting in PyTorch with pytorch-crf.

It shares jaxslu's normaliser and output format. Its batches hold texts of one length, so nothing
is padded or packed. It is spared calibration and, as pytorch-crf has none, span posteriors.
"""

import itertools

import numpy as np
import torch
from torch.nn import functional
from train_torch import Tagger

from jaxslu.config import Config, ModelConfig
from jaxslu.data.vocabulary import Numbering, bio_tags, spell
from jaxslu.slu.spec import Spec
from jaxslu.text import tags_to_spans

ROWS = 256


class TorchModel:
    def __init__(self, saved):
        self.spec = Spec.from_json(saved.spec)
        sizes = self.spec.encoder.sizes | {"word_size": saved.weights["table"].shape[1]}
        config = Config(model=ModelConfig(**sizes))
        self.tagger = Tagger(self.spec, saved.weights, config, "full", packed=False).eval()
        self.tags = bio_tags(self.spec.slot_types)

    def predict(self, texts):
        """JSON objects. Every text must have a word."""
        words = list(map(self.spec.normaliser.words, texts))
        order, found = sorted(range(len(texts)), key=lambda at: len(words[at])), {}
        for _, group in itertools.groupby(order, lambda at: len(words[at])):
            while places := list(itertools.islice(group, ROWS)):
                answers = self._run([words[at] for at in places])
                for at, *answer in zip(places, *answers, strict=True):
                    found[at] = self._record(texts[at], words[at], *answer)
        return [found[at] for at in range(len(texts))]

    @torch.inference_mode()
    def _run(self, sentences):
        numbers, encoder, tagger = Numbering(), self.spec.encoder, self.tagger
        index = np.array([[numbers[word.form] for word in words] for words in sentences]).T
        arrays = encoder.words.ids(numbers), spell(list(numbers), encoder.alphabet), index
        ids, chars, index = (torch.from_numpy(array).long() for array in arrays)
        states, _ = tagger.lstm(functional.embedding(index, tagger.embed(ids, chars)))
        confidences, intents = tagger.classify(states).softmax(1).max(1)
        paths = tagger.crf.decode(tagger.emissions(states), torch.ones_like(index, dtype=bool))
        return intents.tolist(), confidences.tolist(), paths

    def _record(self, text, words, intent, confidence, path):
        slots = []
        for first, stop, kind in tags_to_spans(self.tags[tag] for tag in path):
            start, end = words[first].start, words[stop - 1].end
            slots.append({"start": start, "end": end, "type": kind, "value": text[start:end]})
        intent = self.spec.intents[intent]
        return {"text": text, "intent": intent, "confidence": confidence, "slots": slots}
