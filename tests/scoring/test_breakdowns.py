"""`--by` with any column, and the rows that `compare` shows."""

import json
import re
from itertools import pairwise

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import qgbench
from qgbench import QGBenchError
from qgbench.scoring.breakdowns import BLANK, _by_column

ROWS = pd.DataFrame(
    {
        "id": f"q{n}",
        "context": f"The mill number {n} stands at Aldmoor.",
        "answer": "Aldmoor",
        "question": f"Where does the mill number {n} stand?",
        "prediction": f"Where does {'the old ' * (n % 4)}mill {n} stand?",
        "Level": "hard" if n % 3 else "easy",
    }
    for n in range(24)
)
PREDICTIONS = ROWS[["id", "prediction"]]
GOLD = ROWS.drop(columns="prediction")
ROUGE = {"metrics": "rouge-l"}


def assert_is_by_level(scores, kind="level"):
    """Each part has the score and the interval that its rows get by themselves."""
    assert list(scores.breakdowns[kind]) == ["hard", "easy"]
    for level, rows in ROWS.groupby("Level"):
        alone = qgbench.score(rows, reference_field="question", intervals=True, **ROUGE)
        row = alone.protocols["row"]
        assert scores.breakdowns[kind][level]["rouge_l"] == pytest.approx(row.rouge_l)
        interval = scores.breakdown_intervals[kind][level]["rouge_l"]
        assert interval == pytest.approx(row.intervals["rouge_l"])
        assert interval[0] < row.rouge_l < interval[1]


def test_a_column_is_found_wherever_the_rows_have_it(tmp_path):
    options = {"by": "level", **ROUGE}
    bare = GOLD.drop(columns="Level")
    assert_is_by_level(qgbench.score(PREDICTIONS, GOLD[::-1], **options))
    assert_is_by_level(qgbench.score(ROWS[["id", "prediction", "Level"]][::-1], bare, **options))
    assert_is_by_level(qgbench.score(PREDICTIONS, data=GOLD, **options))
    GOLD.drop(columns="id").to_csv(tmp_path / "rows.csv", index=False)
    by_number = PREDICTIONS.assign(id=[f"row-{n + 1}" for n in range(24)])
    assert_is_by_level(qgbench.score(by_number, data=tmp_path / "rows.csv", **options))
    ROWS[["id", "Level"]][::-1].to_csv(tmp_path / "labels.csv", index=False)
    kind = f"{tmp_path / 'labels.csv'}:level"
    assert_is_by_level(qgbench.score(PREDICTIONS, bare, by=kind, **ROUGE), kind)


def test_prepared_columns_and_a_subset(sample):
    rows = qgbench.load(sample, "test")[::2]
    asked = rows[["id"]].assign(prediction="Who " + rows.question)
    by = ["title", "answer_widened"]
    found = qgbench.score(asked, data=sample, subset=True, by=by, **ROUGE).breakdowns
    for column in by:
        sizes = {name: part["rows"] for name, part in found[column].items()}
        assert sizes == rows[column].astype(str).value_counts().to_dict()


@given(st.lists(st.one_of(st.none(), st.integers(-50, 50), st.floats(-9, 9)), min_size=1))
def test_numbers_fall_into_ascending_parts(values):
    parts = _by_column(["" if value is None else str(value) for value in values]).members()
    assert [values[row] for row in parts.pop(BLANK, [])] == [None] * values.count(None)
    groups = [[values[row] for row in rows] for rows in parts.values()]
    assert all(max(low) <= min(high) for low, high in pairwise(groups))
    assert len(groups) <= 20


def test_many_numbers_are_cut_into_quarters():
    parts = qgbench.score(PREDICTIONS, GOLD.assign(n=range(24)), by="n", **ROUGE).breakdowns["n"]
    assert list(parts) == ["0 to 5", "6 to 11", "12 to 17", "18 to 23"]


def test_a_part_of_one_row_has_no_interval():
    gold = GOLD.assign(Level=["rare", *[None] * 23])
    found = qgbench.score(PREDICTIONS, gold, by="Level", **ROUGE).to_dict()
    assert found["breakdowns"]["Level"][BLANK]["rows"] == 23
    assert found["breakdown_intervals"]["Level"]["rare"] == {}


@pytest.mark.parametrize(
    ("systems", "by", "message"),
    [
        ([{}, {}], "levl", "Did you mean 'Level'.*FILE:COLUMN"),
        ([{"sure": 1}, {"sure": 2}], "sure", "differ in the column 'sure'"),
        ([{"tags": [["a", "b"]] * 24}, {}], "tags", "holds several values"),
    ],
)
def test_a_column_that_makes_no_parts_is_refused(systems, by, message):
    with pytest.raises(QGBenchError, match=message):
        qgbench.compare([PREDICTIONS.assign(**each) for each in systems], GOLD, by=by, **ROUGE)


def test_compare_prints_intervals_and_each_rows_passage_and_answer(cli, tmp_path):
    files = {"gold": GOLD, "a": PREDICTIONS, "b": PREDICTIONS.replace("mill 4 ", "it ", regex=True)}
    for name, table in files.items():
        table.to_csv(tmp_path / f"{name}.csv", index=False)
    words = ["compare", tmp_path / "a.csv", tmp_path / "b.csv", "--by=level", "--metric=rouge-l"]
    words += ["--references", tmp_path / "gold.csv"]
    printed = cli(*words).stdout
    assert re.search(r"(?m)^hard +b\S* +16 +[\d.]+ \[[\d.]+, [\d.]+\]", printed)
    assert re.search(r"q4 +passage +The mill number 4 stands.*\n +answer +Aldmoor", printed)
    failures = cli(*words, "--metric=failures").stdout
    assert re.search(
        r"(?m)^failures, % +a\S* +b\S* +gold questions\n.*\nrep.* 50.0 +50.0 +0.0$", failures
    )
    (row,) = json.loads(cli(*words, "--json").stdout)["systems"][1]["differences"]
    assert (row["passage"], row["answer"]) == (ROWS.context[4], "Aldmoor")
