#!/usr/bin/env bash
# On a GPU host, with no network and no spaCy: the GPU tests, the benchmark, then `paper` runs.
# Run it again to resume. Name baselines to train only those.
#
#   scripts/gpu.sh PREPARED_FOLDER VECTORS.safetensors [BASELINE...]
set -euo pipefail

if (($# < 2)); then
    echo "Usage: $0 PREPARED_FOLDER VECTORS.safetensors [BASELINE...]" >&2
    exit 2
fi
data=$1 vectors=$2
shift 2
(($#)) || set -- pointer-wt pointer ass2s seq2seq-ap seq2seq ass2s-no-{mask,keyword,decoder}

root=$(cd "$(dirname "$0")/.." && pwd)
python=${PYTHON:-python3} runs=${RUNS:-runs/gpu}
export PYTHONPATH=$root${PYTHONPATH:+:$PYTHONPATH}
"$python" -c 'import sys, torch; sys.exit(0 if torch.cuda.is_available() else "torch sees no GPU.")'

# Runs a command unless its output is already there. Only a success leaves that file.
once() {
    local output=$runs/$1
    shift
    if [[ ! -e $output ]]; then
        "$@" | tee "$output.partial"
        mv "$output.partial" "$output"
    fi
}

mkdir -p "$runs"
once tests.txt "$python" -m pytest --noconftest "$root/tests/training/test_gpu.py"
once benchmark.txt "$python" "$root/benchmarks/gpu_speed.py" "$data" pointer-wt pointer ass2s seq2seq-ap
for baseline in "$@"; do
    "$python" -m qgbench run-baseline "$baseline" --preset paper --device cuda \
        --data "$data" --set "vectors=$vectors" --out "$runs/$baseline"
done
