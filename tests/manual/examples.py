"""Finding the examples in a page or in --help, and following them as they are written."""

import importlib
import json
import re
import shlex
from itertools import pairwise
from pathlib import Path

import pandas as pd
import pytest

import qgbench
from qgbench.cli.main import main
from tests.manual.miniature import ROOT
from tests.manual.outcomes import assert_outcome


def blocks(page):
    """The language and the code of each fenced block in the text of a page."""
    return re.findall(r"(?ms)^```(\w+)\n(.*?)^```", page)


def commands(command=main, words=("qgbench",)):
    """Every command and group, by the words that call it."""
    found = {" ".join(words): command}
    for name, inner in getattr(command, "commands", {}).items():
        found |= commands(inner, (*words, name))
    return found


def options_of(command):
    names = (name for each in command.params for name in (*each.opts, *each.secondary_opts))
    return [name for name in names if name.startswith("--")]


def help_examples(text):
    """The lines under Examples in a command's help, without their indentation."""
    lines = re.search(r"(?s)Examples?:\n(.*?)(\n\n|\s*$)", text)[1].splitlines()
    return "".join(f"{line.strip()}\n" for line in lines)


def keys_of(value, path=()):
    for key, inner in value.items() if isinstance(value, dict) else ():
        yield (*path, key)
        yield from keys_of(inner, (*path, key))


def signature_fields(signature):
    return re.findall(r"([\w-]+):", signature)


def save_example(code):
    """Under the name in its first line. An entry point there is installed too."""
    Path(re.match(r"# ([\w.-]+)", code)[1]).write_text(code)
    if declared := re.search(r'entry-points."(.*)"\]  (\w+) = "(.*)"', code):
        (folder := Path("bag-1.dist-info")).mkdir()
        (folder / "METADATA").write_text("Name: bag\nVersion: 1\n")
        (folder / "entry_points.txt").write_text("[{}]\n{} = {}".format(*declared.groups()))
        importlib.invalidate_caches()


def assert_parses(words):
    name, *arguments = words[words.index("qgbench") + 1 :]
    main.commands[name].make_context(name, arguments)


def assert_exists(words):
    """Installs, benchmarks and long runs aren't repeated here, but what they name must exist."""
    if words[0] == "make":
        assert f"\n{words[1]}:" in (ROOT / "Makefile").read_text()
    elif words[0] == "torchrun":
        assert_parses(words)
    elif words[:2] == ["python", "-m"]:
        assert (ROOT / words[2].replace(".", "/")).with_suffix(".py").exists()
    elif "pip" not in " ".join(words):
        script = (ROOT / (words[1] if words[0] == "python" else words[0])).read_text()
        assert all(f'"{word}"' in script for word in words if word.startswith("--")), words


class Reader:
    """Follows examples in the current folder, and checks what each command gives."""

    def __init__(self, cli):
        self.cli = cli
        self.printed = {}  # by each command's latest call

    def follow(self, language, code):
        if language == "sh":
            self.shell(code)
        elif code.startswith("# mine.toml"):
            save_example(code)
            self.shell("qgbench prepare mine.toml")
        elif re.match(r"# [\w-]+\.(py|toml)\b", code):
            save_example(code)
        elif language == "python":
            exec(code, {})
        elif language == "json":
            printed = json.loads(self.cli("score", "predictions.jsonl", "--json").stdout)
            assert set(keys_of(json.loads(code))) <= set(keys_of(printed))
        elif code.startswith("data:squad|"):
            signature = str(qgbench.score("predictions.jsonl").protocols["row"].signature)
            assert set(signature_fields(code)) <= set(signature_fields(signature))
        else:
            pytest.fail(f"Nothing runs this block: {code}")

    def shell(self, script):
        for line in script.replace("\\\n", "").splitlines():
            words = shlex.split(line, comments=True)
            if words[0] != "qgbench":
                assert_exists(words)
            elif words[1:3] == ["run-baseline", "server"] or "--train" in words:
                assert_parses(words)  # tests/decoding and tests/papers run these
            else:
                self.command(words[1:])

    def command(self, words):
        if words[:2] == ["study", "report"]:
            self.fill_in_sheets()
        redirected = words[-2:-1] == [">"]
        arguments = words[:-2] if redirected else words
        result = self.cli(*arguments)
        self.printed[words[0]] = result.stdout
        if redirected:
            Path(words[-1]).write_text(result.stdout)
        for option, value in pairwise(words):
            if option in ("--out", "--html", "--per-row", ">"):
                assert Path(value).stat().st_size, f"{words} left {value} empty"
        assert_outcome(arguments, result.stdout)

    def fill_in_sheets(self):
        """Three raters, who always choose side A."""
        if not Path("sheet.csv").exists():
            self.shell("qgbench study export ours.jsonl baseline.jsonl --out sheet.csv --size 9")
        sheet = pd.read_csv("sheet.csv", dtype=str).fillna("A")
        for number in (1, 2, 3):
            sheet.to_csv(f"rater-{number}.csv", index=False)
