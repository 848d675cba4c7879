"""Whatever a file holds, a reader gives a result or a QGBenchError.

These are seeded and short. To search for longer: pytest FILE --hypothesis-profile long
"""

import gzip
import io
import json
import shutil
import zipfile
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from qgbench import QGBenchError
from qgbench.data.recipes import load_recipe
from qgbench.data.rows import Row
from qgbench.data.sources.dispatch import read_rows
from qgbench.data.store import Prepared
from qgbench.data.vectors import read_vectors
from qgbench.generation.passages import read_passages
from qgbench.io import table as io_table
from qgbench.io.archives import unpack
from qgbench.io.files import bundled
from qgbench.leaderboard.board import Board
from qgbench.leaderboard.provenance import provenance_of
from qgbench.models.hardware import Hardware
from qgbench.reports.data_tables import sizes_table
from qgbench.reports.leaderboard_pages import pages
from qgbench.runs.folder import RunFolder
from qgbench.runs.loading import load_generator
from qgbench.scoring.data_sets import prepared_gold
from qgbench.scoring.predictions import read_predictions
from qgbench.scoring.references import gold_of_references, read_references
from qgbench.scoring.request import Request
from qgbench.studies.sheets import read_key, read_sheet
from qgbench.studies.verdicts import verdicts
from tests.helpers import RELEASES, qa
from tests.models.helpers import CPU

ROWS = [qa('Rain, "é" fell.', "Rain", id=n, answer_start=0, prediction="Why?") for n in (1, 2)]
FRAME = pd.DataFrame(ROWS)
QAS = [{"id": "q", "question": "What?", "answers": [{"text": "Rain", "answer_start": 0}]}]
SQUAD = {"data": [{"title": "T", "paragraphs": [{"context": "Rain fell.", "qas": QAS}]}]}
PASSAGES = [{"is_selected": 1, "passage_text": "Rain fell."}]
MARCO = {"query_id": 1, "query": "what fell", "answers": ["rain"], "passages": PASSAGES}
DETECTED = [{"text": "Rain", "char_spans": [[0, 3]]}]
MRQA = {
    "context": "Rain fell.",
    "qas": [{"qid": "q", "question": "What?", "detected_answers": DETECTED}],
}
HOTPOT = qa([["T", ["Rain fell."]]], "Rain", supporting_facts=[["T", 0]])
RESULT = [{"value": {"start": 0, "text": "Rain"}}]
STUDIO = {
    "data": {"context": "Rain fell.", "question": "What?"},
    "annotations": [{"result": RESULT}],
}
SUBJQA = 'q_review_id,question,review,human_ans_spans,human_ans_indices\na,Who?,Rain.,Rain,"(0, 4)"'
PRINTED = """context,question,answers\nRain.,Who?,"{'text': array(['Rain'], dtype=object)}"\n"""


def zipped():
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(zipfile.ZipInfo("a/é.txt"), "the 1 2\n", zipfile.ZIP_DEFLATED)
    return packed.getvalue()


def read_data(path):
    for row in read_rows([path], load_recipe(path)):
        if isinstance(row, Row):
            assert row.answer_start is None or row.paragraph.startswith(
                row.answer, row.answer_start
            )
            assert row.answer_start is None or row.answer in row.columns()["passage"]
        elif row.fault:
            raise QGBenchError(row.fault)


def read_table(path):
    """As predictions, as a data set, and as text to ask about."""
    with suppress(QGBenchError):
        read_predictions(path)
    with suppress(QGBenchError):
        gold_of_references(read_references(path, None), Request(sources=path, answers=path), None)
    with suppress(QGBenchError):
        read_data(path)
    for passage in read_passages(path, {}):
        assert passage.answer is None or passage.paragraph[slice(*passage.answer)].strip()


def read_study(path):
    key = read_key(RELEASES[-1] / "sheet.key.json")
    verdicts(key, [read_sheet(path, key)])


WRITERS = {
    "x.jsonl": lambda frame: frame.to_json(orient="records", lines=True).encode(),
    "columns.json": lambda frame: frame.to_json().encode(),
    "x.csv": lambda frame: frame.to_csv().encode(),
    "x.tsv": lambda frame: frame.to_csv(sep="\t").encode("utf-16"),
    "x.csv.gz": lambda frame: gzip.compress(frame.to_csv().encode(), mtime=0),
    "x.parquet": lambda frame: frame.to_parquet(),
}
# A file's name, its reader, and a good file to start from.
FILES = {
    **{name: (read_table, write(FRAME)) for name, write in WRITERS.items()},
    "squad.json": (read_table, json.dumps(SQUAD).encode()),
    "marco.json": (read_data, json.dumps(MARCO).encode()),
    "mrqa.json": (read_table, json.dumps(MRQA).encode()),
    "hotpot.json": (read_table, json.dumps(HOTPOT).encode()),
    "studio.json": (read_table, json.dumps(STUDIO).encode()),
    "subjqa.csv": (read_table, SUBJQA.encode()),
    "printed.csv": (read_table, PRINTED.encode()),
    "x.md": (read_table, b"# Rain\n\n- It **fell** in <hl> May <hl>.\n"),
    "x.txt": (read_table, b"Rain fell\nin May.\n\nWhy?\n"),
    "x.toml": (load_recipe, (bundled("recipes") / "squad-zhou.toml").read_bytes()),
    "x.zip": (lambda path: unpack(path, "*"), zipped()),
    "glove.txt": (lambda path: read_vectors(str(path), ["the"], 2), b"a 0.5 1\nthe -1 2e3\n"),
    "sheet.csv": (read_study, (RELEASES[-1] / "sheet.csv").read_bytes()),
}
PIECES = [*b"\" ' , ; : { } [ ] \\ \\ud83d null true -1 1e999 NaN = \x00 \xff".split(b" "), b"\n"]
edits = st.tuples(
    st.floats(0, 1), st.integers(0, 8), st.sampled_from(PIECES) | st.binary(max_size=3)
)


