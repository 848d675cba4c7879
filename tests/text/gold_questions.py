"""Every question that people wrote in the folder of real data, read without qgbench's readers."""

import csv
import gzip
import io
import json
import tarfile
from functools import cache

import pyarrow.parquet

QUESTION_KEYS = {"question", "query", "refq", "annoq", "annoq_clue_refq", "reference"}
JSON_FILES = """squad/* squad-v2/* languages/*.gz domains/*.json.gz marco/other-shapes/*.json
    ratings/qgeval*""".split()
JSON_LINES_FILES = (
    "marco/v1.1/* marco/*.gz domains/*.jsonl.gz ratings/naco* quiz/*.jsonl.gz".split()
)
CSV_FILES = {
    "domains/subjqa*": "question",
    "quiz/sciq*": "question",
    "ratings/qg-b*": "reference_raw",
}
TEXT_FILES = ["du/tgt-*", "zhou/*.target.txt"]


@cache
def gold_questions(folder):
    """Each file's questions, by the file's name."""
    found = {}
    for path in _matching(folder, JSON_FILES):
        found[path.name] = list(_questions_in(json.loads(_text(path))))
    for path in _matching(folder, JSON_LINES_FILES):
        records = [json.loads(line) for line in _text(path).split("\n") if line]
        found[path.name] = list(_questions_in(records))
    for pattern, column in CSV_FILES.items():
        (path,) = folder.glob(pattern)
        found[path.name] = _column(_text(path), column)
    for path in _matching(folder, TEXT_FILES):
        found[path.name] = _text(path).split("\n")[:-1]
    (path,) = folder.glob("marco/other-shapes/*.parquet")
    found[path.name] = pyarrow.parquet.read_table(path)["query"].to_pylist()
    (path,) = folder.glob("domains/fairytaleqa*")
    with tarfile.open(path) as archive:
        tables = [archive.extractfile(m).read() for m in archive if "-questions.csv" in m.name]
    found[path.name] = [text for table in tables for text in _column(table.decode(), "question")]
    return found


def _matching(folder, patterns):
    return [path for pattern in patterns for path in sorted(folder.glob(pattern))]


def _text(path):
    data = path.read_bytes()
    return (gzip.decompress(data) if path.suffix == ".gz" else data).decode()


def _column(table, name):
    return [row[name] for row in csv.DictReader(io.StringIO(table, newline=""))]


def _questions_in(value):
    if isinstance(value, list):
        for item in value:
            yield from _questions_in(item)
    elif isinstance(value, dict):
        for key, item in value.items():
            if key not in QUESTION_KEYS:
                yield from _questions_in(item)
            elif isinstance(item, dict):  # a column of a table, by row number
                yield from item.values()
            else:
                yield item
