"""Plays the command that it is named after, and records its arguments beside itself.

As the trainer, process I does what the I-th word of $PLAN says: `save` waits for SIGTERM and
exits with 75, `die` with 143, `hang` ignores SIGTERM, and a number is an exit status.
"""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

folder, name = Path(sys.argv[0]).parent, Path(sys.argv[0]).name
arguments = sys.argv[1:]


def record():
    draft = folder / f"{name}.{os.getpid()}.draft"
    draft.write_text(json.dumps(arguments))
    draft.rename(draft.with_suffix(".json"))


def train():
    ranks = [int(word.split("=")[1]) for word in arguments if word.startswith("--process_id=")]
    rank = ranks[0] if ranks else 0
    plan = os.environ.get("PLAN", "0 0 0").split()
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
    record()
    if plan[rank] == "hang":
        time.sleep(60)
    elif plan[rank] == "die":
        signal.sigwait([signal.SIGTERM])
        sys.exit(143)
    elif plan[rank] == "save":
        signal.sigwait([signal.SIGTERM])
        time.sleep(0.3 * (rank + 1))
        (folder / f"saved.{rank}").touch()
        sys.exit(75)
    else:
        sys.exit(int(plan[rank]))


if "python" in name:
    if arguments[0] == "-c":
        exec(arguments[1])
    else:
        train()
    sys.exit()

record()
if name == "srun":
    sys.exit(subprocess.call(arguments))
elif name == "scancel":
    for call in folder.glob("python.*.json"):
        os.kill(int(call.name.split(".")[1]), signal.SIGTERM)
elif name == "kubectl":
    (folder / "manifest.yaml").write_bytes(sys.stdin.buffer.read())
elif name == "gcloud" and arguments[3] == "scp":
    (folder / arguments[5].split(":")[1]).write_bytes(Path(arguments[4]).read_bytes())
elif name == "gcloud":
    command = arguments[5].removeprefix("--command=")
    # An installation would use the network, so it is only parsed.
    sys.exit(subprocess.call(["bash", "-nc" if "pip install" in command else "-c", command]))
