import csv
import gzip
import io
import json
from pathlib import Path
from unittest.mock import patch

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from qgbench import QGBenchError
from qgbench.io import json_cursor
from qgbench.io.formats import read_records
from qgbench.io.json_cursor import JsonCursor

ROWS = [{"id": "a", "text": 'Où, "là";\nici?'}, {"id": "b", "text": "NA"}]
FRAME = pd.DataFrame(ROWS)
LINES = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in ROWS)
CSV = FRAME.to_csv(index=False)


def read(folder, name, content):
    path = folder / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return [record.value for record in read_records(path, ["id", "text"])]


FORMS = {
    "lines.jsonl": LINES,
    "lines.txt": LINES,
    "lines.json.gz": gzip.compress(LINES.encode()),
    "gzipped.jsonl": gzip.compress(LINES.encode()),
    "windows.jsonl": ("\n" + LINES.replace("\n", "\r\n\r\n")).encode("utf-8-sig"),
    "utf16.jsonl": LINES.encode("utf-16"),
    "pretty.jsonl": "\n".join(json.dumps(row, indent=2) for row in ROWS),
    "array.json": json.dumps(ROWS, indent=1),
    "wrapped.json": json.dumps({"version": 1, "data": ROWS, "after": {}}),
    "columns.json": FRAME.to_json(),
    "fenced.json": f"```json\n{json.dumps(ROWS)}\n```\n",
    "fenced.csv": f"```\r\n{CSV}```",
    "plain.csv": CSV,
    "no-suffix": CSV,
    "spaced.csv": CSV.replace("id,", "id, ").replace("a,", "a, ").replace("b,", "b, "),
    "semicolons.csv": "sep=;\n" + FRAME.to_csv(index=False, sep=";"),
    "titled.csv": "My export,\n,\n" + CSV + ",\n\n",
    "quoted.csv": FRAME.to_csv(index=False, quoting=csv.QUOTE_ALL).encode("utf-8-sig"),
    "excel.tsv": FRAME.to_csv(index=False, sep="\t").encode("utf-16"),
    "table.parquet": FRAME.to_parquet(),
}


@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_same_records(tmp_path, name):
    assert read(tmp_path, name, FORMS[name]) == ROWS


@pytest.mark.parametrize("first", ['["Dawn"] is what?', '{"a": 1} means what?', "[sic] is what?"])
def test_a_question_may_start_like_json(tmp_path, first):
    assert read(tmp_path, "x.txt", f"{first}\nWhy?\n") == [first, "Why?"]


def test_tsv_without_quoting_keeps_its_quotes(tmp_path):
    rows = read(tmp_path, "raw.tsv", 'id\ttext\na\t"Dawn" is what?\nb\t"open\n')
    assert [row["text"] for row in rows] == ['"Dawn" is what?', '"open']


FAULTS = {
    "comma.jsonl": (LINES + '{"id": "c" "text": ""}\n' + LINES, "line 3: malformed JSON"),
    "cut.json": (json.dumps(ROWS, indent=1)[:-15], r"line \d: .*ends too early"),
    "deep.json": ("[" * 100_000, "Nesting"),
    "twice.json": ('{"a": "x",\n"a": "y"}', "line 2: the key 'a' is repeated"),
    "uneven.json": ('{"id": {"0": 1, "1": 2}, "text": {"0": ""}}', "same rows"),
    "latin.csv": ("id,text\na,b\nc,é\n".encode("cp1252"), "line 3: .*Save the file as UTF-8"),
    "comma.csv": ("id,text\na,b\nc,Who, then?\n", "line 3: 3 cells under 2"),
    "quote.csv": ('id,text\na,"open\nb,c\n', "line 2: unexpected end"),
    "twice.csv": ("id,text,text\na,b,c\n", "two columns are named 'text'"),
    "headless.csv": ("a,b\nc,d\n", "no header row"),
    "cut.jsonl.gz": (gzip.compress(LINES.encode())[:-12], "cut short"),
    "cut.parquet": (FRAME.to_parquet()[:-20], "cut short"),
    "book.xlsx": (b"PK\x03\x04....", "cut short"),
}


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_names_its_file_and_place(tmp_path, name):
    content, message = FAULTS[name]
    with pytest.raises(QGBenchError, match=f"{name}.*{message}"):
        read(tmp_path, name, content)


scalars = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text()
values = st.recursive(scalars, lambda v: st.lists(v) | st.dictionaries(st.text(), v), max_leaves=8)


@given(st.lists(values), st.integers(1, 40), st.sampled_from([None, 1]))
def test_the_cursor_equals_json_at_any_block_size(items, block, indent):
    with patch.object(json_cursor, "BLOCK", block):
        cursor = JsonCursor(io.StringIO(json.dumps(items, indent=indent)), Path("x"))
        assert [cursor.value() for _ in cursor.items()] == items
        assert cursor.peek() == ""
