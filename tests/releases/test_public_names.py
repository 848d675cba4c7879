"""public-names.txt records what programs may rely on. Names are added to it, and never removed."""

import dataclasses
import inspect
import json
import shutil
from collections import defaultdict
from pathlib import Path

import click
import pytest

import qgbench
from qgbench.cli.main import main
from qgbench.data.recipes import ALIASES, Recipe, Source, Split, bundled_names
from qgbench.data.schema import SCHEMA
from qgbench.decoding.untrained import UNTRAINED
from qgbench.metrics.registry import METRICS
from qgbench.runs.job import Run
from qgbench.scoring import result
from qgbench.scoring.protocols import PROTOCOLS
from qgbench.studies.correlate import Correlations
from qgbench.training.baselines import baseline_names
from qgbench.training.settings import MODELS, TrainingSettings
from tests.helpers import RELEASES

# The second holds the names that no release has had yet.
RECORDS = [
    Path(__file__).with_name("public-names.txt"),
    Path(__file__).parents[1] / "new-names.txt",
]
RUN = "runs/pointer-wt"
FILES = f"{RUN}/predictions.jsonl runs/ass2s/predictions.jsonl"
TRAIN = "--data prepared --preset smoke --set steps=2 --set evaluations=1 --json"
JSON_COMMANDS = {
    "prepare": "sample --json",
    "stats": "prepared --wordpieces sheet.csv --json",
    "show": "prepared --json",
    "run-baseline --list": "--json",
    "run-baseline --seed 1 --seed 2": f"{TRAIN} --out two",
    "run-baseline": f"{TRAIN} --out two/seed1",
    "score": f"{RUN}/predictions.jsonl --data prepared --metric all --protocol row --intervals "
    "--by passage-length --json",
    "compare": f"{FILES} --data prepared --protocol row --json",
    "leaderboard add": f"{RUN} --data prepared --name again --json",
    "leaderboard build": "--json",
    "leaderboard check": "--data prepared --json",
    "attention": f"Rain --answer Rain --model {RUN} --out map.svg --json",
    "generate": f"one.jsonl --model {RUN}",
    "correlate": "rated.csv --metric rouge-l --json",
    "table": "leaderboard --json",
    "study report": "sheet.key.json sheet.csv --json",
}
# The keys under these come from the data, or are listed elsewhere.
BY_NAME = """splits sources faults seeds criteria overlap protocols p_values summary passage-length
    interrogative_recall interrogative_confusion overrides versions correlations""".split()


def python_names():
    yield "import qgbench", qgbench.__all__
    for name in qgbench.__all__:
        if inspect.isfunction(function := getattr(qgbench, name)):
            parameters = inspect.signature(function).parameters.values()
            positional = [p for p in parameters if p.kind != p.KEYWORD_ONLY]
            required = [p.name for p in parameters if p.default is p.empty]
            yield f"{name}()", [f"{place}:{p.name}" for place, p in enumerate(positional)]
            yield (
                f"{name}()",
                [f"{p.name}={p.default!r}" for p in parameters if p.name not in required],
            )
            # A program that gives more arguments than are now required still works.
            names = [p.name for p in positional]
            more = range(len(required), len(names) + 1 if name == "generate" else len(required) + 1)
            yield f"{name}()", [f"requires({','.join(names[:n])})" for n in more]
    for kind in {Run, Correlations, *filter(dataclasses.is_dataclass, vars(result).values())}:
        names = [*(field.name for field in dataclasses.fields(kind)), *vars(kind)]
        yield kind.__name__, [name for name in names if not name.startswith("_")]


def command_names(command=main, line="qgbench"):
    for parameter in command.params:
        if isinstance(parameter, click.Option):
            choices = getattr(parameter.type, "choices", ())
            yield line, [*parameter.opts, *(f"{parameter.opts[0]}={c}" for c in choices)]
    yield line, getattr(command, "commands", ())
    for name, inner in getattr(command, "commands", {}).items():
        yield from command_names(inner, f"{line} {name}")


def value_names():
    yield "recipes", [*bundled_names(), *ALIASES]
    yield "baselines", baseline_names()
    yield "metrics", METRICS
    yield "protocols", PROTOCOLS
    yield "columns", SCHEMA.names
    tables = {f"settings of {name}": model.Settings for name, model in MODELS.items()}
    tables |= {f"settings of {name}": kind for name, kind in UNTRAINED.items()}
    tables |= {"settings": TrainingSettings, "recipe": Recipe, "source": Source, "split": Split}
    for name, kind in tables.items():
        yield f"keys in {name}", [field.name for field in dataclasses.fields(kind)]


def key_names(value, place, by_name=False):
    if isinstance(value, list):
        for item in value:
            yield from key_names(item, f"{place}[]")
    elif isinstance(value, dict):
        yield place, [] if by_name else [key.replace(" ", "_") for key in value]
        for key, inner in value.items():
            named = key in BY_NAME and not by_name
            yield from key_names(inner, f"{place}.{'*' if by_name else key}", named)


@pytest.fixture
def offered(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(RELEASES[-1], tmp_path / "release"))
    Path("one.jsonl").write_text('{"context": "Rain fell.", "answer": "Rain"}')
    Path("rated.csv").write_text("question,reference,rating\nA?,A?,3\nB?,C?,1\nD?,D?,2")
    groups = [*python_names(), *command_names(), *value_names()]
    for command, arguments in JSON_COMMANDS.items():
        printed = json.loads(cli(*command.split(), *arguments.split()).stdout)
        if command == "table":  # by system, then by data set
            printed["systems"] = [
                cell for row in printed["systems"].values() for cell in row.values()
            ]
        groups += key_names(printed, f"JSON of {command} ", command.endswith("--list"))
    groups += key_names(json.loads(Path("two/seed1/run.json").read_text()), "run.json ")
    return {(group.strip(), name) for group, names in groups for name in names}


def as_lines(names):
    groups = defaultdict(list)
    for group, name in sorted(names):
        groups[group].append(name)
    return "".join(f"{group} -> {' '.join(names)}\n" for group, names in groups.items())


def test_the_recorded_names_are_the_offered_ones(offered):
    lines = [line.split(" -> ") for path in RECORDS for line in path.read_text().splitlines()]
    recorded = {(group, name) for group, names in lines for name in names.split()}
    assert not recorded - offered, f"These were released:\n{as_lines(recorded - offered)}"
    assert not offered - recorded, f"Record or hide these:\n{as_lines(offered - recorded)}"
