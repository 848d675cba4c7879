"""Trials on dev, sweeps, and the folders that runs get."""

import json
from pathlib import Path

import pytest

import qgbench
from qgbench import QGBenchError
from qgbench.runs.naming import label_of
from qgbench.store.run import read_finished
from tests.helpers import read_lines

TINY = {"steps": 2, "evaluations": 1, "dev_rows": 4, "max_length": 4, "hidden": 8}
OPTIONS = [f"--set={key}={value}" for key, value in TINY.items()]

pytestmark = pytest.mark.slow


@pytest.fixture
def train(sample, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(settings=(), **options):
        settings = TINY | dict(settings)
        return qgbench.run_baseline(data=sample, preset="smoke", settings=settings, **options)

    return run


def ids(run):
    return [row["id"] for row in read_lines(run.folder / "predictions.jsonl")]


def test_a_trial_reads_dev_and_leaves_test_for_later(train, sample, cli, monkeypatch):
    trial = train(limit=10, out="run")
    assert (trial.folder, trial.scores.rows) == (Path("run/trials/dev-10"), 10)
    assert {*ids(trial)} < {*qgbench.load(sample, "dev")["id"]}
    assert not Path("run/predictions.jsonl").exists()
    assert qgbench.score(trial.folder).to_dict() == trial.scores.to_dict()
    assert "dev" in cli("leaderboard", "add", trial.folder, "--board=board", status=1).stderr
    assert ids(train(limit=10, seed=2, out="other")) == ids(trial)

    whole = train(out="whole")
    monkeypatch.delattr("qgbench.training.trainer.Trainer.update")  # it may not train again
    assert read_lines(train(out="run").folder / "predictions.jsonl") == read_lines(
        whole.folder / "predictions.jsonl"
    )
    after_the_test = train(limit=10, out="whole")
    assert read_lines(after_the_test.folder / "predictions.jsonl") == read_lines(
        trial.folder / "predictions.jsonl"
    )
    assert train(split="dev", out="run").scores.rows == 48


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"split": "test", "limit": 5}, "never of test"),
        ({"split": "train"}, "Unknown split"),
        ({"limit": 0}, "from 1 up"),
        ({"limit": 5, "eval_data": "sample"}, "reads no test rows"),
    ],
)
def test_a_trial_never_touches_test(train, options, message):
    with pytest.raises(QGBenchError, match=message):
        train(**options)


def test_a_share_of_the_rows_is_trained_on(train):
    run = train({"steps": 0, "epochs": 1, "train_share": 0.1})
    assert read_finished(run.folder).trained.examples == 48


def test_runs_that_differ_by_a_setting_get_their_own_folders(train):
    shared = "dev_rows=4.evaluations=1.hidden=8.max_length=4.steps=2.seed1"
    first = train({"beam": 2})
    assert first.folder == Path(f"runs/sample/pointer-wt.smoke.beam=2.{shared}")
    # The preset's own beam, and a setting that changes no result.
    assert train({"beam": 3, "decode_batch_size": 9}).folder.name == f"pointer-wt.smoke.{shared}"
    plain = first.folder.rename("runs/sample/pointer-wt.smoke.seed1")
    assert train({"beam": 2}).folder == plain


def test_a_label_is_one_short_file_name():
    labels = [label_of({"template": text}) for text in ("../a", "../b", "a\n" * 999, "plain")]
    assert len(set(labels)) == 4
    assert all(Path(label).name == label and len(label) < 20 for label in labels)


def test_a_sweep_ends_in_one_table_on_dev(cli, sample, tmp_path):
    command = ["run-baseline", "--data", sample, "--preset=smoke", "--out", tmp_path / "sweep"]
    command += [*OPTIONS, "--set=beam=1", "--set=beam=2", "--limit=12"]
    assert "beam must" in cli(*command, "--set=beam=0", status=1).stderr
    assert "compared on dev" in cli(*command, "--split=test", status=2).stderr
    assert not (tmp_path / "sweep").exists()
    printed = cli(*command).stdout
    sweep = json.loads(cli(*command, "--json").stdout)["sweep"]
    assert "On 12 rows of dev" in printed
    for beam, each in enumerate(sweep, 1):
        (folder,) = each["folders"]
        assert folder == str(tmp_path / f"sweep/beam={beam}/trials/dev-12")
        assert read_finished(Path(folder)).settings["beam"] == each["settings"]["beam"] == beam
        assert f"{each['summary']['row']['rouge_l']['mean']:.2f}" in printed
