"""Any table as typed columns by role."""

import datetime
import gzip
import json

import openpyxl
import pandas as pd
import pyarrow as pa
import pytest

from qgbench import QGBenchError
from qgbench.io.columns import Columns, MissingColumn
from qgbench.io.table import read_table
from tests.helpers import write_lines

IDS = ["1", "2", "10"]
ASKED = ["Who rang?", "When did it thaw?", "What is kept in the loft?"]
ROWS = [
    {"QID": 1, "Paragraph": "Ansa rang.", "answer": "Ansa", "generated_question": ASKED[0]},
    {"QID": 2, "Paragraph": "It thawed in 1840.", "answer": 1840, "generated_question": ASKED[1]},
    {"QID": 10, "Paragraph": "Oats are kept.", "answer": "Oats", "generated_question": ASKED[2]},
]


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def grid(rows):
    return [list(rows[0]), *(list(row.values()) for row in rows)]


def shards(folder, names, rows=ROWS):
    folder.mkdir(exist_ok=True)
    for name, row in zip(names, rows, strict=False):
        write_lines(folder / name, [row])
    return folder


def gzipped(path):
    packed = path.with_name(path.name + ".gz")
    packed.write_bytes(gzip.compress(path.read_bytes()))
    return packed


FORMS = {
    "list": lambda _: ROWS,
    "iterator": lambda _: iter(ROWS),
    "frame": lambda _: pd.DataFrame(ROWS).set_index("QID"),
    "arrow": lambda _: pa.Table.from_pandas(pd.DataFrame(ROWS).astype(str)),
    "file": lambda folder: write_lines(folder / "x.jsonl", ROWS),
    "workbook": lambda folder: workbook(folder / "x.xlsx", one=grid(ROWS)),
    "gzipped workbook": lambda folder: gzipped(workbook(folder / "x.xlsx", one=grid(ROWS))),
    "workbook with notes": lambda folder: workbook(
        folder / "x.xlsx",
        notes=[["Title"], ["Made in May"]],
        empty=[],
        data=[["My results"], [], *([None, *row] for row in grid(ROWS)), []],
    ),
    "hub shards": lambda folder: shards(folder, [f"x-0000{n}-of-00003.jsonl" for n in range(3)]),
    "spark shards": lambda folder: shards(
        folder, [f"part-0000{n}-7f3a-c000.json" for n in range(3)]
    ),
    "shards from 1": lambda folder: shards(folder, ["out1.jsonl", "out2.jsonl", "out3.jsonl"]),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_typed_columns(tmp_path, form):
    table = read_table(FORMS[form](tmp_path), "rows")
    assert table.ids() == IDS
    assert table.questions("prediction") == ASKED
    assert table.answers() == ["Ansa", "1840", "Oats"]
    assert table.passages() == [row["Paragraph"] for row in ROWS]
    assert table.column("reference") is None


def test_a_table_without_fields_plays_any_role(tmp_path):
    (tmp_path / "x.txt").write_text("\n".join(ASKED) + "\n\n\n")
    lines = read_table(tmp_path / "x.txt", "rows")
    assert (lines.ids(), len(lines), lines.filled_size) == (None, 5, 3)
    assert lines.questions("prediction")[:3] == lines.passages()[:3] == ASKED
    by_id = dict(zip([1, 2.0, "10"], ASKED, strict=True))
    (tmp_path / "x.json").write_text(json.dumps(dict(zip(IDS, ASKED, strict=True))))
    for table in (read_table(by_id, "rows"), read_table(tmp_path / "x.json", "rows")):
        assert (table.ids(), table.questions("prediction")) == (IDS, ASKED)


def test_a_chosen_column_wins_and_a_doubt_names_the_flag():
    rows = [{"output": "A?", "hypothesis": "B?", "gold": "['C?', ' ', 'D?']", "reference": None}]
    table = read_table(rows, "rows", Columns(flags={"prediction": "--field NAME"}))
    with pytest.raises(QGBenchError, match=r"'output' and 'hypothesis' could .* --field NAME"):
        table.questions("prediction")
    assert table.choosing(prediction="Hypothesis").questions("prediction") == ["B?"]
    assert table.question_lists("reference") == [("C?", "D?")]
    with pytest.raises(MissingColumn, match=r"rows\[0\]: .* 'context' .* --column context=NAME"):
        table.passages()


@pytest.mark.parametrize(
    "cell",
    [
        ["One.", "It's two."],
        "[‘One.’, “It's two.”]",
        """['One.', "It's two."]""",
        """['One.'\n "It's two."]""",
    ],
)
def test_a_list_of_contexts_is_joined(cell):
    assert read_table([{"contexts": cell}], "rows").passages() == ["One.\nIt's two."]


def test_a_workbook_has_one_table_or_one_for_each_split(tmp_path):
    path = workbook(tmp_path / "x.xlsx", Train=grid(ROWS[:2]), Validation=grid(ROWS[2:]))
    splits = [cell.value for cell in read_table(path, "rows").cells("split")]
    assert splits == ["Train", "Train", "Validation"]
    path = workbook(tmp_path / "x.xlsx", old=grid(ROWS), new=grid(ROWS))
    with pytest.raises(QGBenchError, match="each of the sheets old, new"):
        read_table(path, "rows")


def test_a_workbooks_cells_are_read_as_typed(tmp_path):
    cells = [0.1 + 0.2, 1234567, datetime.datetime(1902, 5, 1), None, "007"]
    path = workbook(tmp_path / "x.xlsx", one=[["answer"], *([cell] for cell in cells)])
    assert read_table(path, "rows").answers() == ["0.3", "1234567", "1902-05-01", "", "007"]
    path = workbook(tmp_path / "x.xlsx", one=[[text] for text in ASKED])
    assert read_table(path, "rows", headerless=True).questions("reference") == ASKED
    with pytest.raises(QGBenchError, match="no header row"):
        read_table(path, "rows")


def test_shards_are_in_the_order_of_their_numbers(tmp_path):
    rows = [{"id": number} for number in range(12)]
    shards(tmp_path, [f"part.{number}.jsonl" for number in range(12)], rows)
    for other in ("_SUCCESS", ".part.0.jsonl.crc", "README.md"):
        (tmp_path / other).write_text("x")
    assert read_table(tmp_path, "rows").ids() == [str(number) for number in range(12)]


def test_shards_may_be_named_for_their_splits(tmp_path):
    shards(tmp_path, ["test.jsonl", "train-0-of-2.jsonl", "train-1-of-2.jsonl"])
    splits = [cell.value for cell in read_table(tmp_path, "rows").cells("split")]
    assert splits == ["test", "train", "train"]


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["x-0-of-3.jsonl", "x-1-of-3.jsonl"], "lacks shard 2 .* 2 of 3"),
        (["x-1-of-3.jsonl", "x-2-of-3.jsonl"], "lacks shard 0"),
        (["x-1-of-3.jsonl", "x-3-of-3.jsonl"], "lacks shard 2"),
        (["part-00000.jsonl", "part-00002.jsonl"], "lacks shard 1"),
        (["part-00001.jsonl"], "lacks shard 0"),
        (["out2.jsonl", "out3.jsonl"], "lacks shard 1"),
        (["x-0-of-2.jsonl", "x-1-of-3.jsonl"], "different sets"),
        (["part-0.jsonl", "part-0.jsonl.gz"], "the same shard"),
        (["mine.jsonl", "yours.jsonl"], "aren't the shards of one table"),
        ([], "no table in it"),
    ],
)
def test_a_faulty_set_of_shards_is_refused(tmp_path, names, message):
    with pytest.raises(QGBenchError, match=message):
        read_table(shards(tmp_path, names), "rows")


