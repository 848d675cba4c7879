import json
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

import pytest
import requests

import qgbench
from qgbench import QGBenchError
from tests.helpers import ROWS, free_port, read_lines, wait_for, write_lines

QUESTIONS = ["What is Aho?", "What is 1901?", "What is near Oslo?"]
TOO_LONG = {"object": "error", "message": "The prompt is over the context length.", "code": 400}


def openai_reasoning(request):
    """The o-series and GPT-5 refuse `max_tokens` and any sampling."""
    if "max_tokens" in request:
        said = "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."
        return 400, {"error": {"message": said, "param": "max_tokens"}}
    for name in {"temperature", "top_p"} & request.keys():
        return 400, {"error": {"message": f"This model takes no '{name}'.", "param": name}}
    return None


def gemini(request):
    """It refuses any field that it doesn't know, and wraps an error in a list."""
    for name in request.keys() - {"model", "messages", "max_tokens", "temperature", "top_p"}:
        return 400, [{"error": {"code": 400, "message": f"Unknown name {name}."}}]
    return None


def ollama(request):
    """It would ignore the newer name and `n` in silence. The mock refuses them, to be noticed."""
    if {"max_completion_tokens", "n"} & request.keys():
        return 400, {"error": "ignored"}
    return None


def vllm(request):
    """It serves one model, by a name that is a string."""
    if request["model"] != "any":
        return 404, {"object": "error", "message": f"The model {request['model']} does not exist."}
    return None


@pytest.mark.parametrize("service", [openai_reasoning, gemini, ollama, vllm])
def test_each_service_works_with_and_without_a_length(chat, service):
    chat.respond = service
    assert chat.ask() == QUESTIONS
    assert {name for request in chat.requests for name in request} == {"model", "messages"}
    assert chat.ask(max_length=900, concurrency=1) == QUESTIONS
    name = "max_completion_tokens" if service is openai_reasoning else "max_tokens"
    assert [request[name] for request in chat.requests[-3:]] == [900] * 3
    assert len(chat.requests) == (7 if service is openai_reasoning else 6)


def test_what_is_set_is_sent(chat):
    settings = chat.settings | {"temperature": 0.5, "top_p": 0.9, "send_seed": True}
    list(qgbench.generate(ROWS[:1], "server", settings=settings, questions=2, seed=3))
    sent = [(each["temperature"], each["top_p"], each["seed"]) for each in chat.requests]
    assert sent == [(0.5, 0.9, 300), (0.5, 0.9, 301)]


@pytest.mark.parametrize(
    ("service", "settings", "message"),
    [
        (openai_reasoning, {"temperature": 0}, "takes no 'temperature'.*Change what it names"),
        (gemini, {"send_seed": True}, '400: "Unknown name seed."'),
        (
            vllm,
            {"weights": "other"},
            '404: "The model other does not exist.". Check url and weights',
        ),
    ],
)
def test_a_refused_setting_stops_at_once_with_the_servers_reason(chat, service, settings, message):
    chat.respond = service
    with pytest.raises(QGBenchError, match=message):
        chat.ask(ROWS * 20, concurrency=1, **settings)
    assert len(chat.requests) <= 2


def test_requests_run_together_and_are_tried_again(chat):
    together = threading.Barrier(4, timeout=20)
    failures = [(429, {}), (500, {}), (503, {}), {"choices": []}]
    chat.respond = lambda request: failures[together.wait()] if len(chat.requests) <= 4 else None
    assert chat.ask([*ROWS, ROWS[0]]) == [*QUESTIONS, QUESTIONS[0]]
    assert len(chat.requests) == 8


def test_the_servers_own_pause_is_kept(chat, monkeypatch):
    pauses = []

    async def note(seconds):
        pauses.append(seconds)

    monkeypatch.setattr("qgbench.io.chat.anyio.sleep", note)
    chat.reply_headers = {"Retry-After": "7"}
    chat.respond = lambda request: (429, {"error": {"message": "Slow down."}})
    with pytest.raises(QGBenchError, match=r'"Slow down.". That is its rate limit') as error:
        chat.ask(ROWS[:1], retries=2)
    assert pauses == [7, 7]
    assert "Check url" not in str(error.value)


def test_the_timeout_bounds_a_reply_that_trickles(chat):
    def trickle():
        while True:
            yield b" "
            time.sleep(0.01)

    chat.respond = lambda request: (200, trickle())
    with pytest.raises(QGBenchError, match=r"didn't finish its reply within 0.3 seconds"):
        chat.ask(ROWS[:1], timeout=0.3, retries=0)


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        ((500, b"It broke."), 'answered 500: "It broke."'),
        (b"<html>", "something other than a chat completion"),
        ([], "something other than a chat completion"),
        ({"error": {"message": "No provider."}}, 'no choices: "No provider."'),
        ({"choices": [{"message": {"content": 5}}]}, "something other than a chat completion"),
        ({"choices": [{"message": {"content": None}, "finish_reason": "stop"}]}, "with no text"),
        (
            {"choices": [{"message": {"content": ""}, "finish_reason": "length"}]},
            "Raise max_length",
        ),
        ("<think>Who is it? Let me", "a reply with no question"),
    ],
)
def test_a_server_that_never_gives_a_question_is_an_error(chat, reply, message):
    chat.respond = lambda request: reply
    with pytest.raises(QGBenchError, match=message):
        chat.ask(retries=1)


