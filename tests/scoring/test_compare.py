import json
import random

import numpy as np
import pytest
from sacrebleu.metrics import BLEU
from sacrebleu.significance import PairedTest

import qgbench
from qgbench import QGBenchError
from tests.helpers import write_lines

REFERENCES = [" ".join(["what", *(f"w{row}x{n}" for n in range(8))]) for row in range(200)]


def noisy(rate, seed):
    draw = random.Random(seed)
    return [" ".join("no" if draw.random() < rate else w for w in t.split()) for t in REFERENCES]


def test_intervals_match_the_standard_error():
    predictions = [text if row % 2 else "no" for row, text in enumerate(REFERENCES)]
    scores = qgbench.score(predictions, REFERENCES, metrics="rouge-l", intervals=True)
    margin = 1.96 * 50 / np.sqrt(200)
    bounds = scores.protocols["row"].intervals["rouge_l"]
    assert bounds == pytest.approx([50 - margin, 50 + margin], abs=0.8)


def test_p_values_tell_real_differences_from_noise():
    systems = {
        "base": noisy(0.3, 0),
        "same": noisy(0.3, 0),
        "twin": noisy(0.3, 1),
        "better": noisy(0.2, 2),
    }
    base, same, twin, better = qgbench.compare(systems, REFERENCES, metrics="bleu").systems
    assert base.p_values == {}
    assert (same.p_values["row"]["bleu4"], same.differences) == (1, [])
    assert twin.p_values["row"]["bleu4"] > 0.05
    assert better.p_values["row"]["bleu4"] < 0.001

    named = [(name, systems[name]) for name in ("base", "better")]
    test = PairedTest(named, {"BLEU": BLEU(tokenize="none")}, [REFERENCES], "bs")
    theirs = test()[1]["BLEU"][1]
    low, high = better.scores.protocols["row"].intervals["bleu4"]
    assert theirs.p_value < 0.001
    assert (high - low) / 2 == pytest.approx(theirs.ci, rel=0.15)


@pytest.mark.slow
def test_the_test_holds_its_error_rate():
    pairs = ([noisy(0.3, 2 * seed), noisy(0.3, 2 * seed + 1)] for seed in range(60))
    compared = (qgbench.compare(pair, REFERENCES, metrics="rouge-l") for pair in pairs)
    p_values = [comparison.systems[1].p_values["row"]["rouge_l"] for comparison in compared]
    assert sum(p < 0.05 for p in p_values) <= 7
    assert 0.4 < np.mean(p_values) < 0.6


def test_the_command(cli, tiny, gold, tmp_path):
    files = [tmp_path / name / "out.json" for name in ("old", "new")]
    for path, predictions in zip(files, (gold | {"b": "No."}, gold), strict=True):
        path.parent.mkdir()
        path.write_text(json.dumps(predictions))
    old, new = json.loads(cli("compare", *files, "--data", tiny, "--json").stdout)["systems"]
    assert (old["name"], new["name"]) == ("old/out.json", "new/out.json")
    assert [(row["id"], row["first"], row["rouge_l"]) for row in new["differences"]] == [
        ("b", "No.", 100)
    ]
    assert "p = " in cli("compare", *files, "--data", tiny).stdout
    cli("compare", files[0], status=2)


def test_systems_can_be_folders_and_have_names(cli, smoke_run, ass2s_run, sample, tmp_path):
    runs = ["compare", smoke_run.folder, ass2s_run.folder, "--data", sample, "--json"]
    systems = json.loads(cli(*runs, "--name=One", "--name=Two").stdout)["systems"]
    assert {s["name"]: s["scores"]["protocols"]["row"]["bleu4"] for s in systems} == {
        "One": smoke_run.scores.protocols["row"].bleu4,
        "Two": ass2s_run.scores.protocols["row"].bleu4,
    }
    assert "its own --name" in cli(*runs, "--name=One", "--name=One", status=2).stderr
    assert "no predictions.jsonl" in cli("score", tmp_path, status=1).stderr


def test_a_run_is_compared_with_any_other_file(cli, smoke_run, tmp_path):
    ids = qgbench.load("sample", "test")["id"]
    odd = write_lines(tmp_path / "odd.jsonl", [{"id": key, "said": "Why?"} for key in ids])
    (plain := tmp_path / "plain.txt").write_text("Why?\n" * 48)  # which fits dev too
    files = ["compare", plain, smoke_run.folder, smoke_run.folder / "predictions.jsonl", odd]
    lines = cli(*files, "--field=said", "--brief", "--protocol=row").stdout.splitlines()
    assert [line.count("*") >= 3 for line in lines[2:6]] == [False, True, True, False]
    assert "no 'sad' field" in cli(*files[:4], "--field=sad", status=1).stderr


def test_subsets_must_be_the_same(tiny):
    with pytest.raises(QGBenchError, match="different rows"):
        qgbench.compare([{"a": "x"}, {"b": "x"}], data=tiny, subset=True)


def test_several_reference_files_after_an_option(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in "abrs":
        (tmp_path / name).write_text("one two" if name in "as" else "three")
    printed = cli("compare", "--json", "--metric", "bleu", "a", "b", "--references", "r", "s")
    systems = json.loads(printed.stdout)["systems"]
    assert [system["scores"]["protocols"]["row"]["bleu1"] for system in systems] == [100, 100]
