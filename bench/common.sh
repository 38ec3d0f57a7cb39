# shellcheck shell=bash disable=SC2034
# What the scripts in cases/ share. Each takes the program's path, runs in bench/, and exits with 1
# if it misses a target. CPU time is user plus system, with child processes.
set -euo pipefail
shopt -s inherit_errexit
export LC_ALL=C
stallcast=$(realpath "${1:?usage: $0 STALLCAST}")
cd "$(dirname "${BASH_SOURCE[0]}")"
host=$(dirname "$stallcast")/bench-host
scratch=$(mktemp -d)
export XDG_CACHE_HOME=$scratch/cache
log=$scratch/log
missed=0
trap 'status=$?; rm -rf "$scratch"; exit $((status ? status : missed))' EXIT

calculate() { awk "BEGIN { print ($1) }"; }

# seconds cpu|wall COMMAND...    The command starts from a cold cache.
seconds() {
    local TIMEFORMAT='%3U + %3S' times
    [[ $1 == cpu ]] || TIMEFORMAT=%3R
    rm -rf "$XDG_CACHE_HOME"
    if ! times=$({ time "${@:2}" >/dev/null 2>"$log"; } 2>&1); then
        echo "failed: ${*:2}" | cat - "$log" >&2
        exit 2
    fi
    calculate "$times"
}

median_seconds() {
    for _ in 1 2 3 4 5; do
        seconds "$@"
    done | sort -g | sed -n 3p
}

# Ends a line with whether a target is met.
report_target() {
    if (($(calculate "$1"))); then
        echo "  met"
    else
        echo "  MISSED"
        missed=1
    fi
}

peak_megabytes() {
    rm -rf "$XDG_CACHE_HOME"
    /usr/bin/time -o "$scratch/peak" -f %M "$@" >/dev/null 2>"$log"
    calculate "$(<"$scratch/peak") / 1024"
}
