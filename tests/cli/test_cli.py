import ast
import json
from pathlib import Path

import pytest

import qgbench
from qgbench.cli.main import main
from tests.helpers import python

LAYERS = [
    "text",
    "annotate",
    "data",
    "scoring",
    "models",
    "training",
    "generation",
    "reports",
    "cli",
]


def test_the_demo(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    printed = cli("demo").stdout
    for part in ("model-written", "aren't results", "masked", "generated", "BLEU-4"):
        assert part in printed
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    "command",
    [
        f"{name} {inner}".strip()
        for name, command in main.commands.items()
        for inner in ["", *getattr(command, "commands", ())]
    ],
)
def test_every_help_has_an_example(cli, command):
    assert f"qgbench {command}" in cli(*command.split(), "--help").stdout.split("Example")[1]


def test_help_imports_nothing_heavy():
    python(
        "import sys, qgbench.cli.main\n"
        "assert not {'numpy', 'pyarrow', 'pandas', 'torch', 'spacy'} & sys.modules.keys()"
    )


def test_baselines_are_listed_with_their_cost(cli):
    listed = json.loads(cli("run-baseline", "--list", "--json").stdout)
    assert len(listed) == 11
    assert listed["ass2s-no-mask"]["cost"]["cpu"] in cli("run-baseline", "--list").stdout


def test_imports_follow_the_layers():
    package = Path(qgbench.__file__).parent
    for depth, layer in enumerate(LAYERS):
        for path in (package / layer).rglob("*.py"):
            nodes = ast.walk(ast.parse(path.read_text()))
            modules = [node.module for node in nodes if isinstance(node, ast.ImportFrom)]
            used = {module.split(".")[1] for module in modules if module.startswith("qgbench.")}
            assert not used & set(LAYERS[depth + 1 :]), path
