"""Prompted models, sampling, and baselines that aren't trained."""

import json
from collections import Counter

import pytest
import torch
from transformers import AutoModelForCausalLM, AutoModelForSeq2SeqLM

import qgbench
from qgbench import QGBenchError
from qgbench.decoding.sampling import _drawn
from qgbench.generation.passages import Passage
from qgbench.models.hardware import Hardware
from qgbench.models.prompted.prompts import Prompts, PromptSettings, as_text
from qgbench.runs.loading import load_generator
from qgbench.training.baselines import load_baseline
from tests.helpers import RAIN, ROWS, SHIP, read_lines
from tests.models.helpers import CPU, best_questions, save_decoder, save_tiny

TEXT = f"{RAIN} {SHIP}"
CHAT = "{% for m in messages %}[{{ m.role }}]{{ m.content }}{% endfor %}[assistant]"
PLAIN = {"template": "Ask of {answer}: {passage}", "max_length": 8}


def row(text, answer):
    return Passage("x", "", text, (text.index(answer), text.index(answer) + len(answer))).columns()


@pytest.mark.parametrize(
    ("name", "prompt", "reply"),
    [
        ("lmqg-t5", "generate question: It fell in <hl> 1453 <hl>.", "When?"),
        ("lmqg-bart", "It fell in <hl> 1453 <hl>.", "When?"),
        ("mrm8488-t5", "answer: 1453  context: It fell in 1453.", "question: When?"),
        ("iarfmoose-t5", "<answer> 1453 <context> It fell in 1453.", "When?"),
    ],
)
def test_each_family_gets_its_own_prompt(name, prompt, reply):
    values = {k: v for k, v in load_baseline(name).settings.items() if k != "max_length"}
    prompts = Prompts(PromptSettings(**values), [], len)
    assert as_text(prompts.of(row("It fell in 1453.", "1453"))[0]) == prompt
    assert prompts.question(reply, False) == "When?"


def test_a_passage_that_looks_like_a_field_stays_text():
    prompts = Prompts(PromptSettings(weights="x", template='{"a": {answer}} {passage}'), [], len)
    assert as_text(prompts.of(row("{answer} fell.", "fell"))[0]) == '{"a": fell} {answer} fell.'


@pytest.mark.parametrize("kind", ["llama", "gpt2", "chat", "t5", "bart"])
def test_greedy_search_gives_what_transformers_does(kind, tmp_path, monkeypatch):
    monkeypatch.setenv("QGBENCH_CPU_PRECISION", "float32")
    torch.manual_seed(0)
    if seq2seq := kind in ("t5", "bart"):
        name = save_tiny(tmp_path, kind)
    else:
        name = save_decoder(
            tmp_path, **{"chat_template": CHAT} if kind == "chat" else {"kind": kind}
        )
    generator = load_generator(name, PLAIN, Hardware(CPU))
    rows = [row(TEXT, "Aho"), row(SHIP, "near Oslo"), row(RAIN, "1901")]
    found = {at: h[0].ids for batch in generator.search(rows, 1) for at, h in batch.items()}
    network = (AutoModelForSeq2SeqLM if seq2seq else AutoModelForCausalLM).from_pretrained(name)
    for at, each in enumerate(rows):
        source = generator.codec.encode(each)["source"]
        assert generator.codec.tokenizer.decode(source).startswith("[user]Ask") == (kind == "chat")
        opening = {"decoder_input_ids": torch.tensor([[2, 0]])} if seq2seq else {}
        made = network.generate(
            torch.tensor([source]), max_new_tokens=8, min_new_tokens=1, **opening
        )
        assert found[at] == made[0, 2 if seq2seq else len(source) :].tolist()[: len(found[at])]
    assert max(map(len, found.values())) == 7


def test_sampling_is_seeded_whatever_the_batch(tmp_path):
    name = save_decoder(tmp_path)

    def sampled(seed, size):
        settings = PLAIN | {"temperature": 1, "top_p": 0.9, "decode_batch_size": size}
        return [
            q["question"]
            for q in qgbench.generate(ROWS, name, questions=2, settings=settings, seed=seed)
        ]

    assert sampled(1, 1) == sampled(1, 3) != sampled(2, 3)


