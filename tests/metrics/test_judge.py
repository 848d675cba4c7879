import itertools
import subprocess
import sys
import threading
from collections import Counter

import pytest
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

import qgbench
from qgbench import QGBenchError
from qgbench.metrics.judge.judge import Judge
from qgbench.metrics.judge.rubric import QGEVAL, prompt_for, score_of
from qgbench.metrics.metric import Segment
from qgbench.metrics.registry import choose_metrics
from tests.decoding.conftest import chat, start_chat  # noqa: F401
from tests.helpers import wait_for, write_lines

PASSAGE = "Ebba Lund mended the weir at Aldmoor in 1901."
ROWS = [
    {"id": str(n), "context": PASSAGE, "answer": "Ebba Lund", "prediction": f"Who did job {n}?"}
    for n in range(12)
]


@pytest.fixture
def server(chat, empty_home):  # noqa: F811
    chat.respond = lambda request: "Yes." if job_in(request) < 9 else "No."
    return chat


def job_in(request):
    return int(request["messages"][0]["content"].split("job ")[1].partition("?")[0])


def judged(server, **options):
    usual = {"judge_model": "any", "judge_url": server.url, "judge_rubric": "clarity"}
    return qgbench.score(ROWS, metrics="judge", **usual | options)


def clarity(scores):
    return scores.protocols["row"].values()["judge_clarity"]


@pytest.mark.parametrize(
    ("reply", "score"),
    [
        ("yes", 100),
        ("**Partly.**", 50),
        ("No, the passage has no date.", 0),
        ("<think>No. Or yes?</think>\nYes", 100),
        ("It names the weir.\n\nVerdict: partially", 50),
        ("No doubt it is.", None),
        ("Yes.\nNo.", None),
        ("<think>Yes", None),
    ],
)
def test_a_reply_is_read_as_one_verdict_or_none(reply, score):
    assert score_of(reply) == score


def test_a_rerun_makes_no_call(server):
    scores = judged(server, judge_rubric=None)
    assert [scores.protocols["row"].values()[f"judge_{name}"] for name in QGEVAL] == [75] * 7
    assert len(server.requests) == 7 * 12
    assert clarity(judged(server)) == 75
    assert len(server.requests) == 7 * 12
    judged(server, judge_model="another")
    assert len(server.requests) == 8 * 12


def test_calls_run_at_once(server):
    together = threading.Barrier(4, timeout=30)
    server.respond = lambda request: "yes" if together.wait() >= 0 else None
    assert clarity(judged(server, judge_concurrency=4)) == 100


def test_the_signature_covers_the_model_and_the_rubric_but_has_no_address(server, tmp_path):
    def signature(criterion, **options):
        (tmp_path / "mine.toml").write_text(f'hard = "{criterion}"')
        row = judged(server, judge_rubric=tmp_path / "mine.toml", **options).protocols["row"]
        assert row.values()["judge_hard"] == 75
        return row.signature

    signatures = {signature("Hard?"), signature("Deep?"), signature("Hard?", judge_model="other")}
    assert len(signatures) == 3
    assert "127.0.0.1" not in str(signatures)


def test_it_survives_rate_limits_and_counts_what_it_cant_rate(server):
    tries = Counter()

    def respond(request):
        job = job_in(request)
        tries[job] += 1
        if (job, tries[job]) == (3, 3):
            return b'{"choices": [{"mess'
        if tries[job] < 3:
            return 429, {"error": {"message": "Slow down"}}
        faults = {0: "I would rather not.", 1: b"<html>", 2: (400, {"error": "Filtered"})}
        return faults.get(job, "yes" if job < 9 else "no")

    server.respond = respond
    scores = judged(server, judge_concurrency=1)
    assert clarity(scores) == pytest.approx(100 * 6 / 9)
    assert "Left out of judge_clarity: 3 rows that couldn't be rated." in scores.warnings


