"""These need a GPU, and neither spaCy nor a network: their rows come from a toy tagger."""

import pytest
import torch

from qgbench.annotate.columns import annotate
from qgbench.annotate.tagger import Tags
from qgbench.data.recipes import load_recipe
from qgbench.data.sources import Sources
from qgbench.data.splits import split_rows
from qgbench.training.baselines import baseline_names, load_baseline
from qgbench.training.batches import collate
from qgbench.training.decoding import decode
from qgbench.training.hardware import Hardware
from qgbench.training.settings import resolve
from qgbench.training.system import new_system
from qgbench.training.trainer import Trainer
from tests.models.helpers import overfitting

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
GPU, CPU = torch.device("cuda"), torch.device("cpu")


class ToyTagger:
    def tag(self, texts, entities):
        return [Tags(["VBD" if t.endswith("ed") else "NN" for t in x.tokens], []) for x in texts]


@pytest.fixture(scope="module")
def rows():
    recipe = load_recipe("sample")
    source = [row.columns() for row in split_rows(recipe, Sources(recipe), "train")]
    return annotate(source[:32:2], ToyTagger(), ())


def make(name, rows, **overrides):
    baseline = load_baseline(name)
    values = baseline.preset("smoke") | overfitting(name) | overrides
    system = new_system(resolve(baseline.model, values, name), rows, 1)
    return system, [system.codec.encode(row) for row in rows]


@pytest.mark.parametrize("name", baseline_names())
def test_the_gpu_agrees_with_the_cpu(name, rows):
    system, examples = make(name, rows)
    expected = system.model.eval()(collate(examples, CPU))
    found = system.model.to(GPU)(collate(examples, GPU))
    torch.testing.assert_close(found.cpu(), expected, atol=0.02, rtol=0)


@pytest.mark.parametrize(
    ("name", "compiled"),
    [*((name, False) for name in baseline_names()), ("pointer-wt", True), ("ass2s", True)],
)
def test_it_overfits_in_mixed_precision(name, compiled, rows):
    system, examples = make(name, rows, steps=200, compile=compiled)
    settings, hardware = system.settings.training, Hardware(GPU)
    list(Trainer(system.model.to(GPU), examples, settings, hardware, 1).steps())
    (questions,) = decode(system.model, system.codec, rows, settings, hardware, [0])
    assert [q.lower() for q in questions] == [row["question"].lower() for row in rows]


@pytest.mark.parametrize("name", [name for name in baseline_names() if name != "t5"])
@torch.no_grad()
def test_a_decoding_step_never_waits_for_the_host(name, rows):
    system, examples = make(name, rows)
    batch = collate(examples, GPU)
    with Hardware(GPU).autocast():
        memory, state = system.model.to(GPU).eval().start(batch)
        torch.cuda.set_sync_debug_mode("error")
        try:
            log_p, _ = system.model.step(memory, state, batch["target"][:, :1])
        finally:
            torch.cuda.set_sync_debug_mode("default")
    assert log_p.exp().sum(-1).cpu().flatten().tolist() == pytest.approx([1] * len(rows), abs=1e-3)
