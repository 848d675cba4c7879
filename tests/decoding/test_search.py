from itertools import product

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from qgbench.decoding import search
from qgbench.decoding.search import Hypothesis, beam_search
from qgbench.models.base import END, PAD, UNK
from qgbench.training.batches import training_order

WORDS, LONGEST = (3, 4, 5), 5


class Toy:
    """Each row has its own table of probabilities, given the last two tokens."""

    def __init__(self, seed, rows=3):
        scores = 2 * torch.randn(rows, 6, 6, 6, generator=torch.Generator().manual_seed(seed))
        self.table = scores.log_softmax(-1)

    def start(self, batch):
        return {"row": batch["source"]}, {"before": torch.zeros_like(batch["source"])}

    def step(self, memory, state, tokens):
        return self.table[memory["row"], state["before"], tokens], {"before": tokens}

    def every_question(self, row):
        for ids in (ids for size in range(1, LONGEST) for ids in product(WORDS, repeat=size)):
            path = [PAD, PAD, *ids, END]
            steps = (self.table[row, *path[at : at + 3]] for at in range(len(ids) + 1))
            yield Hypothesis(list(ids), float(sum(steps)))

    def search(self, **options):
        batch = {"source": torch.arange(len(self.table))[:, None]}
        return beam_search(self, batch, max_length=LONGEST, end=END, banned=(PAD, UNK), **options)


def best(hypotheses, penalty):
    return max(hypotheses, key=lambda hypothesis: hypothesis.score(penalty)).ids


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("no_repeat", [0, 1, 2])
def test_a_wide_beam_equals_exhaustive_search(seed, no_repeat):
    def allowed(ids):
        grams = [tuple(ids[at : at + no_repeat]) for at in range(len(ids) - no_repeat + 1)]
        return not no_repeat or len(set(grams)) == len(grams)

    toy = Toy(seed)
    for row, found in enumerate(toy.search(beam=400, length_penalty=3, no_repeat=no_repeat)):
        everything = [h for h in toy.every_question(row) if allowed(h.ids)]
        for penalty in (0, 1, 3):
            assert best(found, penalty) == best(everything, penalty)


@pytest.mark.parametrize("seed", range(6))
def test_the_several_best_are_found(seed):
    def five_best(hypotheses):
        return [h.ids for h in sorted(hypotheses, key=lambda h: -h.score(1))[:5]]

    toy = Toy(seed)
    for row, found in enumerate(toy.search(beam=400, length_penalty=1, wanted=5)):
        assert five_best(found) == five_best(toy.every_question(row))


@given(st.integers(0, 1000), st.integers(1, 4))
def test_one_search_serves_every_smaller_penalty(seed, beam):
    toy = Toy(seed)
    shared, own = (toy.search(beam=beam, length_penalty=penalty) for penalty in (3, 0.5))
    assert [best(found, 0.5) for found in shared] == [best(found, 0.5) for found in own]


@pytest.mark.parametrize("seed", range(10))
def test_checking_as_seldom_as_on_a_gpu_changes_nothing(seed, monkeypatch):
    expected = Toy(seed).search(beam=3, length_penalty=0.5)
    monkeypatch.setattr(search, "_CPU_CHECKS_EVERY", 3)
    assert Toy(seed).search(beam=3, length_penalty=0.5) == expected


@given(st.integers(1, 9000), st.integers(1, 6))
def test_the_blocked_top_k_is_exact(width, k):
    values = torch.randperm(2 * width, generator=torch.Generator().manual_seed(width)).view(2, -1)
    values[0, -1] = 2 * width  # the largest is in the ragged end
    assert all(map(torch.equal, search._top(values, k), values.topk(min(k, width))))


def test_the_penalty_is_gnmts():
    assert Hypothesis([7] * 6, -8.0).score(2) == -8 / ((5 + 7) / 6) ** 2


@given(st.lists(st.tuples(st.integers(1, 60), st.integers(1, 9)), min_size=1), st.integers(1, 5))
def test_an_epoch_holds_each_row_once(lengths, size):
    examples = [{"source": [1] * source, "target": [1] * target} for source, target in lengths]
    order, batches = training_order(examples, size, seed=3), -(-len(examples) // size)
    first, second = ([next(order) for _ in range(batches)] for _ in range(2))
    assert sorted(index for batch in first for index in batch) == list(range(len(examples)))
    assert next(training_order(examples, size, seed=3, skip=batches)) == second[0]
