"""Data sets that are only for testing, and one run tested on several."""

import json
import shutil

import pytest

import qgbench
from qgbench import QGBenchError
from qgbench.runs.elsewhere import _with_span
from qgbench.scoring.data_sets import DataSet
from qgbench.text.language import ENGLISH
from tests.helpers import RAIN, ROWS, SHIP, one_split_recipe, qa, read_lines, write_lines


@pytest.mark.parametrize(
    ("name", "rows"),
    [
        ("squadshifts-new-wiki", 7938),
        ("squadshifts-reddit", 9803),
        ("fairytaleqa", 1007),
        ("subjqa-books", 191),
    ],
)
def test_a_recipe_gives_its_rows(name, rows, real):
    gold = DataSet(name, [real / "domains"]).gold("test")
    assert (len(gold.ids), gold.standard) == (rows, True)
    for passage, answer, start in zip(gold.passages, gold.answers, gold.answer_starts, strict=True):
        assert start is None or passage[start:].startswith(answer)


def test_training_on_a_test_set_says_what_to_do():
    with pytest.raises(QGBenchError, match="--data squad --eval-data xquad-de"):
        qgbench.run_baseline(data="xquad-de")


def test_a_free_answer_is_put_after_its_sentence():
    row = {"id": "", "question": "?", "paragraph": f"{RAIN} {SHIP}", "answer": "a big storm"}
    made = _with_span(row, ENGLISH)
    assert (made["passage"], made["answer_start"]) == (f"{RAIN} a big storm", len(RAIN) + 1)


@pytest.mark.slow
def test_a_run_is_tested_elsewhere_without_training_again(cli, smoke_run, sample, tmp_path):
    rows = write_lines(tmp_path / "rows.jsonl", [*ROWS, qa(RAIN, "bad weather", id="d")])
    other = qgbench.prepare(one_split_recipe(rows), out=tmp_path / "other")
    run = shutil.copytree(smoke_run.folder, tmp_path / "run")
    command = ["run-baseline", "--data", sample, "--preset=smoke", "--out", run]
    result = cli(*command, "--eval-data", other, "--eval-data", sample)
    assert "Training" not in result.stderr
    assert "1 row had an answer that isn't a span" in result.stderr
    assert [row["id"] for row in read_lines(run / "eval/own/predictions.jsonl")] == list("abcd")
    assert read_lines(run / "eval/sample/predictions.jsonl") == read_lines(
        run / "predictions.jsonl"
    )
    printed = json.loads(cli(*command, "--eval-data", other, "--json").stdout)
    table = json.loads(cli("table", run, "--score=rouge_l", "--json").stdout)["systems"]
    cells = table["pointer-wt.smoke (sample)"]
    assert cells["own"]["mean"] == printed["evaluations"]["own"]["protocols"]["row"]["rouge_l"]
    assert cells["sample"]["seeds"] == 1
    cli("leaderboard", "add", run / "eval/own", "--data", other, "--board", tmp_path / "board")
    entry = json.loads((tmp_path / "board/own/pointer-wt.smoke.seed1/entry.json").read_text())
    assert (entry["training_data"], "--eval-data own" in entry["command"]) == ("sample", True)
    write_lines(rows, ROWS)
    qgbench.prepare(one_split_recipe(rows), out=other)
    assert "a test on other rows" in cli(*command, "--eval-data", other, status=1).stderr


@pytest.mark.slow
@pytest.mark.parametrize("prepare_first", [False, True])
def test_every_row_of_a_users_file_is_tested(cli, smoke_run, sample, tmp_path, prepare_first):
    rows = [qa(f"Mill {n} opened in 19{n}0.", f"19{n}0", f"When did {n} open?") for n in range(10)]
    given = write_lines(tmp_path / "held-out.jsonl", rows)
    if prepare_first:
        given = qgbench.prepare(given, out=tmp_path / "prepared")
    folder = shutil.copytree(smoke_run.folder, tmp_path / "run")
    run = qgbench.run_baseline(data=sample, preset="smoke", out=folder, eval_data=given)
    assert run.evaluations["held-out"].rows == 10
    named = {"data": given} if prepare_first else {}
    again = qgbench.score(folder / "eval/held-out", **named)
    assert again.protocols["row"].rouge_l == run.evaluations["held-out"].protocols["row"].rouge_l


@pytest.mark.slow
def test_the_training_file_is_tested_on_its_test_rows_only(tmp_path):
    rows = [qa(f"Mill {n} opened in 19{n}0.", f"19{n}0", f"When did {n} open?") for n in range(10)]
    file = write_lines(tmp_path / "own.jsonl", rows)
    data = qgbench.prepare(file, out=tmp_path / "prepared")
    settings = {"steps": 1, "evaluations": 1, "max_length": 3}
    run = qgbench.run_baseline(
        data=data, preset="smoke", settings=settings, out=tmp_path / "run", eval_data=file
    )
    assert run.evaluations["own"].rows == run.scores.rows == 1
