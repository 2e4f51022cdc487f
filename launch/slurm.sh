#!/usr/bin/env bash
# Trains as a Slurm job that saves and requeues itself before its time limit.
#
#   sbatch --nodes=2 --ntasks-per-node=4 --gpus-per-node=4 launch/slurm.sh ARGS...
#
# ARGS go to `python -m jaxslu.train`. Ask for one task for each GPU.
# PYTHON picks the interpreter. DRY_RUN=1, without sbatch, prints the command.
#
#SBATCH --job-name=jaxslu
#SBATCH --requeue
#SBATCH --signal=B:USR1@180
#SBATCH --open-mode=append
set -euo pipefail

# sbatch runs a copy of this file from another folder, so it cannot source common.sh.
command=(srun "${PYTHON:-python}" -m jaxslu.train --cluster=auto "$@")
if [[ ${DRY_RUN:-0} != 0 ]]; then
  printf '%q ' "${command[@]}"
  echo
  exit
fi
if [[ -z ${SLURM_JOB_ID:-} ]]; then
  echo "error: submit this file: sbatch [OPTIONS] launch/slurm.sh ARGS..." >&2
  exit 2
fi

# scancel signals the tasks alone. SIGTERM to srun would kill them before they could save.
out_of_time=
trap 'out_of_time=1; scancel --signal=TERM "$SLURM_JOB_ID" || true' USR1
"${command[@]}" &
step=$!
while kill -0 "$step" 2>/dev/null; do wait "$step" || true; done # A signal interrupts `wait`.
status=0
wait "$step" || status=$?

# A task ends with 75 once Python runs, with 143 before, and with 1 if a peer left first. A job that
# its owner cancels gets no warning, and stays cancelled.
if [[ $out_of_time && $status != 0 ]]; then scontrol requeue "$SLURM_JOB_ID"; fi
exit "$status"
