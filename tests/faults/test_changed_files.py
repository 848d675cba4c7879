"""Files that changed after they were written give an error, never another number."""

import json
import shutil

import pyarrow.parquet as pq
import pytest

import qgbench
from qgbench import QGBenchError
from qgbench.io.files import claiming
from tests.helpers import RELEASES, read_lines, write_lines


@pytest.mark.parametrize("change", ["cut", "replaced"])
def test_a_prepared_table(cli, sample, smoke_run, tmp_path, change):
    data = shutil.copytree(sample, tmp_path / "data")
    table = pq.read_table(data / ("test.parquet" if change == "cut" else "dev.parquet"))
    pq.write_table(table.slice(0, 12) if change == "cut" else table, data / "test.parquet")
    for command in (["score"], ["leaderboard", "add", "--board", tmp_path / "board"]):
        said = cli(*command, smoke_run.folder, "--data", data, status=1).stderr
        assert "test.parquet can't be read: its checksum" in said
    qgbench.prepare("sample", out=data)  # the remedy that it names
    assert qgbench.score(smoke_run.folder, data=data) == smoke_run.scores


def swap_two_words(run):
    tables = json.loads((run / "vocabulary.json").read_text())
    tables["words"][5:7] = tables["words"][6:4:-1]
    (run / "vocabulary.json").write_text(json.dumps(tables))


def improve_a_prediction(run):
    first, *rest = read_lines(run / "predictions.jsonl")
    write_lines(run / "predictions.jsonl", [first | {"prediction": "Better?"}, *rest])


@pytest.mark.parametrize("edit", [swap_two_words, improve_a_prediction])
def test_a_runs_files(cli, smoke_run, tmp_path, edit):
    edit(run := shutil.copytree(smoke_run.folder, tmp_path / "run"))
    for command in (["generate", "sample", "--model"], ["leaderboard", "add", "--board", tmp_path]):
        assert "was changed after its run wrote it" in cli(*command, run, status=1).stderr


def test_a_runs_predictions_when_it_is_scored(smoke_run, tmp_path):
    improve_a_prediction(run := shutil.copytree(smoke_run.folder, tmp_path / "run"))
    with pytest.raises(QGBenchError, match="can be scored as a file"):
        qgbench.score(run)
    assert qgbench.score(run / "predictions.jsonl", data="sample").rows == 48


def test_another_runs_weights(smoke_run, sample, tmp_path):
    other = qgbench.run_baseline(
        data=sample, preset="smoke", settings={"steps": 1}, out=tmp_path / "other"
    )
    run = shutil.copytree(smoke_run.folder, tmp_path / "run")
    shutil.copy(other.folder / "model.safetensors", run)
    with pytest.raises(QGBenchError, match=r"model\.safetensors is gone or was changed"):
        qgbench.generate(["Oslo is old."], run)


def test_the_predictions_of_a_run_without_checksums(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(RELEASES[0], tmp_path / "release"))
    improve_a_prediction(run := tmp_path / "release" / "runs" / "ass2s")
    assert "was changed" in cli("leaderboard", "add", run, "--data=prepared", status=1).stderr


def test_two_commands_cannot_write_one_file(cli, smoke_run, tmp_path):
    command = ["generate", "sample", "--model", smoke_run.folder, "--out", tmp_path / "out.jsonl"]
    with claiming(tmp_path / "out.jsonl"):
        assert "Another command is writing" in cli(*command, status=1).stderr
    cli(*command)
    assert [path.name for path in tmp_path.iterdir()] == ["out.jsonl"]
