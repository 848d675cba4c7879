"""A chat server on loopback, which can keep the documented rules of a real service."""

import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

import qgbench
from tests.helpers import ROWS


class ChatServer(ThreadingHTTPServer):
    """`respond` takes a request's body, and may give a reply in place of the usual question.

    A reply is the message's content as a string, a whole body, or a status and a body. A body is
    JSON, bytes, or an iterator of bytes.
    """

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.settings = {"url": self.url, "weights": "any"}
        self.requests = []
        self.headers = []
        self.respond = lambda request: None
        self.reply_headers = {}

    def ask(self, rows=ROWS, **settings):
        made = qgbench.generate(rows, "server", settings=self.settings | settings)
        return [each["question"] for each in made]

    @staticmethod
    def answer_in(request):
        return request["messages"][-1]["content"].split('"')[-2]

    @staticmethod
    def completion(content, finish_reason="stop", **more):
        return {
            "choices": [{"finish_reason": finish_reason, "message": {"content": content, **more}}]
        }


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        server.requests.append(request)
        server.headers.append(self.headers)
        reply = server.respond(request)
        if reply is None:
            reply = f"Sure!\nQuestion: What is {server.answer_in(request)}? I hope that helps."
        if isinstance(reply, str):
            reply = server.completion(reply)
        status, body = reply if isinstance(reply, tuple) else (200, reply)
        if isinstance(body, dict | list):
            body = json.dumps(body).encode()
        with suppress(ConnectionError):  # the client may have given up
            self.send_response(status)
            for name, value in {"Content-Type": "application/json", **server.reply_headers}.items():
                self.send_header(name, value)
            self.end_headers()
            for part in [body] if isinstance(body, bytes) else body:
                self.wfile.write(part)

    def log_message(self, *_):
        pass


@pytest.fixture
def start_chat(monkeypatch):
    monkeypatch.setattr("qgbench.io.chat.FIRST_PAUSE", 0)
    for variable in ("OPENAI_API_KEY", "OPENAI_BASE_URL", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"):
        monkeypatch.delenv(variable, raising=False)
    servers = []

    def start():
        servers.append(ChatServer())
        threading.Thread(target=servers[-1].serve_forever, args=[0.01], daemon=True).start()
        return servers[-1]

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


@pytest.fixture
def chat(start_chat):
    return start_chat()
