"""What releases store from 0.2.0 on: test-only data, other languages, and prompted runs."""

import json
import shutil
from pathlib import Path

import pytest

import qgbench
from tests.helpers import RELEASES, read_lines

TESTED = Path("prompted/eval/own")


@pytest.fixture(params=RELEASES[1:], ids=lambda folder: folder.name, autouse=True)
def release(request, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(request.param, tmp_path / "release"))


def test_german_data_keeps_its_span_and_its_non_span():
    rows = qgbench.load("german", "test")
    assert list(rows["answer"]) == ["um acht Uhr", "wegen des Sturms"]
    assert list(rows["answer_start"].fillna(-1)) == [15, -1]


def test_a_run_tested_elsewhere_gives_its_scores(cli):
    printed = json.loads(cli("score", TESTED, "--data", "german", "--json").stdout)
    expected = json.loads((TESTED / "scores.json").read_text())["protocols"]["row"]
    expected["signature"] = expected["signature"].partition("scorer:")[0] + "scorer:2"
    assert expected["rouge_l"] > 0
    assert {key: printed["protocols"]["row"][key] for key in expected} == pytest.approx(expected)
    cli("leaderboard", "add", TESTED, "--data", "german", "--board", "new")


@pytest.mark.slow
def test_a_prompted_run_gives_its_predictions():
    stored = [row["prediction"] for row in read_lines(Path("prompted/predictions.jsonl"))]
    asked = qgbench.generate("prepared", Path("prompted"), device="cpu")
    assert [row["question"] for row in asked] == stored
