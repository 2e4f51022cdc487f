"""Measures all that matters on an accelerator, in under 8 minutes with compilation.

  python benchmarks/accelerator.py [--small] [PART ...]

It needs no data, and runs from source. A part that fails or runs out of time does not stop the
others, but makes the exit status 1. `--small` only shows that each part runs, on a CPU too.
"""

import argparse
import os
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[1]
TINY = "model.units=8", "model.layers=1", "model.word_size=8", "train.epochs=1"
TINY_KEYS, TINY_FLAGS = f"--keys={','.join(TINY)}", " ".join(f"--config.{key}" for key in TINY)


class Part(NamedTuple):
    seconds: int  # Its share. What an earlier part leaves over is added.
    command: str
    full: str
    small: str


PARTS = {
    "oracle": Part(30, "benchmarks/crf_oracle.py", "--shapes=64x24x121", "--shapes=4x6x5"),
    "job": Part(
        90,
        "benchmarks/main_job.py --config=configs/alexa_music.py",
        "",
        f"{TINY_FLAGS} --config.compare_baseline=false",
    ),
    "step": Part(
        130,
        "-O benchmarks/train_compare.py --sets=random --recipes=robust --bare",
        "--batch_sizes=32,256,2048 --steps=300",
        f"--batch_sizes=32 --steps=8 {TINY_KEYS}",
    ),
    "crf": Part(
        80,
        "-O benchmarks/crf_compare.py",
        "--shapes=32x16x128,256x32x128,4096x16x128,32x512x32 --nofree",
        "--shapes=4x6x5 --rounds=1 --nofree",
    ),
    "precision": Part(
        90,
        "-m jaxslu.sweep --config=configs/alexa_music.py --config.compare_baseline=false "
        "--grid=train.precision=bfloat16,float32 --together=1 --workdir={scratch}/sweep",
        "--seeds=0,1,2",
        f"--seeds=0 {TINY_FLAGS}",
    ),
    "guard": Part(50, "benchmarks/crf_fallback.py", "--shapes=", f"--shapes=4x6x5 {TINY_KEYS}"),
}


def run(arguments, scratch, seconds):
    """What went wrong, if anything. Results go straight to the output, and logs only on failure."""
    path = os.pathsep.join([str(ROOT), *filter(None, [os.environ.get("PYTHONPATH")])])
    # JAX would take most of the device's memory, and PyTorch shares it.
    own = {"PYTHONPATH": path, "JAXSLU_CACHE": scratch, "XLA_PYTHON_CLIENT_PREALLOCATE": "false"}
    command = [sys.executable, "-u", *(word.format(scratch=scratch) for word in arguments.split())]
    with subprocess.Popen(
        command, cwd=ROOT, env=os.environ | own, stderr=subprocess.PIPE, text=True, process_group=0
    ) as process:
        try:
            log = process.communicate(timeout=seconds)[1]
        except subprocess.TimeoutExpired:
            return "ran out of time"
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
    return f"failed:\n{log[-2000:]}" if process.returncode else None


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--small", action="store_true")
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    options, failed = parser.parse_args(), []
    if unknown := set(options.parts) - PARTS.keys():
        parser.error(f"no part {', '.join(unknown)}; choose among {', '.join(PARTS)}")
    deadline = time.monotonic()
    with tempfile.TemporaryDirectory() as scratch:
        for name in options.parts or PARTS:
            part, began = PARTS[name], time.monotonic()
            deadline += part.seconds
            print(f"\n## {name}", flush=True)
            arguments = f"{part.command} {part.small if options.small else part.full}"
            fault = run(arguments, scratch, None if options.small else deadline - began)
            failed += [name] * bool(fault)
            print(f"({name}, {time.monotonic() - began:.0f} s: {fault or 'done'})", flush=True)
    sys.exit(f"Incomplete: {', '.join(failed)}" if failed else 0)


if __name__ == "__main__":
    main()
