#!/usr/bin/env bash
# Trains every `cpu` run that has no leaderboard entry yet, one per core, and adds each as it ends.
# Run it again to resume. Name runs to train only those. The data must be prepared.
#
#   scripts/queue.sh [DATA/BASELINE...]
set -euo pipefail

(($#)) || set -- squad/{pointer-wt,pointer,ass2s,t5,unilm-wt,unilm,seq2seq-ap,seq2seq} \
    squad/{flan-t5,smollm2} squad/ass2s-no-{mask,keyword,decoder} squad-zhou/{pointer-wt,pointer}

root=$(cd "$(dirname "$0")/.." && pwd)
# From a copy of the code, so that the checkout can change meanwhile.
frozen=$(mktemp -d)
trap 'rm -rf "$frozen"' EXIT
cp -r "$root"/{qgbench,recipes,baselines} "$frozen"
cd "$frozen"

train() {
    local run=$1.cpu.seed1
    [[ -e $root/leaderboard/$run ]] && return
    mkdir -p "$root/runs/${1%/*}"
    echo "Training $1; its log is runs/$run.log"
    "$python" -m qgbench run-baseline "${1#*/}" --data "${1%/*}" --preset cpu --device cpu \
        --out "$root/runs/$run" >>"$root/runs/$run.log" 2>&1 &&
        "$python" -m qgbench leaderboard add "$root/runs/$run" --board "$root/leaderboard"
}

export -f train
export root python=${PYTHON:-$root/.venv/bin/python}
cores=$(getconf _NPROCESSORS_ONLN)
printf '%s\n' "$@" | OMP_NUM_THREADS=1 xargs -n 1 -P "${JOBS:-$cores}" bash -c 'train "$1"' _