def test_draws_follow_the_nucleus():
    logits = torch.tensor([0.1, 0.5, 0.3, 0.1]).log().expand(1, 800, -1)
    draws = (torch.arange(800, dtype=torch.float64)[None] + 0.5) / 800
    assert Counter(_drawn(logits, 0.75, draws)[0].tolist()) == {1: 500, 2: 300}


def test_a_long_passage_is_cut_around_its_answer(tmp_path, caplog):
    name, long = save_tiny(tmp_path), "It rained. " * 50 + SHIP + " It snowed." * 50
    settings, rows = (
        PLAIN | {"max_source": 80},
        [{"context": c, "answer": "Oslo"} for c in (long, SHIP)],
    )
    codec = load_generator(name, settings, Hardware(CPU)).codec
    assert len(ids := codec.encode(row(long, "Oslo"))["source"]) <= 80
    assert f"{SHIP} It snowed." in codec.tokenizer.decode(ids)
    assert len(list(qgbench.generate(rows, name, settings=settings))) == 2
    assert "1 passage had to be cut" in caplog.text


@pytest.mark.parametrize(
    ("model", "settings", "message"),
    [
        ("flan-t5", {"template": "Ask: {passage}"}, "template needs {answer}"),
        ("flan-t5", {"template": "{answer} {passage} {context}"}, "template has {context}"),
        ("flan-t5", {"top_p": 0.5}, "needs a temperature"),
        ("prompted", {}, "weights is missing"),
        ("pointer", {}, "must be trained first"),
        (lambda passage, answer: None, {}, "the model returned None"),
    ],
)
def test_a_fault_is_named(model, settings, message):
    with pytest.raises(QGBenchError, match=message):
        list(qgbench.generate(ROWS, model, settings=settings))


def test_a_users_file_runs_without_training(cli, sample, tmp_path):
    name, run = save_decoder(tmp_path / "lm"), tmp_path / "run"
    own = f'extends = "smollm2"\n[settings]\nweights = "{name}"\n'
    own += "examples = 1\nmax_length = 4\nmax_source = 999"
    (file := tmp_path / "mine.toml").write_text(own)
    cli("run-baseline", file, "--data", sample, "--out", run)
    record = json.loads((run / "run.json").read_text())
    assert (record["settings"]["max_source"], record["settings"]["input"]) == (999, "sentence")
    assert record["settings"]["template"] == "Text: {passage}\nAnswer: {answer}"
    (example,) = json.loads((run / "vocabulary.json").read_text())["examples"]
    assert example["id"] in qgbench.load(sample, "train").id.tolist()
    rows = qgbench.load(sample, "test").to_dict("records")
    again = best_questions(load_generator(run, {}, Hardware(CPU)), rows)
    assert again == [line["prediction"] for line in read_lines(run / "predictions.jsonl")]
    cli("leaderboard", "add", run, "--board", tmp_path / "board")
    entry = json.loads((tmp_path / "board/sample/mine.cpu.seed1/entry.json").read_text())
    assert entry["budget"] == "cpu preset, 1-shot"
    assert entry["command"].startswith("qgbench run-baseline mine.toml")
    file.write_text(own.replace("= 4", "= 5"))
    assert (
        "max_length is 4, not 5"
        in cli("run-baseline", file, "--data", sample, "--out", run, status=1).stderr
    )


@pytest.mark.parametrize("kind", ["t5", "bart"])
def test_sharing_the_source_changes_no_hypothesis(kind, tmp_path):
    generator = load_generator(save_tiny(tmp_path, kind), PLAIN | {"beam": 3}, Hardware(CPU))
    rows = [row(TEXT, "Aho"), row(SHIP, "near Oslo")]
    (shared,) = generator.search(rows, 1, 3)
    generator.model._shares = False
    (copied,) = generator.search(rows, 1, 3)
    for at, hypotheses in copied.items():
        assert [h.ids for h in shared[at]] == [h.ids for h in hypotheses]
        assert [h.score(0) for h in shared[at]] == pytest.approx([h.score(0) for h in hypotheses])


@pytest.mark.parametrize(
    ("said", "prefix"), [({}, "generate question:"), ({"add_prefix": False}, "")]
)
def test_lmqgs_configuration_says_whether_there_is_a_prefix(said, prefix, tmp_path):
    codec = load_generator(save_tiny(tmp_path, **said), {}, Hardware(CPU)).codec
    source = codec.tokenizer.decode(codec.encode(row(SHIP, "Oslo"))["source"])
    assert source.partition("The")[0].strip() == prefix