FAIRSEQ = """2025-01-01 | INFO | loading
S-1\tit thawed in 1840 .
H-1\t-0.5\twhen did it th@@ aw ?
D-1\t-0.5\tWhen did it thaw?
H-1\t-0.9\twhen ?
D-1\t-0.9\tWhen?
H-2\t-1e-05\t
D-2\t-1e-05\t
H-0\t-0.25\t▁who ▁r ang ▁?
D-0\t-0.25\tWho rang?
P-0\t-0.1 -0.2
"""


def test_a_fairseq_log_gives_the_best_hypotheses_in_order(tmp_path):
    def read(lines, ending="\n"):
        (tmp_path / "x.log").write_text(ending.join(lines))
        return read_table(tmp_path / "x.log", "rows").questions("prediction")

    lines = FAIRSEQ.splitlines()
    assert read(lines) == read(lines, "\r") == [*ASKED[:2], ""]
    assert read(x for x in lines if x[0] == "H") == ["who rang ?", "when did it thaw ?", ""]
    with pytest.raises(QGBenchError, match="no hypothesis for sentence 1"):
        read(line for line in lines if "-1\t" not in line)


def openai(body, status=200):
    return {"id": "batch_req", "response": {"status_code": status, "body": body}, "error": None}


def anthropic(*blocks):
    return {"result": {"type": "succeeded", "message": {"content": list(blocks)}}}


REPLIES = {
    "chat": lambda text: openai({"choices": [{"message": {"content": text}}]}),
    "completions": lambda text: openai({"choices": [{"text": text}]}),
    "responses": lambda text: openai(
        {
            "output": [
                {"type": "reasoning", "summary": []},
                {"type": "message", "content": [{"type": "output_text", "text": text}]},
            ]
        }
    ),
    "messages": lambda text: anthropic(
        {"type": "thinking", "thinking": "Why?"}, {"type": "text", "text": text}
    ),
}
FAILURES = {
    "Too long": openai({"error": {"message": "Too long"}}, 400),
    "Ran out": {"response": None, "error": {"code": "batch_expired", "message": "Ran out"}},
    "I can't": openai({"choices": [{"message": {"content": None, "refusal": "I can't"}}]}),
    "length": openai({"choices": [{"message": {"content": ""}, "finish_reason": "length"}]}),
    "Busy": {"result": {"type": "errored", "error": {"error": {"message": "Busy"}}}},
    "expired": {"result": {"type": "expired"}},
}


@pytest.mark.parametrize("api", REPLIES)
def test_batch_results_are_put_in_order_by_their_ids(tmp_path, api):
    results = [{"custom_id": f"r{IDS[at]}", **REPLIES[api](ASKED[at])} for at in (2, 0, 1)]
    table = read_table(write_lines(tmp_path / "x.jsonl", results), "rows")
    assert (table.ids(), table.questions("prediction")) == (["r1", "r2", "r10"], ASKED)


@pytest.mark.parametrize("reason", FAILURES)
def test_a_failed_request_is_named_until_it_is_sent_again(tmp_path, reason):
    results = [{"custom_id": "b", **FAILURES[reason]}, {"custom_id": "a", **REPLIES["chat"]("A?")}]
    with pytest.raises(QGBenchError, match=rf"1 request failed: b \(.*{reason}\)"):
        read_table(write_lines(tmp_path / "x.jsonl", results), "rows")
    results.append({"custom_id": "b", **REPLIES["chat"]("B?")})
    table = read_table(write_lines(tmp_path / "x.jsonl", results), "rows")
    assert table.questions("prediction") == ["A?", "B?"]
