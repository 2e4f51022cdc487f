"""Timers, the device's matrix-product rate, and traces, for any JAX function."""

import contextlib
import os
import statistics
import time
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax.typing import DTypeLike

from jaxslu.runtime.devices import on_cpu


class Program(NamedTuple):
    """A function compiled for its arguments."""

    run: Callable[[], Any]  # Returns when the result is ready.
    compile_seconds: float  # Tracing included.
    peak_bytes: int  # Arguments, results and scratch space, as the compiler reserves them.


def compile_program(function: Callable[..., Any], *arguments: Any) -> Program:
    arguments = jax.block_until_ready(jax.device_put(arguments))
    began = time.perf_counter()
    compiled = jax.jit(function).lower(*arguments).compile()
    seconds = time.perf_counter() - began
    memory: Any = compiled.memory_analysis()
    peak = memory.argument_size_in_bytes + memory.output_size_in_bytes + memory.temp_size_in_bytes
    return Program(lambda: jax.block_until_ready(compiled(*arguments)), seconds, peak)


def seconds_per_call(run: Callable[[], Any], budget: float) -> float:
    """The median over `budget` seconds, or of one call if that takes longer. Warm `run` first."""
    times: list[float] = []
    stop = time.perf_counter() + budget
    while not times or time.perf_counter() < stop:
        began = time.perf_counter()
        run()
        times.append(time.perf_counter() - began)
    return statistics.median(times)


def matmul_rate(dtype: DTypeLike = jnp.float32, budget: float = 0.3) -> float:
    """Floating-point operations a second in a large matrix product at full precision."""
    size = 1024 if on_cpu() else 8192
    matrix = jax.random.normal(jax.random.key(0), (size, size), dtype)
    program = compile_program(lambda a, b: jnp.dot(a, b, precision="highest"), matrix, matrix)
    program.run()
    return 2 * size**3 / seconds_per_call(program.run, budget)


def device_name() -> str:
    return f"CPU, {os.cpu_count()} cores" if on_cpu() else jax.devices()[0].device_kind


@contextlib.contextmanager
def trace(folder: str | os.PathLike[str]) -> Iterator[None]:
    """Records the block under `folder`, for XProf and, as perfetto_trace.json.gz, for Perfetto.

    Name its parts with `jax.profiler.TraceAnnotation`, and a program's with `jax.named_scope`.
    """
    options = jax.profiler.ProfileOptions()
    options.python_tracer_level = 0  # Python's calls would bury the device's.
    with jax.profiler.trace(
        os.fspath(folder), create_perfetto_trace=True, profiler_options=options
    ):
        yield
