import pytest

import qgbench
from qgbench import QGBenchError
from qgbench.metrics.function import FunctionMetric, import_function
from qgbench.metrics.metric import Segment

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
