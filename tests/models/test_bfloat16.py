"""Decoding in bfloat16 on a CPU that has it."""

import json
from pathlib import Path

import pytest
import torch
from transformers import AutoModelForSeq2SeqLM

import qgbench
from qgbench import QGBenchError
from qgbench.base import cpu
from qgbench.models.hardware import Hardware
from qgbench.runs.loading import load_generator
from tests.helpers import own_row
from tests.models.helpers import CPU, batch_of, save_tiny

PLAIN = {"template": "Ask of {answer}: {passage}", "max_length": 6, "beam": 3}
ROWS = [own_row("Art is art, they say in the north.", "art"), own_row("It fell in 1990.", "1990")]

needs_bfloat16 = pytest.mark.skipif(not cpu.prefers_bfloat16(), reason="this CPU has no bfloat16")


@pytest.mark.parametrize(
    ("capabilities", "kind", "asked", "expected"),
    [
        ({"amx_bf16": True}, "t5", "", "bfloat16"),
        ({"avx512_bf16": True}, "roberta", "auto", "bfloat16"),
        ({"avx512_bf16": True}, "t5", "float32", "float32"),
        ({"avx512_bf16": True}, "llama", "", "float32"),
        ({"avx512_bf16": False, "avx2": True}, "t5", "", "float32"),
    ],
)
def test_bfloat16_needs_the_processor_and_a_measured_kind(
    monkeypatch, capabilities, kind, asked, expected
):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: capabilities)
    monkeypatch.setattr(torch.backends.mkldnn, "is_available", lambda: True)
    monkeypatch.setenv(cpu.PRECISION_VARIABLE, asked)
    assert cpu.precision_on_cpu(kind) == expected


def test_a_misspelt_precision_is_refused(monkeypatch):
    monkeypatch.setenv(cpu.PRECISION_VARIABLE, "fp32")
    with pytest.raises(QGBenchError, match="Set it to auto or float32"):
        cpu.precision_on_cpu("t5")


@needs_bfloat16
@pytest.mark.parametrize("kind", ["t5", "untied", "bart"])
@torch.no_grad()
def test_hypotheses_get_nearly_transformers_probabilities(tmp_path, kind):
    torch.manual_seed(0)
    name = save_tiny(tmp_path, kind)
    generator = load_generator(name, PLAIN, Hardware(CPU))
    theirs = AutoModelForSeq2SeqLM.from_pretrained(name)
    assert sum(each.numel() for each in generator.model.parameters()) == theirs.num_parameters()
    opens = generator.model.opens.tolist()
    (found,) = generator.search(ROWS, 1, wanted=3)
    errors = []
    for at, hypotheses in found.items():
        source = torch.tensor([generator.codec.encode(ROWS[at])["source"]])
        for ids, log_probability in hypotheses:
            logits = theirs(source, decoder_input_ids=torch.tensor([opens + ids])).logits
            log_p = logits[0, len(opens) - 1 :].log_softmax(-1)
            expected = log_p[range(len(log_p)), [*ids, generator.codec.end]].sum().item()
            errors.append(abs(log_probability / expected - 1))
    assert 1e-5 < max(errors) < 0.02


@needs_bfloat16
@torch.no_grad()
def test_weights_that_two_layers_share_are_kept():
    torch.manual_seed(0)
    network = torch.nn.Sequential(*(torch.nn.Linear(128, 128) for _ in range(3)))
    network[2].weight = network[0].weight
    inputs = torch.randn(4, 128)
    expected = network(inputs)
    cpu.arrange_for_cpu(network, "bfloat16")
    torch.testing.assert_close(network(inputs).float(), expected, atol=0.01, rtol=0)


@torch.no_grad()
def test_a_search_leaves_a_trained_model_alone_and_follows_its_weights(make):
    system = make("t5", max_length=4)
    generator = system.generator(Hardware(CPU))
    batch = batch_of(system, ROWS)
    before = system.model(batch).log_p
    first = list(generator.search(ROWS, 1))
    assert torch.equal(system.model(batch).log_p, before)
    assert list(generator.search(ROWS, 1)) == first
    system.model.network.decoder.block[0].layer[0].SelfAttention.o.weight.neg_()
    assert list(generator.search(ROWS, 1)) != first


def test_a_model_that_trains_in_float32_decodes_in_it(make):
    assert make("t5", precision="float32").generator(Hardware(CPU)).precision == "float32"
    assert make("t5").generator(Hardware(CPU)).precision == cpu.precision_on_cpu("t5")


def test_a_stored_run_keeps_its_float32():
    run = Path(__file__).parents[1] / "releases/0.2.0/runs/t5"
    assert load_generator(run, {}, Hardware(CPU)).precision == "float32"


@pytest.mark.parametrize("asked", ["auto", "float32"])
def test_a_prompted_run_records_its_precision(sample, tmp_path, monkeypatch, asked):
    monkeypatch.setenv(cpu.PRECISION_VARIABLE, asked)
    settings = {"weights": save_tiny(tmp_path / "model", "t5"), "max_length": 2, "beam": 1}
    qgbench.run_baseline(
        "flan-t5", data=sample, settings=settings, out=tmp_path / "run", device="cpu"
    )
    recorded = json.loads((tmp_path / "run/run.json").read_text())["hardware"]["precision"]
    network = load_generator(tmp_path / "run", {}, Hardware(CPU)).model.network
    assert network.lm_head(torch.zeros(1, 16)).dtype == getattr(torch, recorded)
    assert recorded == cpu.precision_on_cpu("t5")
