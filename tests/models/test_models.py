import pytest
import torch

from qgbench.decoding.search import beam_search
from qgbench.models import deferred
from qgbench.models.base import PAD
from qgbench.models.hardware import Hardware
from qgbench.models.pointer import network as pointer
from qgbench.models.seq2seq import network as seq2seq
from qgbench.training.trainer import Trainer
from tests.helpers import own_row
from tests.models.helpers import (
    CPU,
    RECURRENT,
    batch_of,
    best_questions,
    distinct_rows,
    overfitting,
    stepwise,
)


def search(system, rows, beam):
    codec = system.codec
    options = {"max_length": 10, "length_penalty": 1, "end": codec.end, "banned": codec.banned}
    found = beam_search(system.model, batch_of(system, rows), beam=beam, **options)
    return [max(hypotheses, key=lambda h: h.score(1)) for hypotheses in found]


@pytest.mark.slow
def test_it_overfits_a_tiny_set(make, name, rows):
    tiny = distinct_rows(rows)
    system = make(
        name, on=tiny, steps=150 if name in RECURRENT else 250, batch_size=16, **overfitting(name)
    )
    examples, settings = [system.codec.encode(row) for row in tiny], system.settings.training
    *_, (_, (loss, tokens, _)) = Trainer(system.model, examples, settings, Hardware(CPU), 1).steps()
    assert loss / tokens < 0.05
    questions = best_questions(system.generator(Hardware(CPU), 0), tiny)
    assert questions == [row["question"] for row in tiny]


@torch.no_grad()
def test_steps_sum_to_one_and_equal_teacher_forcing(make, name, rows):
    system = make(name)
    batch = batch_of(system, rows[::31])
    log_p = stepwise(system.model, batch)
    torch.testing.assert_close(log_p.exp().sum(-1), torch.ones(log_p.shape[:2]))
    gold = log_p.gather(-1, batch["target"][..., None])[..., 0][batch["target"] != PAD]
    torch.testing.assert_close(gold, system.model(batch).log_p, atol=1e-4, rtol=0)


def test_output_does_not_depend_on_the_batch(make, name):
    system = make(name)
    short = own_row("Otters eat fish.", "fish")
    long = own_row("Traders sell " + "wool and salt, " * 21 + "and glass.", "wool and salt, wool")
    (alone,), (beside, _) = search(system, [short], 4), search(system, [short, long], 4)
    assert alone.ids == beside.ids
    assert alone.log_probability == pytest.approx(beside.log_probability, abs=1e-4)


@torch.no_grad()
def test_beam_one_is_greedy(make, name, rows):
    system = make(name)
    memory, state = system.model.start(batch_of(system, rows[:1]))
    ids, end = [PAD], system.codec.end
    while ids[-1] != end and len(ids) < 10:
        log_p, state = system.model.step(memory, state, torch.tensor([ids[-1:]]))
        log_p[..., [*system.codec.banned, *[end] * (len(ids) == 1)]] = -torch.inf
        ids.append(int(log_p.argmax()))
    assert search(system, rows[:1], 1)[0].ids == [token for token in ids[1:] if token != end]


