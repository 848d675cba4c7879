"""These need a GPU, and neither spaCy nor a network: their rows come from a toy tagger."""

from itertools import islice

import pytest
import torch

from qgbench.annotate.columns import annotate
from qgbench.annotate.tagger import Tags
from qgbench.models.base import collate
from qgbench.models.hardware import Hardware
from qgbench.training.baselines import load_baseline
from qgbench.training.checkpoints import load_checkpoint, save_checkpoint
from qgbench.training.settings import resolve
from qgbench.training.system import new_system
from qgbench.training.trainer import Trainer
from tests.helpers import split_rows
from tests.models.helpers import TRAINED, best_questions, distinct_rows, overfitting

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
GPU, CPU = torch.device("cuda"), torch.device("cpu")


class ToyTagger:
    def tag(self, texts, entities):
        return [Tags(["VBD" if t.endswith("ed") else "NN" for t in x.tokens], []) for x in texts]


@pytest.fixture(scope="module")
def rows():
    source = [row.columns() for row in split_rows("sample", "train")]
    return annotate(distinct_rows(source), ToyTagger(), ())


def make(name, rows, **overrides):
    baseline = load_baseline(name)
    values = baseline.preset("smoke") | overfitting(name) | overrides
    system = new_system(resolve(baseline.model, values, name), rows, 1)
    return system, [system.codec.encode(row) for row in rows]


@pytest.mark.parametrize("name", TRAINED)
def test_the_gpu_agrees_with_the_cpu(name, rows):
    system, examples = make(name, rows)
    expected = system.model.eval()(collate(examples, CPU)).log_p
    found = system.model.to(GPU)(collate(examples, GPU)).log_p
    torch.testing.assert_close(found.cpu(), expected, atol=0.02, rtol=0)


@pytest.mark.parametrize(
    ("name", "compiled"),
    [*((name, False) for name in TRAINED), ("pointer-wt", True), ("ass2s", True)],
)
def test_it_overfits_in_mixed_precision(name, compiled, rows):
    system, examples = make(name, rows, steps=200, compile=compiled)
    settings, hardware = system.settings.training, Hardware(GPU)
    trainer = Trainer(system.model.to(GPU), examples, settings, hardware, 1)
    list(trainer.steps())
    assert trainer.graphs.captured
    questions = best_questions(system.generator(hardware, 0), rows)
    assert [q.lower() for q in questions] == [row["question"].lower() for row in rows]


def trainer_of(name, rows, **overrides):
    system, examples = make(name, rows, **{"steps": 40, "batch_size": 5} | overrides)
    return Trainer(system.model.to(GPU), examples, system.settings.training, Hardware(GPU), 1)


def totals_of(trainer, done=0):
    return torch.stack([totals for _, totals in trainer.steps(done)]).cpu()


@pytest.mark.parametrize("name", TRAINED)
def test_graphs_give_the_eager_losses(name, rows):
    options = {"learning_rate": 0.002, "warmup": 0.5}  # a rate frozen into a graph would show
    graphed = trainer_of(name, rows, **options)
    found, expected = (
        totals_of(graphed),
        totals_of(trainer_of(name, rows, cuda_graphs=False, **options)),
    )
    assert len(graphed.graphs.captured) > 1
    assert found[:, 1:].equal(expected[:, 1:])
    torch.testing.assert_close(found[:, 0], expected[:, 0], rtol=0.02, atol=0)
    loss = found[:, 0] / found[:, 1]
    assert loss[-8:].mean() < 0.9 * loss[:8].mean()


def test_each_replay_draws_masks_of_its_own_step(rows):
    trainer = trainer_of("unilm", rows, masking="in-place", mask_rate=0.5)
    every = list(range(len(rows)))
    masked = [int(trainer.step(step, every)[1]) for step in [*range(1, 9)] * 2]
    assert masked[:8] == masked[8:]
    assert len(set(masked)) > 3


def test_a_graphed_run_resumes(rows, tmp_path):
    whole, resumed = (trainer_of("pointer-wt", rows, learning_rate=0.002) for _ in range(2))
    list(islice(whole.steps(), 20))
    save_checkpoint(tmp_path / "state", whole.model, {}, whole.optimizer)
    load_checkpoint(tmp_path / "state", resumed.model, resumed.optimizer)
    torch.testing.assert_close(totals_of(resumed, 20), totals_of(whole, 20), rtol=0.01, atol=0)


@pytest.mark.parametrize("wait", [lambda x: x.sum().item(), lambda _: torch.cuda.synchronize()])
def test_a_step_that_cannot_be_captured_runs_eagerly(rows, wait, caplog):
    expected = totals_of(trainer_of("pointer-wt", rows, learning_rate=0.002))
    trainer = trainer_of("pointer-wt", rows, learning_rate=0.002)
    trainer.model.switch.register_forward_hook(lambda _, __, output: [wait(output), None][1])
    torch.testing.assert_close(totals_of(trainer), expected, rtol=0.02, atol=0)
    assert caplog.text.count("can't be captured") == 1
    assert torch.rand(3, device=GPU).min() >= 0  # the generator still works


@pytest.mark.parametrize("name", [name for name in TRAINED if name != "t5"])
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
