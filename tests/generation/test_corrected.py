"""`export`, `generate` on a file that it wrote, and the formats that `--out` names."""

import csv
import io
import json

import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import qgbench
from qgbench import QGBenchError
from qgbench.generation.writers import WRITERS
from tests.helpers import RAIN, ROWS, python, read_lines, write_lines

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
    options = [text for text in dict.fromkeys(options) if text != answer]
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
        "::a-2::When was the storm forecast? {\n"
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
    "options", [["q.xml"], ["q.ods", "--format=csv"], ["q.jsonl.gz"], ["q.txt"]], ids=" ".join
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


def exported(tmp_path, rows, name="out.jsonl", **options):
    qgbench.export(rows, tmp_path / name, **options)
    return tmp_path / name


@given(st.lists(st.text('a1/=-@%,"é \n', min_size=1).map(str.strip).filter(bool), min_size=2))
def test_a_workbook_holds_text_as_text(tmp_path_factory, texts):
    folder = tmp_path_factory.mktemp("review")
    answer, question, *_ = texts
    written = QUESTION | {"context": f"x {answer}", "answer": answer, "answer_start": 2}
    written |= {"question": question, "distractors": ["=1+1", "1/2/3x"]}
    book = exported(folder, [written], "review.xlsx")
    cells = [cell for row in openpyxl.load_workbook(book).active["A2:D2"] for cell in row]
    assert {(cell.data_type, cell.number_format) for cell in cells} == {("s", "@")}
    assert read_lines(exported(folder, book)) == [written]


def test_no_edit_of_a_workbook_is_lost(cli, tmp_path):
    path = exported(tmp_path, [QUESTION | {"id": name} for name in "abcd"], "review.xlsx")
    book = openpyxl.load_workbook(path)
    sheet = book.active
    sheet["A2"], sheet["I1"], sheet["I2"] = "In which year?", "Note", "Ask this first"
    sheet["B3"], sheet["C3"], sheet["J1"], sheet["J3"] = " Aho ", "Berit", "Distractor 2", "Odd"
    sheet["A4"] = sheet["B4"] = None
    sheet.delete_rows(5)
    sheet.append(["Was it foreseen?", "Yes, it was", None, RAIN])
    book.save(path)

    cli("export", path, "--format=ragas", "--out", tmp_path / "ragas.jsonl")
    ragas = read_lines(tmp_path / "ragas.jsonl")
    pairs = [("In which year?", "1901"), (QUESTION["question"], "Aho")]
    pairs.append(("Was it foreseen?", "Yes, it was"))
    assert [(row["user_input"], row["reference"]) for row in ragas] == pairs
    assert (ragas[0]["reference_contexts"], ragas[0]["Note"]) == ([RAIN], "Ask this first")

    said = cli("export", path, "--out", tmp_path / "squad.json").stderr
    assert "answer_start is null for 1 row" in said
    articles = json.loads((tmp_path / "squad.json").read_text())["data"]
    qas = [qa for article in articles for qa in article["paragraphs"][0]["qas"]]
    assert [qa["answers"][0]["answer_start"] for qa in qas] == [RAIN.index("1901"), 0, None]
    assert qas[0]["Note"] == "Ask this first"

    said = cli("export", path, "--out", tmp_path / "quiz.gift").stderr
    assert "no place for these columns: 'Note'" in said and "Wrote 3 questions" in said
    assert "{\n\t=Aho\n\t~Berit\n\t~Odd\n}" in (tmp_path / "quiz.gift").read_text()
    assert "exists" in cli("export", path, "--out", tmp_path / "quiz.gift", status=1).stderr


def test_only_the_layouts_that_hold_contexts_need_them(tmp_path):
    rows = pd.DataFrame({"Frage": ["Who?"], "Answer": [7]})
    options = {"columns": {"question": "Frage"}}
    cards = exported(tmp_path, rows, "cards.txt", format="anki", **options)
    assert cards.read_text().endswith("Who?\t7\n")
    with pytest.raises(QGBenchError, match="no 'context' field"):
        exported(tmp_path, rows, "squad.json", **options)


@pytest.mark.parametrize("name", ["ragas.csv", "ragas.jsonl"])
def test_ragas_layout_reads_back(tmp_path, name):
    path = exported(tmp_path, [QUESTION], name, format="ragas")
    assert read_lines(exported(tmp_path, path)) == [QUESTION | {"synthesizer_name": "qgbench"}]


def test_a_column_of_only_later_rows_is_written(tmp_path):
    path = exported(tmp_path, [QUESTION, QUESTION | {"note": "Hard"}], "out.csv")
    assert pd.read_csv(path).note.tolist()[1] == "Hard"


@pytest.mark.parametrize(
    "original, rewritten",
    [
        ("May 5, 1901", "5-May-01"),
        ("March 1901", "1901-03-01"),
        ("1/2", "2-Jan"),
        ("50%", "0.5"),
        ("$1,200", "1200"),
        ("007", "7"),
        ("120000000000", "1.2E+11"),
    ],
)
def test_an_answer_that_a_spreadsheet_rewrote_is_refused(tmp_path, original, rewritten):
    row = QUESTION | {"context": f"It was {original}.", "answer": rewritten, "answer_start": 7}
    with pytest.raises(QGBenchError, match="a spreadsheet seems to have turned the answer"):
        exported(tmp_path, [row])
    meant = [row | {"answer_start": None}, row | {"answer": "1902"}]
    assert [each["answer"] for each in read_lines(exported(tmp_path, meant))] == [rewritten, "1902"]


@pytest.mark.parametrize(
    "rows, name, message",
    [
        ([QUESTION | {"answer": "1899"}], "q.gift", "is among its wrong options too"),
        ([QUESTION | {"answer": ["1901", "Aho"]}], "q.gift", "several answers"),
        ([QUESTION | {"answer": "", "question": ""}], "q.gift", "has no question"),
        ([QUESTION | {"context": "x" * 40_000}], "q.xlsx", "no cell of a workbook holds"),
        (["Who?"], "q.gift", "isn't a row of a table"),
    ],
)
def test_what_cannot_be_exported_leaves_no_file(tmp_path, rows, name, message):
    with pytest.raises(QGBenchError, match=message):
        exported(tmp_path, rows, name)
    assert not list(tmp_path.iterdir())


def test_exporting_imports_no_model_library(tmp_path):
    paths = str(saved(tmp_path, "csv", [QUESTION])), str(tmp_path / "quiz.gift")
    code = f"""
import sys
from qgbench.cli.main import main
main(["export", {paths[0]!r}, "--out", {paths[1]!r}], standalone_mode=False)
print(sorted({{"torch", "spacy", "transformers"}} & sys.modules.keys()))
"""
    assert python(code).stdout == "[]\n"


def test_what_a_killed_try_left_is_cleared_away(tmp_path):
    (tmp_path / ".out.jsonl.0a1b2c3d.tmp").write_text("half a quiz")
    assert [exported(tmp_path, [QUESTION])] == list(tmp_path.iterdir())
