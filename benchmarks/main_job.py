"""Times the train command from start to end, with an empty cache and then with the one it left.

  python benchmarks/main_job.py --config=alexa_music
  python benchmarks/main_job.py --config=default --rows=60

`--rows` trains on so many rows of the music corpus. Other flags go to the command.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from importlib import resources
from pathlib import Path

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int)
    own, flags = parser.parse_known_args()
    with tempfile.TemporaryDirectory() as folder:
        if own.rows:
            lines = (resources.files("jaxslu.data") / "music/train.jsonl").read_text().splitlines()
            Path(folder, "rows.jsonl").write_text("\n".join(lines[: own.rows]))
            flags.append(f"--config.data.train={folder}/rows.jsonl")
        for name in "cold", "warm":
            command = [sys.executable, "-m", "jaxslu.train", *flags, f"--workdir={folder}/{name}"]
            variables, began = os.environ | {"JAXSLU_CACHE": f"{folder}/cache"}, time.perf_counter()
            done = subprocess.run(command, env=variables, capture_output=True, text=True)
            if done.returncode:
                sys.exit(done.stderr)
            print(f"{name}: {time.perf_counter() - began:.1f} s", flush=True)
        print(done.stdout, end="")
