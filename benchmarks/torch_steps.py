"""Runs and times a PyTorch training step, which is a function of a dict of tensors."""

import time

import torch

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
# A CPU without the instructions imitates bfloat16, many times more slowly.
HAS_BFLOAT16 = DEVICE == "cuda" or torch.cpu._is_avx512_bf16_supported()
DTYPES = [torch.float32, *[torch.bfloat16] * HAS_BFLOAT16]
torch.set_flush_denormal(True)  # As XLA does; denormal numbers are slow.


def seconds(step, batches):
    began = time.perf_counter()
    for batch in batches:
        step(batch)
    if DEVICE == "cuda":
        torch.cuda.synchronize()
    return time.perf_counter() - began


def adam_step(model, dtype, sparse_table, rate=1e-3, capturable=False):
    """`model` gives its loss. `sparse_table` is a weight with sparse gradients, or None."""
    dense = [weight for weight in model.parameters() if weight is not sparse_table]
    optimizers = [torch.optim.AdamW(dense, rate, fused=True, capturable=capturable)]
    if sparse_table is not None:
        optimizers.append(torch.optim.SparseAdam([sparse_table], rate))

    def step(batch):
        model.zero_grad()
        with torch.autocast(DEVICE, dtype, dtype != torch.float32, cache_enabled=not capturable):
            loss = model(batch)
        loss.backward()
        torch.nn.utils.clip_grad_norm_(dense, 5.0)
        for optimizer in optimizers:
            optimizer.step()

    return step


def graphed(work):
    """The step under one CUDA graph for each shape, captured as it is first met."""
    graphs = {}

    def step(batch):
        shape = tuple(tensor.shape for tensor in batch.values())
        if shape not in graphs:
            fixed, graph = {name: t.clone() for name, t in batch.items()}, torch.cuda.CUDAGraph()
            torch.cuda.synchronize()
            with torch.cuda.stream(torch.cuda.Stream()):
                for _ in range(3):
                    work(fixed)
            torch.cuda.synchronize()
            with torch.cuda.graph(graph):
                work(fixed)
            graphs[shape] = fixed, graph
        fixed, graph = graphs[shape]
        for name, tensor in batch.items():
            fixed[name].copy_(tensor)
        graph.replay()

    return step
