"""Seconds from the train command to the end of its first step, with a cold and a warm cache.

python benchmarks/first_step.py --config=alexa_music
"""

import os
import subprocess
import sys
import tempfile
import time

STOP_AFTER_ONE_STEP = """
import os, jax
from jaxslu import train
from jaxslu.training import loop

def one_step(*key, make=loop.compiled_step):
    return lambda *inputs: (jax.block_until_ready(make(*key)(*inputs)), os._exit(0))

loop.compiled_step = one_step
train.command.run(train.main)
"""

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        for name in ("cold", "warm", "warm"):
            flags = [*sys.argv[1:], f"--workdir={folder}/run"]
            variables, began = os.environ | {"JAXSLU_CACHE": folder}, time.perf_counter()
            command = [sys.executable, "-c", STOP_AFTER_ONE_STEP, *flags]
            subprocess.run(command, env=variables, check=True, capture_output=True)
            print(f"{name}: {time.perf_counter() - began:.1f} s")
