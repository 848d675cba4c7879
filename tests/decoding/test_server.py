import json
import subprocess
import sys
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
import requests

import qgbench
from qgbench import QGBenchError
from tests.helpers import ROWS, free_port, read_lines, wait_for, write_lines

KEY = "sk-not-a-real-key"


@pytest.fixture
def chat(monkeypatch):
    """`respond` takes a request's number, and gives a status or a body in place of the question."""
    monkeypatch.setenv("OPENAI_API_KEY", KEY)

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            assert self.headers["Authorization"] == f"Bearer {KEY}"
            http.seen.append(prompt := asked["messages"][-1]["content"])
            text = f"Sure!\nQuestion: What is {prompt.split(chr(34))[-2]}? I hope that helps."
            body = json.dumps({"choices": [{"message": {"content": text}}]})
            reply = http.respond(len(http.seen)) or body
            self.send_response(reply if isinstance(reply, int) else 200)
            self.send_header("Content-Type", "application/json")
            self.send_header("retry-after-ms", "1")
            self.end_headers()
            self.wfile.write((f'"bad key {KEY}"' if isinstance(reply, int) else reply).encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as http:
        http.seen, http.respond = [], lambda number: None
        http.settings = {"url": f"http://127.0.0.1:{http.server_port}/v1", "weights": "any"}
        threading.Thread(target=http.serve_forever, args=[0.01], daemon=True).start()
        yield http
        http.shutdown()


def questions(chat, **settings):
    return [
        q["question"] for q in qgbench.generate(ROWS, "server", settings=chat.settings | settings)
    ]


def test_requests_run_together_and_are_tried_again(chat):
    together = threading.Barrier(3, timeout=20)
    chat.respond = lambda number: [429, 500, 503][together.wait()] if number <= 3 else None
    assert questions(chat) == ["What is Aho?", "What is 1901?", "What is near Oslo?"]
    assert len(chat.seen) == 6


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (401, "answered 401.*Check OPENAI_API_KEY"),
        (500, "answered 500"),
        ("<html>", "something other than a chat completion"),
        ('{"choices": []}', "something other than a chat completion"),
        ('{"choices": [{"message": {"content": 5}}]}', "something other than a chat completion"),
    ],
)
def test_nonsense_is_refused(chat, reply, message):
    chat.respond = lambda number: reply
    with pytest.raises(QGBenchError, match=message) as error:
        questions(chat, retries=1)
    assert KEY not in str(error.value)


def test_a_run_resumes_without_paying_twice(chat, sample, tmp_path):
    def run(**settings):
        return qgbench.run_baseline(
            "server", data=sample, out=tmp_path, settings=chat.settings | settings
        )

    with pytest.raises(QGBenchError, match="doesn't answer"):
        run(url=f"http://127.0.0.1:{free_port()}/v1", retries=0)
    chat.respond = lambda number: 400 if number == 20 else None
    with pytest.raises(QGBenchError, match="answered 400"):
        run(concurrency=1)
    assert run().scores.rows == len(chat.seen) - 1
    assert not any(KEY.encode() in path.read_bytes() for path in tmp_path.iterdir())


def test_generate_resumes_without_paying_twice(cli, chat, tmp_path):
    options = [
        f"--set={key}={value}" for key, value in (chat.settings | {"concurrency": 1}).items()
    ]
    command = ["generate", write_lines(tmp_path / "in.jsonl", ROWS), "--model=server", *options]
    chat.respond = lambda number: 400 if number == 3 else None
    cli(*command, "--out", tmp_path / "out.jsonl", status=1)
    with (tmp_path / ".out.jsonl.resume").open("a") as journal:
        journal.write('\n{"format_ver')  # as a kill leaves it
    printed = json.loads(cli(*command, "--out", tmp_path / "out.jsonl", "--json").stdout)
    assert printed["questions"] == read_lines(tmp_path / "out.jsonl")
    assert (len(chat.seen), len(printed["questions"])) == (4, 3)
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
            settings["url"] = f"http://127.0.0.1:{port}/v1"
            assert list(qgbench.generate(ROWS, "server", settings=settings)) == here
        finally:
            server.kill()
    assert all(each["question"] for each in here)
