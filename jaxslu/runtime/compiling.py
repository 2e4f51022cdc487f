"""Compilation, which is most of a short run: what makes it cheaper, and what saves repeating it."""

import contextlib
from collections.abc import Callable
from typing import Any

import jax

from jaxslu.caches import cache_folder
from jaxslu.errors import UserError


def keep_compiled_programs() -> None:
    """Turns on JAX's persistent cache, unless the user has already given it a folder."""
    if not jax.config.values["jax_compilation_cache_dir"]:
        with contextlib.suppress(UserError):  # A server's home is often read-only.
            jax.config.update("jax_compilation_cache_dir", str(cache_folder("compiled")))
    jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)


def quick_jit(function: Callable[..., Any], **options: Any) -> jax.stages.Wrapped:
    """On a CPU the time goes to library matmuls, so LLVM's harder work only delays the start."""
    lighter = {"xla_backend_optimization_level": 1} if jax.default_backend() == "cpu" else None
    return jax.jit(function, compiler_options=lighter, **options)
