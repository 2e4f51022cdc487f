import platform
import subprocess
import sys

import pytest

# In a process of its own, as the settings must come before JAX's threads and cannot be undone.
SCRIPT = """
import resource, jax, numpy as np
from jaxslu.runtime import memory

memory.reuse_freed_memory()
step = jax.jit(lambda a: jax.lax.optimization_barrier(a @ a.T) @ a)  # 100 MB of scratch.
state, faults = np.zeros((5000, 8), "float32"), []
for _ in range(12):
    before = resource.getrusage(resource.RUSAGE_SELF).ru_minflt
    state = step(state).block_until_ready()
    faults.append(resource.getrusage(resource.RUSAGE_SELF).ru_minflt - before)
print(min(faults), jax.default_backend())
"""


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="the settings are glibc's")
def test_a_large_scratch_is_not_faulted_in_at_every_step():
    faults, backend = subprocess.check_output([sys.executable, "-c", SCRIPT], text=True).split()
    assert int(faults) < 1000 or backend != "cpu"  # Without reuse, it is 25,000 pages.
