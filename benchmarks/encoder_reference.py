"""Checks jaxslu's pieces and word states against transformers', for published models.

python benchmarks/encoder_reference.py minilm distilbert roberta xlm-r mpnet dslim/bert-base-NER
"""

import sys

import jax
import numpy as np
import torch
import transformers

from jaxslu import encoders
from jaxslu.config import Config
from jaxslu.encoders.transformer import hub

TEXTS = [
    "play Bohemian Rhapsody by queen on the living-room speaker",
    "Wecke mich übermorgen um 7:30 in Düsseldorf",
    "明日の 天気 は ?",
    "Stop",
    "The committee met on Tuesday, and didn't agree on the $2.5bn budget for 2031. " * 7,
]


def their_states(folder, sentences):
    """Each sentence's word states, from running text in one padded batch."""
    model = transformers.AutoModel.from_pretrained(folder, dtype=torch.float32).eval()
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder, add_prefix_space=True)
    texts = [" ".join(words) for words in sentences]
    inputs = tokenizer(texts, padding=True, return_offsets_mapping=True, return_tensors="pt")
    ends = inputs.pop("offset_mapping")[..., 1].numpy()
    with torch.no_grad():
        states = model(**inputs).last_hidden_state.numpy()
    for row, words in enumerate(sentences):
        starts = np.cumsum([len(word) + 1 for word in words[:-1]])
        yield states[row, [1, *(np.argmax(ends[row] >= start) for start in starts)]]


def our_states(name, sentences):
    spec, weights = encoders.choose(Config().changed({"model.encoder": name}))
    speller = spec.speller([word for words in sentences for word in words], weights["table"])
    lengths = np.array([len(words) for words in sentences], np.int32)
    filled = np.arange(256) < lengths[:, None]
    batch = speller.batch(filled * (filled.cumsum().reshape(filled.shape) - 1), lengths)
    states = jax.jit(spec.network().apply)({"params": weights["network"]["encoder"]}, batch)
    return np.asarray(states)[filled]


if __name__ == "__main__":
    sentences = [text.split() for text in TEXTS]
    for name in sys.argv[1:]:
        theirs = np.concatenate([*their_states(hub.find_files(name)[hub.CONFIG].parent, sentences)])
        gap = np.abs(our_states(name, sentences) - theirs).max()
        print(f"{name}: word states differ by at most {gap:.1e}", flush=True)
