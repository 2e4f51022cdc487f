"""Compilation, which is most of a short run: what makes it cheaper, and what saves repeating it."""

import contextlib
import functools
from collections.abc import Callable
from typing import Any, cast

import jax

from jaxslu.caches import cache_folder
from jaxslu.errors import UserError
from jaxslu.runtime.devices import on_cpu

# The time goes to library matmuls, so LLVM's harder work only delays the start.
_CPU_OPTIONS = {"xla_backend_optimization_level": 1, "xla_llvm_disable_expensive_passes": True}


def keep_compiled_programs() -> None:
    """Turns on JAX's persistent cache, unless the user has already given it a folder."""
    if not jax.config.values["jax_compilation_cache_dir"]:
        with contextlib.suppress(UserError):  # A server's home is often read-only.
            jax.config.update("jax_compilation_cache_dir", str(cache_folder("compiled")))
    jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)


def quick_jit(
    function: Callable[..., Any], dtype: str = "float32", **options: Any
) -> jax.stages.Wrapped:
    chosen = _CPU_OPTIONS if on_cpu() else None
    return jax.jit(at_precision(function, dtype), compiler_options=chosen, **options)


def at_precision[F: Callable[..., Any]](function: F, dtype: str = "float32") -> F:
    """Unless told, a TPU multiplies float32 in bfloat16, and a GPU in TF32."""

    @functools.wraps(function)
    def traced(*arguments: Any) -> Any:
        with jax.default_matmul_precision("highest" if dtype == "float32" else "default"):
            return function(*arguments)

    return cast(F, traced)
