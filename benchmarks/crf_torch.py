"""pytorch-crf and pytorch-partial-crf on jaxslu's inputs. Each function returns one to time."""

import torch
import torchcrf
from crf_textbook import FORBIDDEN
from pytorch_partial_crf import PartialCRF

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
torch.set_flush_denormal(True)  # As XLA does; denormal numbers are slow.


def load(kind, inputs):
    """The peer's layer with the inputs' scores; and emissions, allowed and mask, batch first."""
    scores = inputs.scores
    layer = kind(len(scores.start))
    names = "transitions", "start_transitions", "end_transitions"
    layer.load_state_dict(dict(zip(names, map(torch.tensor, scores[1:]), strict=True)))
    mask = torch.arange(inputs.allowed.shape[1]) < torch.tensor(inputs.lengths)[:, None]
    arrays = torch.tensor(scores.emissions), torch.tensor(inputs.allowed), mask
    return layer.to(DEVICE), *(array.to(DEVICE) for array in arrays)


def with_gradient(loss, emissions, layer):
    inputs = emissions, layer.transitions, layer.start_transitions, layer.end_transitions
    return loss.detach(), torch.autograd.grad(loss, inputs)


def synchronised(function):
    def run():
        result = function()
        torch.cuda.synchronize()
        return result

    return run if DEVICE == "cuda" else function


def graphed(function):
    """On a GPU, replays `function` as one CUDA graph. That needs `python -O`: asserts wait."""
    if DEVICE != "cuda":
        return function
    with torch.cuda.stream(torch.cuda.Stream()):
        synchronised(function)()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        result = function()
    return synchronised(lambda: graph.replay() or result)


def two_pass_loss(inputs):
    """pytorch-crf has no partial labels, so its normaliser runs on the free and masked scores."""
    layer, *arrays = load(torchcrf.CRF, inputs)
    emissions, allowed, mask = (array.transpose(0, 1).contiguous() for array in arrays)
    emissions.requires_grad_()
    forbidden, masks = ~allowed, torch.cat([mask, mask], 1)

    def run():
        doubled = torch.cat([emissions, emissions.masked_fill(forbidden, FORBIDDEN)], 1)
        free, kept = layer._compute_normalizer(doubled, masks).chunk(2)
        loss, (by_emissions, *others) = with_gradient((free - kept).sum(), emissions, layer)
        return loss, (by_emissions.transpose(0, 1), *others)

    return graphed(run)


def partial_loss(inputs):
    """It indexes by boolean masks, which a CUDA graph cannot hold."""
    layer, emissions, allowed, mask = load(PartialCRF, inputs)
    emissions.requires_grad_()
    possible = allowed.byte()

    def run():
        # Its `forward` lets the numerator overwrite the denominator's emissions in a batch of 1.
        kept = layer._numerator_score(emissions.clone(), None, mask, possible)
        loss = (layer._denominator_score(emissions, mask) - kept).sum()
        return with_gradient(loss, emissions, layer)

    return synchronised(run)


def viterbi(inputs):
    layer, emissions, _, mask = load(torchcrf.CRF, inputs)
    emissions, mask = emissions.transpose(0, 1).contiguous(), mask.T.contiguous()
    return torch.inference_mode()(lambda: layer.decode(emissions, mask))
