#!/usr/bin/env bash
# Trains as a Kubernetes Indexed Job of N pods, in kubectl's current context.
#
#   IMAGE=registry.example.com/jaxslu:1 launch/kubernetes.sh N ARGS...
#
# ARGS go to `python -m jaxslu.train`. IMAGE is built from launch/Dockerfile.
# JOB names the job (jaxslu), GPUS is the number in each pod (1), and CLAIM is the
# ReadWriteMany volume claim (jaxslu) that pods work in, at /shared.
# PYTHON picks the image's interpreter. DRY_RUN=1 prints the manifest.
set -euo pipefail
# shellcheck source=launch/common.sh
source "$(dirname "$0")/common.sh"

need_count "${1:-}"
count=$1
shift
job=${JOB:-jaxslu}
gpus=${GPUS:-1}
[[ ${IMAGE:-} ]] || usage "set IMAGE to an image built from launch/Dockerfile"
[[ $job =~ ^[[:lower:]]([-[:lower:]0-9]{0,48}[[:lower:]0-9])?$ ]] ||
  usage "JOB must be up to 50 lower-case letters, digits and inner hyphens, a letter first"
[[ $gpus =~ ^(0|[1-9][0-9]*)$ ]] || usage "GPUS must be a number, not '$gpus'"

# A YAML string. Kubernetes expands $(NAME) in a command, and reads $$ as $.
string() {
  local index character escaped=
  for ((index = 0; index < ${#1}; index++)); do
    character=${1:index:1}
    case $character in
      \$) character=\$\$ ;;
      \" | \\) character=\\$character ;;
      [[:cntrl:]]) printf -v character '\\u%04x' "'$character" ;;
    esac
    escaped+=$character
  done
  printf '"%s"' "$escaped"
}

manifest() {
  cat <<EOF
apiVersion: v1
kind: Service
metadata:
  name: "$job"
spec:
  clusterIP: None # Gives each pod a DNS name.
  publishNotReadyAddresses: true
  selector:
    job-name: "$job"
---
apiVersion: batch/v1
kind: Job
metadata:
  name: "$job"
spec:
  completionMode: Indexed
  completions: $count
  parallelism: $count
  backoffLimit: $((3 * count)) # One failure ends every pod.
  podFailurePolicy:
    rules:
      - action: Ignore # Saved after SIGTERM: the next pods resume.
        onExitCodes: {operator: In, values: [75]}
      - action: Ignore
        onPodConditions: [{type: DisruptionTarget, status: "True"}]
  template:
    spec:
      subdomain: "$job"
      restartPolicy: Never
      terminationGracePeriodSeconds: 180
      automountServiceAccountToken: false
      securityContext: {runAsNonRoot: true, fsGroup: 1000, fsGroupChangePolicy: OnRootMismatch}
      volumes:
        - {name: shared, persistentVolumeClaim: {claimName: $(string "${CLAIM:-jaxslu}")}}
        - {name: memory, emptyDir: {medium: Memory}} # NCCL outgrows the default /dev/shm.
      containers:
        - name: train
          image: $(string "$IMAGE")
          workingDir: /shared
          volumeMounts:
            - {name: shared, mountPath: /shared}
            - {name: memory, mountPath: /dev/shm}
          resources:
            limits: {nvidia.com/gpu: "$gpus"}
          env:
            - {name: JAXSLU_CACHE, value: /shared/cache}
            - {name: JAXSLU_DATA, value: /shared/data}
            - name: RANK
              valueFrom:
                fieldRef:
                  fieldPath: metadata.annotations['batch.kubernetes.io/job-completion-index']
          command: [$(string "${PYTHON:-python}"), -m, jaxslu.train]
          args:
            - --coordinator=$job-0.$job:8476
            - --processes=$count
            - --process_id=\$(RANK)
EOF
  for argument; do printf '            - %s\n' "$(string "$argument")"; done
}

if is_dry_run; then manifest "$@"; else manifest "$@" | kubectl create --filename=-; fi
