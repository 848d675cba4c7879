"""`generate` on a file that it wrote, and the formats that `--out` names."""

import csv
import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

import qgbench
from qgbench import QGBenchError
from qgbench.generation.writers import WRITERS
from tests.helpers import RAIN, ROWS, read_lines, write_lines

QUESTION = {
    "id": "a",
    "title": "Storms",
    "context": RAIN,
    "answer": "1901",
    "answer_start": RAIN.index("1901"),
    "question": "When was the storm forecast?",
    "rank": 1,
    "distractors": ["1899", "1910"],
}
SUFFIXES = {"jsonl": "jsonl", "csv": "csv", "squad": "json", "gift": "gift", "anki": "txt"}


def saved(folder, style, questions):
    path = folder / f"quiz.{SUFFIXES[style]}"
    with path.open("w", encoding="utf-8", newline="") as file:
        WRITERS[style](questions, file)
    return path


@pytest.mark.parametrize("style", ["jsonl", "csv", "squad"])
@given(st.lists(st.text('ab=-@,"é ', min_size=1).map(lambda t: t.strip() + "x"), min_size=4))
def test_what_was_written_reads_back(tmp_path_factory, style, texts):
    answer, question, *options = texts
    context = f"{answer} and {answer}"
    written = QUESTION | {"context": context, "answer": answer, "answer_start": len(answer) + 5}
    written |= {"question": question, "distractors": options}
    path = saved(tmp_path_factory.mktemp("quiz"), style, [written])
    assert list(qgbench.generate(path)) == [written]


def test_a_corrected_sheet_becomes_a_quiz(cli, tmp_path):
    rows = list(csv.DictReader(io.StringIO(saved(tmp_path, "csv", [QUESTION] * 2).read_text())))
    rows[0] |= {"question": "In which year?", "context": f"Long ago, {RAIN}"}
    rows[1] |= {"answer": "at the turn of the century", "distractors": "later\n\nnever\n"}
    with (tmp_path / "mended.csv").open("w", newline="") as file:
        sheet = csv.DictWriter(file, rows[0], delimiter=";")
        sheet.writeheader()
        sheet.writerows(rows)
    starts = [each["answer_start"] for each in qgbench.generate(tmp_path / "mended.csv")]
    assert starts == [QUESTION["answer_start"] + len("Long ago, "), None]
    cli("generate", tmp_path / "mended.csv", "--out", tmp_path / "quiz.gift")
    assert (tmp_path / "quiz.gift").read_text() == (
        "::a::In which year? {\n\t=1901\n\t~1899\n\t~1910\n}\n\n"
        "::a::When was the storm forecast? {\n"
        "\t=at the turn of the century\n\t~later\n\t~never\n}\n\n"
    )


def test_its_questions_are_replaced_only_on_request(tmp_path):
    path = saved(tmp_path, "jsonl", [QUESTION])
    with pytest.raises(QGBenchError, match="already holds generated questions"):
        qgbench.generate(path, lambda *_: "Why?")
    (new,) = qgbench.generate(path, lambda *_: "Why?", columns={"question": ""})
    assert new["question"] == "Why?"


def test_a_data_sets_gold_questions_are_not_kept(tmp_path):
    made = qgbench.generate(write_lines(tmp_path / "gold.jsonl", ROWS), lambda *_: "Why?")
    assert [each["question"] for each in made] == ["Why?"] * 3


def test_a_question_that_was_blanked_is_refused(cli, tmp_path):
    path = saved(tmp_path, "csv", [QUESTION, QUESTION | {"question": " "}])
    said = cli("generate", path, "--out", tmp_path / "quiz.gift", status=1).stderr
    assert "the question is missing. Write one, or delete the row" in said
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("style", ["gift", "anki"])
def test_a_finished_quiz_is_not_read_as_prose(tmp_path, style):
    with pytest.raises(QGBenchError, match="is a finished quiz"):
        qgbench.generate(saved(tmp_path, style, [QUESTION]))


@pytest.mark.parametrize(
    "options", [["q.xml"], ["q.xlsx", "--format=csv"], ["q.jsonl.gz"], ["q.txt"]], ids=" ".join
)
def test_a_suffix_that_is_not_written_is_refused(cli, tmp_path, options):
    path = saved(tmp_path, "jsonl", [QUESTION])
    name, *more = options
    said = cli("generate", path, "--out", tmp_path / name, *more, status=1).stderr
    assert "names no format that qgbench writes" in said
    assert list(tmp_path.iterdir()) == [path]


def test_the_suffix_or_the_flag_chooses_the_format(cli, tmp_path):
    path = saved(tmp_path, "jsonl", [QUESTION])
    cli("generate", path, "--out", tmp_path / "cards.txt", "--format=anki")
    cli("generate", path, "--out", tmp_path / "bare")
    cli("generate", path, "--out", tmp_path / "q.JSON")
    assert (tmp_path / "cards.txt").read_text().startswith("#separator:tab")
    assert read_lines(tmp_path / "bare") == [QUESTION]
    assert json.loads((tmp_path / "q.JSON").read_text())["data"][0]["title"] == "Storms"
