"""The ranking of systems that choose their own answers."""

import gzip
import json

import pytest

import qgbench
from qgbench.leaderboard.board import Board
from qgbench.metrics import bertscore
from qgbench.scoring import bundled
from tests.helpers import MARKUP, qa, write_lines
from tests.models.helpers import save_encoder


@pytest.fixture
def add(cli, sample, tmp_path, monkeypatch):
    """Adds the gold pairs with other questions. A tiny encoder stands in for the hub's."""
    monkeypatch.chdir(tmp_path)
    save_encoder(tmp_path / bertscore.MODEL, layers=17)
    rows = qgbench.load(sample, "test")

    def run(name, question, *options, status=0):
        pairs = [qa(row.paragraph, row.answer, question(row)) for row in rows.itertuples()]
        file = write_lines(tmp_path / f"{name}.jsonl", pairs)
        stated = ["--data=sample", "--name", name, "--description", "A system"]
        return cli("leaderboard", "add", file, *stated, *options, status=status)

    return run


def test_sets_are_ranked_on_one_sample_and_scored_again(cli, add, sample, tmp_path):
    add("good", lambda row: f"So {row.question}", "--sample=3")
    add("poor", lambda _: MARKUP, "--sets")
    assert "Give --sample 3." in add("other", lambda _: "Who?", "--sample=2", status=1).stderr
    board = tmp_path / "leaderboard"
    good, poor = Board(board).set_systems["sample-sets"]
    assert (good.name, good.scores.rows, poor.scores.rows) == ("good", 3, 3)
    folder = board / "sample-sets/good"
    again = qgbench.score(folder, intervals=True).protocols["set"]
    assert again.values() == pytest.approx(good.scores.protocols["set"].values())
    assert again.signature == good.scores.protocols["set"].signature
    assert cli("leaderboard", "check").stdout.count(": ok") == 2
    assert "QAAligned F1" in (board / "README.md").read_text()
    assert "<img" not in (board / "sample-sets/poor/index.html").read_text()
    stored = gzip.decompress((folder / "predictions.jsonl.gz").read_bytes()).decode()
    assert not any(each["context"][:40] in stored for each in qgbench.paragraphs(sample))
    assert "made for other paragraphs" in cli("score", folder, "--sample=4", status=1).stderr
    assert "holds sets of pairs" in cli("score", folder, "--protocol=row", status=1).stderr


@pytest.mark.parametrize("key, quick_status", [("qa_aligned_f1", 0), ("text_covered", 1)])
def test_check_finds_a_changed_figure(cli, add, tmp_path, key, quick_status):
    add("good", lambda row: f"So {row.question}", "--sample=2")
    record = tmp_path / "leaderboard/sample-sets/good/entry.json"
    entry = json.loads(record.read_text())
    entry["figures"]["protocols"]["set"][key] -= 0.01
    record.write_text(json.dumps(entry))
    cli("leaderboard", "build")
    assert f"{key} is stored as" in cli("leaderboard", "check", status=1).stdout
    cli("leaderboard", "check", "--quick", status=quick_status)


def test_a_file_is_compared_with_an_entry_on_its_sample(add, tmp_path, monkeypatch):
    add("good", lambda row: f"So {row.question}", "--sample=2")
    board = tmp_path / "leaderboard"
    monkeypatch.setattr(bundled, "entry_folders", lambda: [board / "sample-sets/good"])
    found = qgbench.compare(["good.jsonl"], entries="good", data="sample", protocols="set")
    ours, entry = (system.scores.protocols["set"] for system in found.systems)
    assert ours.groups == 2 and ours.values() == entry.values()
