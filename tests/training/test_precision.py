import json
import os
import subprocess
import sys

import pytest
import torch

import qgbench
from qgbench.models.hardware import Hardware, choose_device
from qgbench.training.precision import choose_precision
from scripts.freeze_release import interrupting_at_checkpoint
from tests.helpers import read_lines

CPU = Hardware(torch.device("cpu"))


@pytest.mark.parametrize(
    ("capabilities", "asked", "expected"),
    [
        ({"amx_bf16": True}, "auto", "bfloat16"),
        ({"amx_bf16": False, "avx512_bf16": True}, "auto", "bfloat16"),
        ({"amx_bf16": False, "avx512_bf16": False, "avx2": True}, "auto", "float32"),
        ({"neon": True}, "auto", "float32"),
        ({"amx_bf16": True}, "float32", "float32"),
        ({}, "bfloat16", "bfloat16"),
    ],
)
def test_bfloat16_is_the_default_only_where_it_is_faster(
    monkeypatch, capabilities, asked, expected
):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: capabilities)
    assert choose_precision(asked, CPU) == expected


@pytest.mark.parametrize(
    ("machines", "device", "precision"),
    [
        ([("Old", False), ("Old", False)], "Old", "float32"),
        ([("Old", False), ("New", True)], "Old in float32, then New", "float32"),
        ([("New", True), ("Old", False), ("Old", False)], "New in bfloat16, then Old", "float32"),
    ],
)
def test_a_moved_run_names_each_machine(machines, device, precision, sample, tmp_path, monkeypatch):
    settings = {"steps": 3, "evaluations": 3, "dev_rows": 2, "beam": 1, "max_length": 2}
    for name, bfloat16 in machines:
        monkeypatch.setattr(Hardware, "name", name)
        monkeypatch.setattr("qgbench.training.precision.prefers_bfloat16", lambda has=bfloat16: has)
        with interrupting_at_checkpoint(), pytest.raises(KeyboardInterrupt):
            qgbench.run_baseline(
                "ass2s", data=sample, preset="smoke", device="cpu", out=tmp_path, settings=settings
            )
    machine = json.loads((tmp_path / "run.json").read_text())["hardware"]
    assert (machine["device"], machine["precision"]) == (device, precision)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["unilm-wt", "t5", "pointer-wt", "ass2s"])
def test_bfloat16_follows_float32s_losses_and_is_recorded(name, sample, tmp_path):
    losses = {}
    for precision in ("float32", "bfloat16"):
        settings = {"steps": 6, "batch_size": 8, "evaluations": 1, "precision": precision}
        settings |= {"beam": 1, "max_length": 4}
        folder = tmp_path / precision
        qgbench.run_baseline(
            name, data=sample, preset="smoke", device="cpu", out=folder, settings=settings
        )
        assert json.loads((folder / "run.json").read_text())["hardware"]["precision"] == precision
        losses[precision] = read_lines(folder / "log.jsonl")[-1]["loss"]
    assert losses["bfloat16"] != losses["float32"]
    assert losses["bfloat16"] == pytest.approx(losses["float32"], rel=0.01)


def test_apples_gpu_is_taken_on_request_where_torch_has_it(monkeypatch):
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: False)
    with pytest.raises(qgbench.QGBenchError, match="sees no Apple GPU"):
        choose_device("mps")
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    apple = Hardware(choose_device("mps"))
    assert apple.device.type == "mps"
    assert choose_precision("auto", apple) == "float32"


@pytest.mark.slow
def test_an_lstm_takes_bfloat16_on_a_processor_without_it():
    program = (
        "import torch; from qgbench.models.layers import Bidirectional\n"
        "with torch.autocast('cpu', torch.bfloat16):\n"
        "    Bidirectional(torch.nn.LSTM, 3, 4)(torch.ones(1, 2, 3), torch.ones(1, 2).bool())"
    )
    older = os.environ | {"ONEDNN_MAX_CPU_ISA": "AVX2"}
    done = subprocess.run(
        [sys.executable, "-c", program], env=older, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
