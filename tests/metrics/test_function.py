import json
import re

import numpy as np
import pandas as pd
import pytest

import qgbench
from qgbench import QGBenchError
from qgbench.metrics.function import FunctionMetric, import_function
from qgbench.metrics.metric import Segment
from qgbench.reports.score_tables import score_blocks
from qgbench.reports.tables import render

SEGMENT = Segment("Who?", ("Who came?", "Why?"), "Ebba came.", "It rained. Ebba came.", "Ebba")


def test_each_parameter_gets_the_field_that_it_names():
    seen = []

    def mine(hypothesis, /, answer, refs, *rest, context, reference, scale=2, **more):
        seen.extend([hypothesis, answer, refs, rest, context, reference, more])
        return scale

    assert FunctionMetric(mine).count([SEGMENT]).tolist() == [[2, 1]]
    assert seen == ["Who?", "Ebba", ["Who came?", "Why?"], (), SEGMENT.paragraph, "Who came?", {}]


@pytest.mark.parametrize(
    ("function", "name"),
    [
        (lambda prediction, id: 1, "id"),
        (lambda id, prediction: 1, "id"),
        (lambda row: 1, "row"),
        (lambda prediction, question: 1, "question"),
    ],
)
def test_a_parameter_that_we_dont_know_is_refused(function, name):
    with pytest.raises(QGBenchError, match=f"takes '{name}'"):
        FunctionMetric(function)


@pytest.mark.parametrize("fault", ["open('no-such-lexicon')", "b'\\xff'.decode()", "1 / 0"])
def test_its_own_exception_is_reported_as_its_own(cli, tmp_path, fault):
    (tmp_path / "mine.py").write_text(f"def mine(prediction):\n    return {fault}\n")
    (tmp_path / "asked.txt").write_text("Who came?\n")
    (tmp_path / "gold.txt").write_text("Who left?\n")
    files = [tmp_path / "asked.txt", "--references", tmp_path / "gold.txt"]
    message = cli("score", *files, "--metric", f"{tmp_path}/mine.py:mine", status=1).stderr
    assert "The metric mine failed for the question 'Who came?'" in message
    assert "(mine.py, line 2)" in message


def test_a_program_can_reach_the_exception():
    with pytest.raises(QGBenchError) as raised:
        qgbench.score(["Who?"], ["Why?"], metrics=[lambda prediction: 1 / 0])
    assert isinstance(raised.value.__cause__, ZeroDivisionError)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("\nraise RuntimeError('no key')", r"RuntimeError: no key \(mine.py, line 2\)"),
        ("def other(prediction): ...", "has no function 'mine'"),
    ],
)
def test_a_file_that_cant_be_imported(tmp_path, source, message):
    (tmp_path / "mine.py").write_text(source)
    with pytest.raises(QGBenchError, match=message):
        import_function(f"{tmp_path}/mine.py:mine")


ASKED = ["Who came?", "Why did she?", "How?"]
GOLD = ["Who left?", "Why so?", "When?"]


def test_it_may_return_several_values_and_leave_rows_unrated(tmp_path):
    def shape(prediction):
        words = prediction.split()
        return {"words": len(words), "second": len(words[1]) if words[1:] else None}

    shape.higher_is_better = {"words": False}
    scores = qgbench.score(ASKED, GOLD, metrics=[shape], per_row=tmp_path / "rows.csv")
    values = scores.protocols["row"].values()
    assert (values["shape.words"], values["shape.second"]) == (2, 4)
    assert [scores.outputs[f"shape.{n}"].better for n in ("words", "second")] == ["lower", "higher"]
    assert scores.warnings == ["Left out of shape.second: 1 row that couldn't be rated."]
    assert pd.read_csv(tmp_path / "rows.csv")["shape.second"].isna().tolist() == [0, 0, 1]


def test_an_unrated_part_has_no_figure_and_is_not_among_the_worst():
    def size(prediction):
        return None if prediction == "How?" else len(prediction)

    size.higher_is_better = False
    scores = qgbench.score(ASKED, GOLD, metrics=[size], by="question-type", worst=3, intervals=True)
    printed = json.loads(json.dumps(scores.to_dict(), allow_nan=False))
    assert printed["breakdowns"]["question-type"]["when"]["size"] is None
    assert [row.score for row in scores.worst] == [12, 9]
    assert re.search(r"(?m)^when +1 .* - +1\.00$", render(score_blocks(scores)))


def test_it_may_take_rows_in_batches():
    batches = []

    def longer(prediction, reference):
        batches.append(prediction)
        return np.array(list(map(len, prediction))) - list(map(len, reference))

    longer.batch_size = 2
    values = qgbench.score(ASKED, GOLD, metrics=[longer]).protocols["row"].values()
    assert (values["longer"], batches) == (pytest.approx(4 / 3), [ASKED[:2], ASKED[2:]])


@pytest.mark.parametrize(
    ("function", "batch_size", "message"),
    [
        (lambda prediction: None, None, "returned None for every one"),
        (lambda prediction: 1 if prediction == "How?" else {"a": 1}, None, "the same values"),
        (lambda prediction: {"a": "high"}, None, "Return one finite number"),
        (lambda prediction: [1], 2, "for a batch of 2"),
        (lambda prediction: [1], 0, "at least 1"),
    ],
)
def test_what_it_may_not_return(function, batch_size, message):
    function.batch_size = batch_size
    with pytest.raises(QGBenchError, match=message):
        qgbench.score(ASKED, GOLD, metrics=[function])
