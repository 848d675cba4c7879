"""Each folder here was stored by the release that it is named after. None may ever be changed."""

import json
import re
import shutil
from pathlib import Path

import pytest
from safetensors import safe_open
from safetensors.numpy import save_file

import qgbench
from qgbench.data.vectors import read_vectors
from tests.helpers import RELEASES, check_every_row, contents, read_lines


@pytest.fixture(params=RELEASES, ids=lambda folder: folder.name, autouse=True)
def release(request, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(request.param, tmp_path / "release"))


def resume(folder="unfinished"):
    record = json.loads(Path(folder, "run.json").read_text())
    # The stored settings stand for the preset, which a later version may tune.
    settings = record["settings"]
    options = {"data": "prepared", "preset": "smoke", "device": "cpu", "out": folder}
    return qgbench.run_baseline(record["baseline"], settings=settings, **options)


def test_prepared_data_opens_whole(cli):
    assert check_every_row(Path("prepared")) == {"train": 480, "dev": 48, "test": 48}
    assert qgbench.load("prepared", "dev")["id"][0] == "sample-61-1"
    assert "sample-1-1" in cli("show", "prepared").stdout


@pytest.mark.parametrize("name", ["pointer-wt", "ass2s", "unilm-wt", "t5"])
def test_a_run_gives_its_predictions_and_scores(name, cli):
    run = Path("runs", name)
    stored = [row["prediction"] for row in read_lines(run / "predictions.jsonl")]
    assert len(set(stored)) > 3
    assert [row["question"] for row in qgbench.generate("prepared", run, device="cpu")] == stored
    scores = qgbench.score(stored, data="prepared", split="test").to_dict()["protocols"]["row"]
    expected = json.loads((run / "scores.json").read_text())["protocols"]["row"]
    expected["signature"] = expected["signature"].replace("scorer:1", "scorer:2")
    if "|answers:" not in expected["signature"]:  # as in 0.1.0
        scores["signature"] = re.sub(r"\|answers:\w+", "", scores["signature"])
    assert {key: scores[key] for key in expected} == pytest.approx(expected)
    cli("leaderboard", "add", run, "--data", "prepared", "--board", "new")


def test_a_run_whose_preset_has_changed_says_how_to_go_on(cli):
    record = json.loads(Path("runs/ass2s/run.json").read_text())
    command = ["run-baseline", "ass2s", "--data=prepared", "--preset=smoke", "--out=runs/ass2s"]
    command += [f"--set={key}={value}" for key, value in record["overrides"].items()]
    refusal = cli(*command, "--set=no_repeat=7", status=1).stderr
    command = [word for word in command if not word.startswith("--out")]
    assert "already holds this run" in cli(*command, *refusal.split("use: ")[1].split()).stderr


def test_an_unfinished_run_resumes():
    before = read_lines(Path("unfinished/log.jsonl"))
    after = read_lines(resume().folder / "log.jsonl")
    assert after[: len(before)] == before
    whole = read_lines(Path("runs/pointer-wt/log.jsonl"))
    assert [e["loss"] for e in after] == pytest.approx([e["loss"] for e in whole], rel=1e-3)


def test_a_half_decoded_run_keeps_its_questions(caplog):
    saved = Path("half-decoded/decoded.json")
    stored = json.loads(saved.read_text())["questions"]
    # Before 0.3.0, a row had one question and not a list.
    before = {key: each if isinstance(each, str) else each[0] for key, each in stored.items()}
    with caplog.at_level("INFO", "qgbench"):
        rows = read_lines(resume("half-decoded").folder / "predictions.jsonl")
    assert "Resuming after 24 rows." in caplog.text
    assert before.items() < {row["id"]: row["prediction"] for row in rows}.items()
    assert not saved.exists()


def test_an_entry_still_checks(cli):
    cli("leaderboard", "build")
    assert cli("leaderboard", "check", "--data", "prepared").stdout.endswith(": ok\n")


def test_trimmed_vectors_open():
    rows = read_vectors("vectors.safetensors", ["who", "absent"], 300).rows
    assert list(rows) == ["who"]
    assert rows["who"][0] == pytest.approx(1.764, abs=1e-3)  # NumPy's first draw from seed 0


def test_a_study_is_read(cli):
    report = json.loads(cli("study", "report", "sheet.key.json", "sheet.csv", "--json").stdout)
    assert [report["criteria"]["fluency"][key] for key in ("wins", "ties", "losses")] == [2, 0, 2]


ENTRY = "leaderboard/sample/pointer-wt.smoke.seed1/entry.json"


@pytest.mark.parametrize(
    ("name", "command"),
    [
        ("prepared/manifest.json", "show prepared"),
        ("prepared/manifest.json", "prepare sample --out prepared"),
        ("runs/ass2s/run.json", "generate prepared --model runs/ass2s"),
        ("runs/ass2s/run.json", "run-baseline ass2s --data prepared --out runs/ass2s"),
        ("runs/ass2s/model.safetensors", "generate prepared --model runs/ass2s"),
        ("vectors.safetensors", "run-baseline --data prepared --set vectors=vectors.safetensors"),
        (ENTRY, "leaderboard build"),
        ("sheet.key.json", "study report sheet.key.json sheet.csv"),
    ],
)
def test_a_newer_format_is_named_and_left_alone(cli, name, command):
    path = Path(name)
    if path.suffix == ".json":
        path.write_text(json.dumps({"format_version": 99, "all else": "is new"}))
    else:
        with safe_open(path, "numpy") as file:
            tensors = {"new": file.get_tensor(file.keys()[0]).copy()}
        save_file(tensors, path, {"format_version": "99"})
    before = contents(path.parent)
    said = cli(*command.split(), status=1).stderr
    assert re.search(
        rf"{name} has format version 99, and this qgbench reads up to \d. Upgrade", said
    )
    assert contents(path.parent) == before
