"""A user's model in a file, and what a run knows of its code."""

import sys
from dataclasses import replace

import pytest

import qgbench
from qgbench import QGBenchError
from qgbench.leaderboard.provenance import provenance_of
from qgbench.runs.code import model_code
from qgbench.store.run import read_finished
from qgbench.training.user_models import load_user_model
from tests.helpers import RELEASES, ROWS, read_lines

MODEL = """
import qgbench
from shrinking import STRENGTH


class Shrunk(qgbench.Pointer):
    def forward(self, batch, fixed_shape=False):
        log_p, counted = super().forward(batch, fixed_shape)
        return log_p, counted, {"size": STRENGTH * self.embedding.weight.square()}
"""
SETTINGS = {"steps": 4, "evaluations": 2, "dev_rows": 4, "max_length": 4, "hidden": 8}


@pytest.fixture
def idea(tmp_path, monkeypatch):
    monkeypatch.delitem(sys.modules, "shrinking", raising=False)
    folder = tmp_path / "idea"
    folder.mkdir()
    (folder / "my.py").write_text(MODEL)
    (folder / "shrinking.py").write_text("STRENGTH = 1000")
    (folder / "plots.py").write_text("COLOUR = 'red'")
    (folder / "shrunk.toml").write_text('extends = "pointer-wt"\nmodel = "my.py:Shrunk"')
    return folder


@pytest.fixture
def train(idea, sample):
    def run(out, **options):
        options |= {"data": sample, "preset": "smoke", "settings": SETTINGS, "out": idea / out}
        return qgbench.run_baseline(idea / "shrunk.toml", **options)

    return run


@pytest.mark.slow
def test_a_subclass_trains_with_its_own_loss_term(train, idea, sample):
    run = train("run", eval_data=sample)
    first, second = (line["terms"]["size"] for line in read_lines(run.folder / "log.jsonl"))
    assert second < 0.99 * first
    assert run.evaluations["sample"].rows == 48
    assert str(idea) not in (run.folder / "run.json").read_text()
    with pytest.raises(QGBenchError, match="a run's folder can't choose which code is run"):
        qgbench.generate(ROWS, run.folder)
    made = qgbench.generate(sample, run.folder, settings={"model": f"{idea}/my.py:Shrunk"})
    predictions = read_lines(run.folder / "predictions.jsonl")
    assert [each["question"] for each in made] == [row["prediction"] for row in predictions]


@pytest.mark.slow
def test_an_edit_makes_it_another_system(train, idea):
    first = train("seed1")
    (idea / "my.py").write_text(MODEL.replace("square", "abs"))
    with pytest.raises(QGBenchError, match=r"The code of the model my\.py:Shrunk has changed"):
        train("seed1")
    with pytest.raises(QGBenchError, match="compare"):
        qgbench.score([first.folder, train("seed2", seed=2).folder])


@pytest.mark.parametrize(
    ("file", "addition", "matters"),
    [
        ("my.py", "\n\n# a remark", False),
        ("my.py", "\nShrunk.gpu_decode_rows = 3", True),
        ("shrinking.py", " + 1", True),
        ("plots.py", " + 'dish'", False),
    ],
)
def test_the_code_is_the_models_file_and_what_it_imports(idea, file, addition, matters):
    def code():
        return model_code(load_user_model(f"{idea}/my.py:Shrunk", "", []))

    before = code()
    (idea / file).write_text((idea / file).read_text() + addition)
    assert (code() != before) == matters


def test_a_packages_relative_imports_count(tmp_path, monkeypatch):
    package = tmp_path / "site-packages" / "own_models"
    package.mkdir(parents=True)
    (package / "__init__.py").write_text("")
    (package / "layers.py").write_text("SIZE = 1")
    (package.parent / "library.py").write_text("VERSION = 1")
    source = "import library, qgbench\nfrom . import layers\nclass Own(qgbench.Pointer): pass"
    (package / "network.py").write_text(source)
    monkeypatch.syspath_prepend(package.parent)
    from own_models.network import Own

    before = model_code(Own)
    (package.parent / "library.py").write_text("VERSION = 2")
    assert model_code(Own) == before
    (package / "layers.py").write_text("SIZE = 2")
    assert model_code(Own) not in (before, None)
    assert model_code(qgbench.Pointer) is None


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("import qgbench\n1 / 0", r"my\.py, line 2: ZeroDivisionError"),
        ("class Other: pass", "has no class 'Shrunk'"),
        ("class Shrunk: pass", r"must subclass qgbench\.Model"),
    ],
)
def test_a_fault_in_the_file_is_named(train, idea, source, message):
    (idea / "my.py").write_text(source)
    with pytest.raises(QGBenchError, match=message):
        train("run")


def test_a_journal_notices_an_edit_of_a_function(tmp_path):
    def ask(passage, answer):
        return "Who?"

    before = list(qgbench.generate(ROWS, ask, resume=tmp_path / "journal"))

    def ask(passage, answer):
        return "Why?"

    after = list(qgbench.generate(ROWS, ask, resume=tmp_path / "journal"))
    assert (before[0]["question"], after[0]["question"]) == ("Who?", "Why?")


FUNCTIONS = """
def backwards(words):
    return words.replace(question=words.question[::-1]).with_undo(lambda tokens: tokens[::-1])

def length(words):
    return [len(word.text) for word in words.passage]
"""


@pytest.mark.slow
def test_a_run_with_own_functions(idea, sample, monkeypatch, tmp_path):
    (idea / "my.py").write_text(FUNCTIONS)
    (idea / "own.toml").write_text('extends = "pointer"\nsettings.changes = "my.py:backwards"')
    monkeypatch.chdir(tmp_path)
    settings = SETTINGS | {"features": ["pos", f"{idea}/my.py:length"]}

    def train(**options):
        options |= {"data": sample, "preset": "smoke", "settings": settings, "out": "run"}
        return qgbench.run_baseline("idea/own.toml", **options)

    run = train(eval_data=sample)
    assert read_finished(run.folder).settings["features"] == ["pos", "my.py:length"]
    monkeypatch.chdir(idea)  # where the stored names would find the file
    with pytest.raises(QGBenchError, match=r"can't choose which code is run.*my\.py:backwards"):
        qgbench.generate(ROWS, tmp_path / "run")
    named = {"changes": "my.py:backwards", "features": ["pos", "my.py:length"]}
    made = qgbench.generate(sample, tmp_path / "run", settings=named)
    predictions = read_lines(tmp_path / "run/predictions.jsonl")
    assert [each["question"] for each in made] == [row["prediction"] for row in predictions]
    with pytest.raises(QGBenchError, match="trained with --set mask_answer=false"):
        qgbench.generate(ROWS, tmp_path / "run", settings=named | {"mask_answer": True})

    monkeypatch.chdir(tmp_path)
    (idea / "my.py").write_text(FUNCTIONS.replace("len(word.text)", "word.pos"))
    with pytest.raises(QGBenchError, match=r"code of my\.py:backwards or my\.py:length has"):
        train()


@pytest.mark.parametrize(
    ("overrides", "name"),
    [
        ({"mask_answer": True, "beam": 2}, "t5.smoke.mask_answer.seed1"),
        ({"mask_answer": False, "features": []}, "t5.smoke.seed1"),
        ({"changes": ["my.py:mark"]}, "t5.smoke.changes-my-mark.seed1"),
    ],
)
def test_a_switch_gives_an_entry_a_name_of_its_own(overrides, name):
    run = read_finished(RELEASES[1] / "runs/t5")
    run = replace(run, overrides=overrides, settings=run.settings | overrides)
    assert provenance_of(run).name == name
