"""Where compiled programs and prepared data are kept between runs. Safe to delete."""

import os
from pathlib import Path


def cache_folder(name: str) -> Path:
    """A folder under $JAXSLU_CACHE that only its owner can read: it holds users' text."""
    home = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    folder = Path(os.environ.get("JAXSLU_CACHE") or home / "jaxslu") / name
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def keep_compiled_programs() -> None:
    """Turns on JAX's persistent cache, as a short run is mostly compilation."""
    import jax

    if not jax.config.values["jax_compilation_cache_dir"]:
        jax.config.update("jax_compilation_cache_dir", str(cache_folder("compiled")))
    jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)
