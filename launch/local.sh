#!/usr/bin/env bash
# Trains with N processes on this machine, joined over loopback.
#
#   launch/local.sh N ARGS...
#
# ARGS go to `python -m jaxslu.train`. Ctrl-C or SIGTERM saves and exits with status 75.
# PYTHON picks the interpreter. DRY_RUN=1 prints the commands.
set -euo pipefail
# shellcheck source=launch/common.sh
source "$(dirname "$0")/common.sh"

need_count "${1:-}"
count=$1
shift
python=${PYTHON:-python}
port=$("$python" -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])')

running=()
signal_all() { kill "-$1" ${running[@]+"${running[@]}"} 2>/dev/null || true; }
trap 'signal_all TERM' TERM HUP
trap 'signal_all TERM; trap "signal_all KILL" INT' INT

for ((rank = 0; rank < count; rank++)); do
  # Without JAX_LOCAL_DEVICE_IDS, every process would claim every GPU.
  command=(env "JAX_LOCAL_DEVICE_IDS=$rank" "$python" -m jaxslu.train
    "--coordinator=127.0.0.1:$port" "--processes=$count" "--process_id=$rank" "$@")
  if is_dry_run; then
    quoted "${command[@]}"
  else
    "${command[@]}" &
    running[rank]=$!
  fi
done

# Polls, because the bash of macOS has no `wait -n`.
result=0
deadline=
while ((${#running[@]})); do
  sleep 0.1 || true
  for rank in "${!running[@]}"; do
    kill -0 "${running[rank]}" 2>/dev/null && continue
    status=0
    wait "${running[rank]}" || status=$?
    unset "running[rank]"
    [[ $status == 0 || $deadline ]] && continue
    result=$status
    if ((status != 75)); then # After a 75, the others are finishing the same checkpoint.
      echo "error: process $rank ended with status $status; stopping the others" >&2
      signal_all TERM
      deadline=$((SECONDS + 3)) # Time to print their own errors; they cannot save without a peer.
    fi
  done
  if [[ $deadline ]] && ((SECONDS >= deadline)); then signal_all KILL; fi
done
exit "$result"
