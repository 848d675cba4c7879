"""Every value that a release stored is still there once its file has been opened."""

import json
import shutil

import pytest

from qgbench.store.entry import ENTRY, read_entry
from qgbench.store.prepared import PREPARED, Manifest
from qgbench.store.run import RUN, FinishedRun, RunRecord
from qgbench.store.study_key import STUDY_KEY, Key
from tests.helpers import RELEASES, contents

ENTRY_FOLDER = "leaderboard/sample/pointer-wt.smoke.seed1"


def stored(pattern):
    paths = [path for release in RELEASES for path in sorted(release.rglob(pattern))]
    assert paths
    return pytest.mark.parametrize("path", paths, ids=lambda path: "/".join(path.parts[-4:-1]))


def values(table, place=()):
    """Each value that isn't a table or a list, by its place."""
    if not isinstance(table, dict | list):
        return {} if place[-1] == "format_version" else {place: table}
    items = table.items() if isinstance(table, dict) else enumerate(table)
    return {k: v for key, inner in items for k, v in values(inner, (*place, key)).items()}


def lost(before, after):
    kept = values(json.loads(json.dumps(after)))
    stated = {place: value for place, value in values(before).items() if value is not None}
    return {place: value for place, value in stated.items() if kept.get(place) != value}


@stored("manifest.json")
def test_a_manifest(path):
    assert not lost(json.loads(path.read_text()), PREPARED.table(PREPARED.read(path, Manifest)))


@stored("run.json")
def test_a_run(path):
    before = json.loads(path.read_text())
    record = RUN.read(path, FinishedRun if before.get("finished") else RunRecord)
    assert not lost(before, RUN.table(record))


@stored("*.key.json")
def test_a_study_key(path):
    assert not lost(json.loads(path.read_text()), STUDY_KEY.table(STUDY_KEY.read(path, Key)))


def assert_keeps(before, folder):
    after = ENTRY.table(read_entry(folder))
    facts = {key: value for key, value in before.items() if key not in ("figures", "qgbench")}
    assert not lost(facts, after)
    for protocol, figures in before["figures"]["protocols"].items():
        for key in ("bleu1", "bleu2", "bleu3", "bleu4", "meteor", "rouge_l"):
            assert after["figures"]["protocols"][protocol][key] == pytest.approx(figures[key])


@pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)
@pytest.mark.parametrize("command", ["build", "add runs/pointer-wt"])
def test_an_entry_before_and_after_it_is_scored_again(release, command, cli, tmp_path, monkeypatch):
    copy = shutil.copytree(release, tmp_path / "release")
    monkeypatch.chdir(copy)
    folder = copy / ENTRY_FOLDER
    before = json.loads((folder / "entry.json").read_text())
    predictions = contents(folder)["predictions.jsonl.gz"]
    assert_keeps(before, folder)
    if command.startswith("add"):
        del before["training_time"]  # which is worded anew from the run
    cli("leaderboard", *command.split(), "--data", "prepared")
    assert json.loads((folder / "entry.json").read_text())["format_version"] == ENTRY.version
    assert_keeps(before, folder)
    assert contents(folder)["predictions.jsonl.gz"] == predictions
