"""Checks jaxslu's word states against transformers', for published models.

python benchmarks/bert_reference.py minilm bert-base mbert
"""

import functools
import sys

import numpy as np
import torch
import transformers

from jaxslu.batches.inference import word_batches
from jaxslu.encoders.transformer import hub
from jaxslu.encoders.transformer.weights import read_pretrained

TEXTS = [
    "play Bohemian Rhapsody by queen on the living-room speaker",
    "Wecke mich übermorgen um 7:30 in Düsseldorf",
    "明日の 天気 は ?",
]


def differences(name):
    spec, weights = read_pretrained(name)
    folder = hub.find_files(name)[hub.CONFIG].parent
    reference = transformers.AutoModel.from_pretrained(folder).eval()
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_file=str(folder / hub.TOKENIZER))
    sentences, spell = (
        list(map(str.split, TEXTS)),
        functools.partial(spec.speller, table=weights["table"]),
    )
    for (at,), batch in word_batches(sentences, spell):
        ours = spec.module().apply({"params": weights["network"]["encoder"]}, batch)[0]
        inputs = tokenizer(sentences[at], is_split_into_words=True, return_tensors="pt")
        firsts = [inputs.word_ids().index(word) for word in range(len(sentences[at]))]
        with torch.no_grad():
            theirs = reference(**inputs).last_hidden_state[0, firsts].numpy()
        yield np.abs(ours[: len(firsts)] - theirs).max()


if __name__ == "__main__":
    for name in sys.argv[1:]:
        print(f"{name}: word states differ by at most {max(differences(name)):.1e}")
