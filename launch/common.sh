# shellcheck shell=bash
# Sourced by the launchers.

# Prints the launcher's opening comment as its help, after the mistake if there is one.
usage() {
  if (($#)); then
    echo "error: $1" >&2
    (usage) >&2
    exit 2
  fi
  sed -n '2,/^[^#]/s/^# \{0,1\}//p' "$0"
  exit 0
}

need_count() {
  [[ $1 =~ ^[1-9][0-9]{0,3}$ ]] || usage "N must be a number from 1 to 9999, not '$1'"
}

is_dry_run() { [[ ${DRY_RUN:-0} != 0 ]]; }

# The arguments as one line that bash reads back unchanged.
quoted() {
  local line
  printf -v line '%q ' "$@"
  printf '%s\n' "${line% }"
}

case ${1:-} in -h | --help) usage ;; esac
