"""Has transformers write a tiny random model of each family, and the states that it gives.

python -m tests.encoders.write_tiny

The tests read what it wrote, and so need no PyTorch. Between them, the models are saved in every
way that published ones are: bare or under a head, whole or in shards, in three number types.
"""

import json
import shutil
from pathlib import Path

import numpy as np
import torch
import transformers as t

from benchmarks.encoder_reference import their_states

FOLDER = Path(__file__).with_name("tiny")
TEXTS = [
    "Play jazz by Zoë in the living-room at 7:30",
    "stop",
    # Past 91 pieces, where MPNet's last bucket starts.
    "a-b-c-d-e-f-g-h " * 7 + "make the hall bright",
]
WORDS = " play jazz rock folk kitchen garden hall lights music bright the"
CORPUS = [*TEXTS, *[WORDS] * 9, WORDS.replace(" ", "s "), WORDS.replace(" ", "y ")]
SIZES = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2, "vocab_size": 400}
BERT = SIZES | {"intermediate_size": 24, "max_position_embeddings": 160}
ROBERTA = BERT | {"max_position_embeddings": 162, "type_vocab_size": 1}
SPECIAL = {"<s>": 0, "<pad>": 1, "</s>": 2, "<unk>": 3}  # Positions skip the id 1.
MODELS = {
    "bert": (
        t.BertForTokenClassification(t.BertConfig(**BERT)),
        t.BertTokenizer(do_lower_case=False),
    ),
    "distilbert": (
        t.DistilBertForMaskedLM(
            t.DistilBertConfig(**SIZES, hidden_dim=24, max_position_embeddings=160)
        ).half(),
        t.DistilBertTokenizer(),
    ),
    "roberta": (
        t.RobertaForMaskedLM(t.RobertaConfig(**ROBERTA)).bfloat16(),
        t.RobertaTokenizer(SPECIAL, []),
    ),
    "xlm-roberta": (t.XLMRobertaModel(t.XLMRobertaConfig(**ROBERTA)), t.XLMRobertaTokenizer()),
    "mpnet": (
        t.MPNetModel(t.MPNetConfig(**ROBERTA, layer_norm_eps=1e-3)),
        t.MPNetTokenizer(SPECIAL),
    ),
}

if __name__ == "__main__":
    shutil.rmtree(FOLDER, ignore_errors=True)
    torch.manual_seed(0)
    sentences = [text.split() for text in TEXTS]
    for family, (model, tokenizer) in MODELS.items():
        for name, weight in model.named_parameters():
            torch.nn.init.normal_(weight, float(name.lower().endswith("norm.weight")), 0.25)
        folder = FOLDER / family
        model.save_pretrained(folder, max_shard_size="30KB" if family == "xlm-roberta" else "1GB")
        tokenizer.train_new_from_iterator(CORPUS, 400).save_pretrained(folder)
        np.save(folder / "states.npy", np.concatenate([*their_states(folder, sentences)]))
        for file in folder.glob("*.json"):
            file.write_text(json.dumps(json.loads(file.read_bytes())) + "\n")
    (FOLDER / "texts.json").write_text(json.dumps(TEXTS) + "\n")