@pytest.mark.parametrize("name", RECURRENT)
def test_gradients_equal_plain_autograd(make, name, rows, monkeypatch):
    system = make(name)
    batch, weights = batch_of(system, rows[:9]), list(system.model.parameters())
    fast = torch.autograd.grad(system.model(batch).log_p.sum(), weights)
    for module in (pointer, seq2seq):
        monkeypatch.setattr(module, "for_one_loop", lambda _: deferred.plain)

    def plain(queries, words, gold):
        return -torch.nn.functional.cross_entropy(queries @ words.T, gold, reduction="none")

    monkeypatch.setattr(seq2seq, "gold_log_softmax", plain)
    expected = torch.autograd.grad(system.model(batch).log_p.sum(), weights)
    torch.testing.assert_close(fast, expected, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("name", RECURRENT)
def test_gradients_in_bfloat16_point_the_same_way(make, name, rows):
    system = make(name)
    batch, weights = batch_of(system, rows[:9]), list(system.model.parameters())
    exact = torch.autograd.grad(system.model(batch).log_p.sum(), weights)
    with torch.autocast("cpu", torch.bfloat16):
        log_p = system.model(batch).log_p
    # The attention's query and bias move all scores nearly alike, so their gradients almost cancel.
    noise = 0.001 * max(gradient.norm() for gradient in exact)
    for rough, expected in zip(torch.autograd.grad(log_p.sum(), weights), exact, strict=True):
        assert (rough - expected).norm() <= 0.05 * expected.norm() + noise


@pytest.mark.parametrize("name", [*RECURRENT, "unilm", "unilm-wt"])
@torch.no_grad()
def test_a_step_never_reads_a_value_on_the_host(make, name, rows):
    """Meta tensors have no values, so anything that would make a GPU wait fails on them."""
    system = make(name)
    memory, state = system.model.start(batch_of(system, rows[:3]))
    memory, state = ({k: v.to("meta") for k, v in part.items()} for part in (memory, state))
    tokens = torch.zeros(3, 1, dtype=torch.long, device="meta")
    assert system.model.to("meta").step(memory, state, tokens)[0].shape[:2] == (3, 1)


@pytest.mark.parametrize("name", ["pointer-wt", "ass2s", "unilm", "unilm-wt", "t5"])
def test_bfloat16_stays_close(make, name, rows):
    system = make(name)
    batch = batch_of(system, rows[:3])
    exact = system.model(batch).log_p
    with torch.autocast("cpu", torch.bfloat16):
        rough = system.model(batch).log_p
        assert search(system, rows[:1], 2)[0].ids
    rough.sum().backward()
    torch.testing.assert_close(rough, exact, atol=0.25, rtol=0)


@pytest.mark.parametrize("name", ["pointer-wt", "ass2s"])
def test_recurrent_layers_run_outside_a_gpus_autocast(make, name, rows):
    system, seen = make(name), []
    for layer in system.model.modules():
        if isinstance(layer, torch.nn.RNNBase):
            layer.register_forward_hook(lambda *_: seen.append(torch.is_autocast_enabled("cuda")))
    torch.set_autocast_enabled("cuda", True)  # the context manager would need a GPU
    try:
        system.model(batch_of(system, rows[:3]))
    finally:
        torch.set_autocast_enabled("cuda", False)
    assert set(seen) == {False}


@pytest.mark.parametrize("name", RECURRENT)
def test_a_far_answer_gets_a_window(make, name):
    system = make(name)
    row = own_row("Traders sell " + "wool and " * 99 + "otters" + " or wool" * 50 + ".", "otters")
    source = system.codec.encode(row)["source"]
    marker = "<a>" if getattr(system.settings.model, "mask_answer", False) else "otter"
    assert len(source) == 128
    assert any(system.codec.words[index].startswith(marker) for index in source[60:68])


@pytest.mark.parametrize("name", ["pointer", "pointer-wt", "unilm-wt"])
@pytest.mark.parametrize("action", [0, 1, -1])
def test_unknown_words_and_a_saturated_switch_stay_finite(make, name, action):
    system = make(name)
    *_, bias = system.model.get_submodule("f1" if name == "unilm-wt" else "switch").parameters()
    bias.data.fill_(-200)[action] = 200
    batch = batch_of(system, [own_row("A zebra grazed.", "grazed", "What did a zebra idly do?")])
    assert batch["target"].eq(system.codec.unknown).any()
    log_p = system.model(batch).log_p
    log_p.sum().backward()
    assert log_p.min() > -1000
    assert all(weight.grad.isfinite().all() for weight in system.model.parameters())


@torch.no_grad()
def test_a_word_gets_the_sum_of_its_actions_and_positions(make):
    system = make("pointer-wt")
    system.model.switch.weight.zero_()
    system.model.switch.bias.zero_()
    system.model.attention.v.zero_()
    batch = batch_of(system, [own_row("Quux saw the quux or the fox", "fox")])
    memory, state = system.model.start(batch)
    p = system.model.step(memory, state, torch.tensor([[PAD]]))[0].exp()[0, 0]
    third_per_position = 1 / 3 / batch["source"].size(1)
    assert p[batch["copies"][0, 0]] == pytest.approx(2 * third_per_position)
    assert (
        2 * third_per_position < p[system.codec.words.index("the")] < 2 * third_per_position + 0.03
    )


@pytest.mark.parametrize("layers", [1, 4])
def test_the_keyword_net_is_the_papers_and_covers_only_the_answer(make, layers):
    system = make("ass2s")
    rows = [
        own_row("Otters eat fish.", "fish"),
        own_row("Otters eat very old fish.", "very old fish"),
    ]
    memory, state = system.model.start(batch_of(system, rows))
    contexts = 20 * torch.randn_like(state["s"])
    found = seq2seq.keywords(contexts, memory, layers)
    for row, words in enumerate([1, 3]):
        answer, o = memory["answer"][row, :words], contexts[row]
        for _ in range(layers):
            o = (o @ answer.T).softmax(-1) @ answer
        torch.testing.assert_close(found[row], o)


@pytest.mark.parametrize(
    ("name", "sees_place", "sees_words"),
    [
        ("seq2seq", False, True),
        ("seq2seq-ap", True, True),
        ("ass2s-no-decoder", True, False),
        ("ass2s", True, True),
    ],
)
def test_what_each_model_learns_of_the_answer(make, name, sees_place, sees_words):
    system = make(name)

    def output(goods, answer):
        return system.model(
            batch_of(system, [own_row(f"Merchants sell {goods} and glass.", answer)])
        ).log_p

    assert (not torch.equal(output("wool", "wool"), output("wool", "glass"))) == sees_place
    assert (not torch.equal(output("wool", "wool"), output("salt", "salt"))) == sees_words


def test_copied_words_get_their_case_and_inflection(make):
    system = make("pointer-wt")
    question = "Who founded the McAdam factories in Norway?"
    row = own_row("The workers found a McAdam factory in Norway.", "workers", question)
    assert system.codec.decode(row, system.codec.encode(row)["target"][:-1]) == question


def test_word_placeholders_let_part_of_a_name_and_a_number_be_asked_about(make):
    codec, question = make("ass2s", entity_unit="word").codec, "When did Aho found Oslo?"
    row = own_row("Ingrid Aho founded Oslo in 1904.", "1904", question)
    row["passage_ner"] = ["PERSON", "PERSON", "O", "GPE", "O", "DATE", "O"]
    codec.words += ["PERSON_1", "PERSON_2", "GPE_1", "DATE_1"]
    codec = type(codec)(codec.settings, {"words": list(dict.fromkeys(codec.words)), "capitals": []})
    example = codec.encode(row)
    assert [codec.words[i] for i in example["target"][2:5]] == ["PERSON_2", "found", "GPE_1"]
    assert [codec.words[i] for i in example["answer"]] == ["DATE_1"]
    assert codec.decode(row, example["target"][:-1]) == question


@pytest.mark.parametrize("attend", ["before", "after"])
@torch.no_grad()
def test_only_attending_after_lets_the_context_follow_the_previous_word(make, rows, attend):
    system = make("ass2s", attend=attend)
    batch = batch_of(system, rows[:2])
    start = system.model.start(batch)
    one, other = (system.model.step(*start, torch.full((2, 1), word))[1]["c"] for word in (5, 6))
    assert one.equal(other) == (attend == "before")
    gold = stepwise(system.model, batch).gather(-1, batch["target"][..., None])[..., 0]
    torch.testing.assert_close(gold[batch["target"] != PAD], system.model(batch).log_p)


def test_a_stray_placeholder_is_dropped_and_counted(make):
    codec = make("ass2s", entity_unit="mention").codec
    ids = codec.vocabulary.encode("who founded ORG_1 GPE_1 ?".split())
    assert codec.decode(own_row("Monks left New York.", "Monks"), ids) == "Who founded New York?"
    assert codec.dropped_placeholders == 1
