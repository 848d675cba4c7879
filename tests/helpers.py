import json
import os
import socket
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from packaging.version import Version

from qgbench.annotate.columns import annotate
from qgbench.annotate.entities import NAMES
from qgbench.annotate.masking import MASK, unmask
from qgbench.annotate.taggers import load_tagger
from qgbench.annotate.transform import interleave, restore_words
from qgbench.data.recipes import load_recipe
from qgbench.data.rows import Row
from qgbench.data.source_files import SourceFiles
from qgbench.data.splits import Splits
from qgbench.data.store import Prepared

QGBENCH = [sys.executable, "-m", "qgbench"]
RELEASES = sorted(
    Path(__file__).with_name("releases").glob("[0-9]*"), key=lambda f: Version(f.name)
)


class Server:
    """Serves `files` on loopback. A value is a body, or (body, the length to announce)."""

    def __enter__(self):
        files, requests = self.files, self.requests = {}, []

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                requests.append(self.path)
                if (item := files.get(self.path)) is None:
                    return self.send_error(404)
                body, length = item if isinstance(item, tuple) else (item, len(item))
                self.send_response(200)
                self.send_header("Content-Length", str(length))
                self.end_headers()
                self.wfile.write(body)

            def log_message(self, *_):
                pass

        self.http = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.http.server_port}"
        threading.Thread(target=self.http.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.http.shutdown()
        self.http.server_close()


def missing(reason):
    (pytest.fail if os.environ.get("QGBENCH_TEST_STRICT") else pytest.skip)(reason)


def free_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited too long"
        time.sleep(0.01)
    return value


def python(code, **options):
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done


def write_lines(path, values):
    path.write_text("".join(json.dumps(value) + "\n" for value in values))
    return path


def read_lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def qa(context, answer, question="What is it?", **more):
    return {"context": context, "question": question, "answer": answer, **more}


def one_split_recipe(path, split="test", extra=""):
    """A recipe that puts all of a file into one split."""
    recipe = path.parent / "own.toml"
    recipe.write_text(
        f'{extra}\n[sources.all]\npath = "{path.name}"\n[splits.{split}]\nsource = "all"\n'
    )
    return recipe


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def assert_reversible(row):
    start, passage = row["answer_start"], row["passage"]
    assert row["paragraph"][start:].startswith(row["answer"])
    assert row["paragraph"][row["passage_start"] :].startswith(passage)
    assert row["passage_start"] <= start <= row["passage_start"] + len(passage) - len(row["answer"])
    tokens, answer = row["passage_tokens"], row["answer_tokens"]
    assert len(tokens) == len(row["passage_pos"]) == len(row["passage_ner"])
    assert answer == tokens[row["answer_token_start"] : row["answer_token_end"]] != []
    for side in ("passage", "question"):
        pieces = interleave(row[f"{side}_roots"], row[f"{side}_types"])
        assert restore_words(pieces) == row[f"{side}_tokens"]
    assert row["masked_tokens"].count(MASK) == 1
    assert unmask(row["masked_tokens"], answer) == tokens
    names = {entity["placeholder"]: entity["tokens"] for entity in row["entities"]}
    for part, original in (("passage", "masked"), ("answer", "answer"), ("question", "question")):
        restored = [word for t in row[f"{part}_placeholders"] for word in names.get(t, [t])]
        assert restored == row[f"{original}_tokens"]


def check_every_row(folder):
    """Asserts that every annotation restores, and returns the number of rows per split."""
    data = Prepared(folder)
    return {split: sum(not assert_reversible(r) for r in data.rows(split)) for split in data.splits}


def own_row(paragraph, answer, question="What is it?"):
    row = Row("own", "", paragraph, question, answer, paragraph.index(answer))
    return annotate([row.columns()], load_tagger("spacy"), NAMES)[0]


RAIN, SHIP = "Aho forecast the storm in 1901.", "The ship sank near Oslo."
ROWS = [
    qa(f"{RAIN} {SHIP}", "Aho", "Who forecast the storm?", id="a"),
    qa(f"{RAIN} {SHIP}", "1901", "In which year did that forecast come out?", id="b"),
    qa(f"{RAIN} {SHIP}", "near Oslo", "Where did the ship sink?", id="c"),
]
MARKUP = '</script><img src=x onerror="document.title=`ran`"> | <b>*bold*</b>'


def split_rows(recipe, split, source=()):
    return Splits(SourceFiles(load_recipe(recipe), source)).rows(split)
