"""What releases store from 0.3.0 on: entries by reference and of sets, and experiments."""

import json
import shutil
from pathlib import Path

import pytest

from qgbench.leaderboard.board import Board
from tests.helpers import RELEASES

BOARD = Path("other-board")


@pytest.fixture(params=RELEASES[2:], ids=lambda folder: folder.name, autouse=True)
def release(request, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(request.param, tmp_path / "release"))


def test_its_entries_still_check(cli):
    options = ["--board", BOARD, "--data=prepared", "--source=runs/ass2s/predictions.jsonl"]
    cli("leaderboard", "build", *options)
    assert cli("leaderboard", "check", "--quick", *options).stdout.count(": ok") == 2


def test_an_entry_of_sets_keeps_its_sample_and_figures():
    stored = json.loads((BOARD / "sample-sets/pairs/entry.json").read_text())
    (system,) = Board(BOARD).set_systems["sample-sets"]
    assert system.scores.rows == 2
    assert system.scores.protocols["set"].values() == stored["figures"]["protocols"]["set"]


def test_an_experiment_fills_its_table(cli):
    stored = json.loads((BOARD / "papers/time-per-word.smoke.json").read_text())
    options = ["--board", BOARD, "--preset=smoke"]
    printed = cli("reproduce", "word-transformation", "speed", *options).stdout
    assert stored["method"] in printed
    assert f"{stored['rows']['UniLM+WT'][0]:.2f} / {stored['rows']['UniLM'][0]:.2f}" in printed