def test_after_a_kill_no_finished_call_is_repeated(server, tmp_path):
    calls, released, finished = itertools.count(), threading.Event(), []

    def respond(request):
        if next(calls) < 5:
            finished.append(job_in(request))
        else:
            released.wait(60)
        return "yes"

    server.respond = respond
    command = [sys.executable, "-m", "qgbench", "score", write_lines(tmp_path / "q.jsonl", ROWS)]
    command += ["--judge-model=any", f"--judge-url={server.url}", "--judge-rubric=clarity"]
    with subprocess.Popen([*command, "--judge-concurrency=3"]) as killed:
        wait_for(lambda: len(server.requests) == 5 + 3)
        killed.kill()
    released.set()
    assert clarity(judged(server)) == 100
    assert sorted([*finished, *map(job_in, server.requests[8:])]) == list(range(12))


def test_a_key_goes_only_where_it_is_named(server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "not-for-this-server")
    monkeypatch.setenv("MINE", "for-this-server")
    judged(server)
    judged(server, judge_model="other", judge_key_variable="MINE")
    sent = [headers["Authorization"] for headers in server.headers]
    assert sent == [None] * 12 + ["Bearer for-this-server"] * 12


@pytest.mark.parametrize(
    ("reply", "options", "message"),
    [
        ((401, {"error": "Who are you?"}), {}, "answered 401.*Who are you.*--judge-key-variable"),
        ("Perhaps.", {}, "No question could be rated for judge_clarity"),
        ("yes", {"judge_model": None}, "--judge-model"),
        ("yes", {"judge_rubric": "clarty"}, "Did you mean 'clarity'"),
        ("yes", {"judge_concurrency": 0}, "from 1 to 256"),
        ("yes", {"judge_url": "http://me:secret@127.0.0.1/v1"}, "--judge-url must be like"),
    ],
)
def test_faults_name_their_remedy(server, reply, options, message):
    server.respond = lambda request: reply
    with pytest.raises(QGBenchError, match=message):
        judged(server, **options)


def test_all_takes_the_judge_only_with_its_model():
    assert "judge" not in choose_metrics(["all"])
    assert "judge" in choose_metrics(["all", "judge"])


def local_scores(model, questions, rubric):
    judge = Judge(judge_model=model, judge_rubric=rubric)
    segments = [Segment(question, (), "", PASSAGE, "Ebba Lund") for question in questions]
    return segments, judge.formula(judge.count(segments))[f"judge_{rubric}"].tolist()


@pytest.mark.slow
def test_an_instruction_tuned_model_prefers_the_question_that_fits(empty_home):
    questions = ["Who mended the weir?", "How many moons has Mars?", ""]
    _, (fitting, other, empty) = local_scores("google/flan-t5-base", questions, "relevance")
    assert fitting > other + 20
    assert empty == 0


@pytest.mark.slow
def test_a_chat_models_score_weighs_its_verdicts_whatever_the_batch(empty_home):
    model = "HuggingFaceTB/SmolLM2-135M-Instruct"
    segments, scores = local_scores(model, ["Who?", "Who mended the old weir?"], "clarity")
    tokenizer = AutoTokenizer.from_pretrained(model)
    network = AutoModelForCausalLM.from_pretrained(model, dtype=torch.float32)
    messages = [{"role": "user", "content": prompt_for(segments[0], QGEVAL["clarity"])}]
    inputs = tokenizer.apply_chat_template(
        messages, add_generation_prompt=True, return_tensors="pt"
    )
    shares = network(**inputs).logits[0, -1].softmax(0).tolist()
    yes, partly, no = (
        sum(shares[tokenizer.encode(form)[0]] for form in (w, w.title(), f" {w}", f" {w.title()}"))
        for w in ("yes", "partly", "no")
    )
    assert scores[0] == pytest.approx((100 * yes + 50 * partly) / (yes + partly + no), abs=0.01)
