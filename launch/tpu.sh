#!/usr/bin/env bash
# Installs this clone on every worker of a Cloud TPU VM or pod, or trains there.
#
#   launch/tpu.sh install NAME ZONE
#   launch/tpu.sh train NAME ZONE --workdir=gs://BUCKET/RUN ARGS...
#
# ARGS go to `python -m jaxslu.train`. The project is gcloud's current one.
# PYTHON picks the workers' interpreter for `train`. DRY_RUN=1 prints the commands.
set -euo pipefail
# shellcheck source=launch/common.sh
source "$(dirname "$0")/common.sh"

[[ $# -ge 3 && $2 != -* && $3 != -* ]] || usage "give install or train, the TPU's name and its zone"
action=$1
name=$2
zone=$3
shift 3

run() { if is_dry_run; then quoted "$@"; else "$@"; fi; }
on_workers() { run gcloud compute tpus tpu-vm "$@" "--zone=$zone" --worker=all; }

case $action in
  install)
    (($# == 0)) || usage "install takes only a name and a zone"
    folder=$(mktemp -d)
    trap 'rm -r "$folder"' EXIT
    run tar -czf "$folder/jaxslu.tar.gz" -C "$(dirname "$0")/.." --exclude=__pycache__ \
      pyproject.toml setup.cfg README.md configs jaxslu
    on_workers scp "$folder/jaxslu.tar.gz" "$name:jaxslu.tar.gz"
    # uv supplies Python, as TPU images have an older one.
    steps=(
      'python3 -m pip install --quiet --upgrade --target jaxslu-uv uv &&'
      'jaxslu-uv/bin/uv venv --allow-existing --python 3.14 jaxslu-venv &&'
      'jaxslu-uv/bin/uv pip install --python jaxslu-venv --reinstall-package jaxslu'
      '"./jaxslu.tar.gz[tpu,gcs]"'
    )
    on_workers ssh "$name" "--command=${steps[*]}"
    ;;
  train)
    # The default is a local folder, where each worker would hold only part of a checkpoint.
    [[ " $* " == *" --workdir"[=\ ]* ]] || usage "give a --workdir that all workers share"
    command=$(quoted "${PYTHON:-jaxslu-venv/bin/python}" -m jaxslu.train --cluster=auto "$@")
    on_workers ssh "$name" "--command=$command"
    ;;
  *) usage "'$action' is neither install nor train" ;;
esac