def damaged(data, changes):
    for share, removed, added in changes:
        at = int(share * len(data))
        data = data[:at] + added + data[at + removed :]
    return data


@pytest.mark.slow
@pytest.mark.parametrize("name", FILES)
@settings(max_examples=settings().max_examples // 2)
@given(st.lists(edits, max_size=4))
def test_any_bytes(tmp_path_factory, name, changes):
    read, data = FILES[name]
    path = tmp_path_factory.getbasetemp() / name
    path.write_bytes(damaged(data, changes))
    if not changes:
        read(path)
    with suppress(QGBenchError):
        read(path)


def ids_and_predictions(path):
    table = io_table.read_table(path, "predictions")
    return table.ids(), table.questions("prediction")


@pytest.mark.parametrize("name", WRITERS)
@settings(max_examples=settings().max_examples // 5)
@given(st.text(" ,;|\t\n\"'\\{[é北a1"))
def test_predictions_are_read_as_pandas_wrote_them(tmp_path_factory, name, text):
    # Such a cell looks just like the rows that a stray quote swallows in unquoted TSV.
    assume(not (name == "x.tsv" and "\t" in text and "\n" in text))
    texts = [f"Why {text}?", "Who?"]
    path = tmp_path_factory.getbasetemp() / name
    path.write_bytes(WRITERS[name](FRAME.assign(prediction=texts)))
    assert ids_and_predictions(path) == (["1", "2"], texts)


@given(st.lists(edits, max_size=2))
def test_damaged_predictions_are_refused_or_read_as_json_reads_them(tmp_path_factory, changes):
    path = tmp_path_factory.getbasetemp() / "x.jsonl"
    path.write_bytes(damaged(FILES["x.jsonl"][1], changes))
    with suppress(QGBenchError):
        _, texts = ids_and_predictions(path)
        lines = filter(bytes.strip, path.read_bytes().splitlines())
        assert texts == [json.loads(line)["prediction"] for line in lines]


def changed(value):
    """`value` with each part in turn removed or replaced, and whether by one of another kind."""
    for other in (None, "\ud83d", -1, [], {"a": 1}):
        kinds = {float if type(each) is int else type(each) for each in (value, other)}
        if other != value:
            yield other, len(kinds) == 2 and type(None) not in kinds
    if isinstance(value, dict):
        for key, inner in value.items():
            yield {k: v for k, v in value.items() if k != key}, False
            yield from ((value | {key: other}, wrong) for other, wrong in changed(inner))
    elif isinstance(value, list) and value:
        yield from (([other, *value[1:]], wrong) for other, wrong in changed(value[0]))


def use_prepared():
    data = Prepared(Path("prepared"))
    return sizes_table(data), prepared_gold(data, "test")


def use_entry():
    """An entry's page ends with its run's settings, which it shows whatever their kind."""
    files = pages(Board(Path("leaderboard")))
    return {name: text.partition("<h2>Settings")[0] for name, text in files.items()}


def use_run():
    facts = provenance_of(RunFolder(Path("runs/ass2s")).read_finished())
    generator = load_generator("runs/ass2s", {}, Hardware(CPU))
    return (
        replace(facts, run=None, command=None),
        generator.settings,
        generator.codec.vocabulary.ids,
    )


def use_key():
    key = read_key(Path("sheet.key.json"))
    return verdicts(key, [read_sheet(Path("sheet.csv"), key)])


def use_data(path):
    FILES[path.name][0](path)
    rows = [row for row in read_rows([path], load_recipe(path)) if isinstance(row, Row)]
    rows = [row for row in rows if row.answer_start is not None]
    return {(row.paragraph, row.question, row.answer, row.answer_start) for row in rows}


# A file's name, and its use.
DOCUMENTS = {
    "prepared/manifest.json": use_prepared,
    "runs/ass2s/run.json": use_run,
    "runs/ass2s/vocabulary.json": use_run,
    "leaderboard/*/*/entry.json": use_entry,
    "sheet.key.json": use_key,
    **{name: partial(use_data, Path(name)) for name in FILES if name.endswith(".json")},
}


@pytest.mark.slow
@pytest.mark.parametrize("name", DOCUMENTS)
def test_a_part_of_the_wrong_kind_is_refused_or_makes_no_difference(tmp_path, monkeypatch, name):
    monkeypatch.chdir(shutil.copytree(RELEASES[-1], tmp_path / "release"))
    if name in FILES:
        Path(name).write_bytes(FILES[name][1])
    (path,), clean = Path().glob(name), DOCUMENTS[name]()
    for value, wrong in changed(json.loads(path.read_text())):
        path.write_text(json.dumps(value))
        with suppress(QGBenchError):
            found = DOCUMENTS[name]()
            assert not wrong or (found <= clean if name in FILES else found == clean), value