@pytest.mark.parametrize(
    ("content", "question"),
    [
        ("<think>\nWhat is asked? A name.\n</think>\n\nWho saw it coming?", "Who saw it coming?"),
        ("Of course! Here's a question: Who saw it coming?", "Who saw it coming?"),
        ('**Question:** "Who saw it coming?"\nAnswer: Aho', "Who saw it coming?"),
        ('Who sang "Will It Rain?" at the pier?', 'Who sang "Will It Rain?" at the pier?'),
        ("Μια ερώτηση:\nΠοιος είδε την καταιγίδα;", "Ποιος είδε την καταιγίδα;"),
        ([{"type": "thinking", "thinking": "Why?"}, {"type": "text", "text": "Who?"}], "Who?"),
    ],
)
def test_the_question_is_found_in_a_reply(chat, content, question):
    chat.respond = lambda request: chat.completion(content)
    assert chat.ask(ROWS[:1]) == [question]


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        ((400, TOO_LONG), "over the context length"),
        ({"choices": [{"message": {"content": None, "refusal": "Not that."}}]}, "Not that."),
        ({"choices": [{"message": {}, "finish_reason": "content_filter"}]}, "content_filter"),
        ({"choices": []}, "no choices"),
    ],
)
def test_one_refused_row_is_reported_and_left_out(chat, caplog, reply, reason):
    chat.respond = lambda request: reply if chat.answer_in(request) == "Aho" else None
    assert chat.ask(concurrency=1) == QUESTIONS[1:]
    assert "There is no question for 1 row (a): the server" in caplog.text
    assert reason in caplog.text


def test_one_refused_row_does_not_block_a_run(chat, sample, tmp_path):
    chat.respond = lambda request: (400, TOO_LONG) if len(chat.requests) == 5 else None
    settings = chat.settings | {"concurrency": 1}
    assert qgbench.run_baseline("server", data=sample, out=tmp_path, settings=settings).scores
    predictions = [row["prediction"] for row in read_lines(tmp_path / "predictions.jsonl")]
    assert [at for at, text in enumerate(predictions) if not text] == [4]
    assert json.loads((tmp_path / "run.json").read_text())["unanswered"] == 1


def test_a_run_resumes_without_paying_twice(chat, sample, tmp_path):
    def run(**settings):
        settings = chat.settings | settings
        return qgbench.run_baseline("server", data=sample, out=tmp_path, settings=settings)

    closed_url = f"http://127.0.0.1:{free_port()}/v1"
    with pytest.raises(QGBenchError, match="doesn't answer"):
        run(url=closed_url, retries=0)
    chat.respond = lambda request: (429, {}) if len(chat.requests) == 20 else None
    with pytest.raises(QGBenchError, match="answered 429"):
        run(concurrency=1, retries=0)
    assert run().scores.rows == len(chat.requests) - 1


def test_generate_resumes_without_paying_twice(cli, chat, tmp_path):
    settings = chat.settings | {"concurrency": 1, "retries": 0}
    options = [f"--set={key}={value}" for key, value in settings.items()]
    command = ["generate", write_lines(tmp_path / "in.jsonl", ROWS), "--model=server", *options]
    chat.respond = lambda request: (429, {}) if len(chat.requests) == 3 else None
    cli(*command, "--out", tmp_path / "out.jsonl", status=1)
    with (tmp_path / ".out.jsonl.resume").open("a") as journal:
        journal.write('\n{"format_ver')  # as a kill leaves it
    printed = json.loads(cli(*command, "--out", tmp_path / "out.jsonl", "--json").stdout)
    assert printed["questions"] == read_lines(tmp_path / "out.jsonl")
    assert (len(chat.requests), len(printed["questions"])) == (4, 3)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in.jsonl", "out.jsonl"]


@pytest.mark.slow
def test_a_real_server_gives_what_the_model_gives_here():
    name, port = "HuggingFaceTB/SmolLM2-135M-Instruct", free_port()
    settings = {"weights": name, "max_length": 24}
    program = [Path(sys.executable).with_name("transformers"), "serve", name, "--dtype=float32"]

    def is_up():
        assert server.poll() is None
        with suppress(requests.ConnectionError):
            return requests.get(f"http://127.0.0.1:{port}/health", timeout=60).ok

    with subprocess.Popen([*program, "--host=127.0.0.1", f"--port={port}"]) as server:
        try:
            here = list(qgbench.generate(ROWS, "prompted", settings=settings))
            wait_for(is_up, 300)
            settings |= {"url": f"http://127.0.0.1:{port}/v1", "temperature": 0}
            assert list(qgbench.generate(ROWS, "server", settings=settings)) == here
        finally:
            server.kill()
    assert all(each["question"] for each in here)


@pytest.mark.parametrize("name", ["123", "007", "1.10", "true"])
def test_a_models_name_stays_as_it_was_typed(cli, chat, tmp_path, name):
    options = ["--model=server", f"--set=url={chat.url}", f"--set=weights={name}"]
    cli("generate", write_lines(tmp_path / "in.jsonl", ROWS[:1]), *options)
    assert chat.requests[0]["model"] == name
