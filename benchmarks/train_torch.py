"""jaxslu's default model and losses in PyTorch, as a careful engineer would write them."""

import numpy as np
import torch
import torchcrf
from pytorch_partial_crf import PartialCRF
from torch import nn
from torch.nn import functional
from torch.nn.utils import rnn
from torch_steps import DEVICE, adam_step, graphed

from jaxslu import crf
from jaxslu.data.vocabulary import bio_tags

FORBIDDEN = -1e4  # Neither peer takes -inf.


class Tagger(nn.Module):
    """`slot_loss` is "full" (pytorch-crf), "partial" (pytorch-partial-crf) or "two-pass", which
    marginalises with pytorch-crf's normaliser and is the only one that a CUDA graph can capture.

    Without `packed`, the LSTM reads the padding too. That changes the answers, but is often faster.
    """

    def __init__(self, spec, params, config, slot_loss, packed):
        super().__init__()
        model, tags = config.model, bio_tags(spec.slot_types)
        self.slot_loss, self.packed, width = slot_loss, packed, 2 * model.units
        self.words = nn.Embedding(*params["table"].shape, 0, sparse=slot_loss != "two-pass")
        self.chars = nn.Embedding(spec.encoder.alphabet.size + 1, model.char_size, padding_idx=0)
        self.filters = nn.Conv1d(model.char_size, model.char_filters, 3, padding=1)
        size = model.word_size + model.char_filters
        self.lstm = nn.LSTM(
            size, model.units, model.layers, dropout=model.dropout, bidirectional=True
        )
        self.drop_input, self.drop = nn.Dropout(model.input_dropout), nn.Dropout(model.dropout)
        self.hidden, self.logits = nn.Linear(width, width), nn.Linear(width, len(spec.intents))
        self.emissions = nn.Linear(width, len(tags))
        self.crf = (PartialCRF if slot_loss == "partial" else torchcrf.CRF)(len(tags))
        self.load_state_dict(_weights(params, crf.bio_constraints(tags)))

    def forward(self, batch):
        """Tensors are time-major. Like jaxslu, it spells each distinct word once."""
        inputs, mask = self.drop_input(self.embed(batch["ids"], batch["chars"])), batch["mask"]
        inputs = functional.embedding(batch["index"], inputs)
        if self.packed:
            states, _ = self.lstm(rnn.pack_padded_sequence(inputs, batch["lengths"].cpu()))
            states, _ = rnn.pad_packed_sequence(states)
        else:
            states = self.lstm(inputs)[0] * mask[..., None]
        states = self.drop(states)
        logits = self.classify(states)
        errors = functional.cross_entropy(logits, batch["intents"], reduction="none")
        emissions = self.emissions(states).float()
        with torch.autocast(DEVICE, enabled=False):
            slots = self._slots(emissions, batch["tags"], mask)
        return ((errors * batch["weights"]).sum() + slots) / batch["size"]

    def embed(self, ids, chars):
        spelling = self.filters(self.chars(chars).transpose(1, 2))
        spelling = spelling.masked_fill(chars[:, None] == 0, FORBIDDEN).amax(2).tanh()
        return torch.cat([self.words(ids), spelling], 1)

    def classify(self, states):
        return self.logits(functional.elu(self.hidden(states.sum(0) / 8))).float()

    def _slots(self, emissions, tags, mask):
        if self.slot_loss == "full":
            return -self.crf(emissions, tags, mask)
        if self.slot_loss == "partial":
            return self.crf(emissions.transpose(0, 1).contiguous(), tags.T, mask.T)
        every = torch.arange(emissions.shape[-1], device=tags.device)
        kept = emissions.masked_fill((tags[..., None] >= 0) & (tags[..., None] != every), FORBIDDEN)
        totals = self.crf._compute_normalizer(torch.cat([emissions, kept], 1), mask.repeat(1, 2))
        free, masked = totals.chunk(2)
        return (free - masked).sum()


def to_torch(batch, size, trim):
    """Longest row first. With `trim`, without the padding that only fixed shapes need."""
    (index, lengths, distinct, _), targets = batch
    rows = np.argsort(-lengths, kind="stable")
    width, used = index.shape[1], len(distinct.ids)
    if trim:
        rows, width, used = rows[: np.count_nonzero(lengths)], lengths.max(), index.max() + 1
    arrays = {
        "index": index[rows, :width].T,
        "tags": targets.tags[rows, :width].T,
        "lengths": lengths[rows],
        "ids": distinct.ids[:used],
        "chars": distinct.chars[:used],
        "intents": targets.intents[rows],
    }
    arrays = {name: array.astype(np.int64) for name, array in arrays.items()}
    arrays["mask"] = np.arange(width)[:, None] < np.maximum(lengths[rows], 1)
    weights = targets.intent_weights[rows] * np.float32(size / len(lengths))
    arrays |= {"weights": weights, "size": np.float32(size)}
    return {name: torch.tensor(array, device=DEVICE).contiguous() for name, array in arrays.items()}


def eager_step(model, dtype):
    return adam_step(model, dtype, model.words.weight)


def graphed_step(model):
    """fp16 under one CUDA graph for each shape. Needs `python -O`: pytorch-crf's asserts sync."""
    optimizer = torch.optim.AdamW(model.parameters(), fused=True, capturable=True)

    def work(batch):
        optimizer.zero_grad(set_to_none=False)
        with torch.autocast("cuda", torch.float16, cache_enabled=False):
            loss = model(batch)
        loss.backward()
        nn.utils.clip_grad_norm_(model.parameters(), 5.0)
        optimizer.step()

    return graphed(work)


def _weights(params, constraints):
    """jaxslu's parameters under PyTorch's names."""
    network = params["network"]
    chars = network["encoder"]["chars"]
    table = chars["Embed_0"]["embedding"].copy()
    table[0] = 0
    weights = {"words.weight": params["table"], "chars.weight": table}
    layers = {"filters": chars["filters"], "emissions": network["emissions"]}
    for name, layer in (layers | network["intent_head"]).items():
        weights |= {f"{name}.weight": layer["kernel"].T, f"{name}.bias": layer["bias"]}
    filters = weights["filters.weight"]
    weights["filters.weight"] = filters.reshape(len(filters), 3, -1).swapaxes(1, 2)
    for number in range(len(network["encoder"]) - 1):
        layer = network["encoder"][f"layer_{number}"]
        for way, name in enumerate([f"l{number}", f"l{number}_reverse"]):
            weights[f"lstm.weight_ih_{name}"] = np.split(layer["kernel"], 2, axis=1)[way].T
            weights[f"lstm.weight_hh_{name}"] = layer["recurrent"][way].T
            weights[f"lstm.bias_ih_{name}"] = np.split(layer["bias"], 2)[way]
            weights[f"lstm.bias_hh_{name}"] = np.repeat([0, 1, 0, 0], layer["recurrent"].shape[1])
    names = {"transitions": "transitions", "start": "start_transitions", "end": "end_transitions"}
    for ours, theirs in names.items():
        # pytorch-partial-crf reads an end score of exactly 0 as forbidden.
        scores = network["crf"][ours] + getattr(constraints, ours) + 1e-6
        weights[f"crf.{theirs}"] = np.maximum(scores, FORBIDDEN)
    return {name: torch.tensor(np.array(value, np.float32)) for name, value in weights.items()}
