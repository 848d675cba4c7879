import json
from dataclasses import dataclass

import pytest

from qgbench import QGBenchError
from qgbench.store.format import Format, NewerFormat


@dataclass
class Note:
    text: str
    language: str


def rename_body(table):
    return {"text": table["body"]}


def add_language(table):
    return table | {"language": "en"}


NOTE = Format("Write it again.", [rename_body, add_language])


def stored(tmp_path, table):
    path = tmp_path / "note.json"
    path.write_text(json.dumps(table))
    return path


@pytest.mark.parametrize(
    ("table", "language"),
    [
        ({"format_version": 1, "body": "Why?"}, "en"),
        ({"format_version": 2, "text": "Why?"}, "en"),
        ({"format_version": 3, "text": "Why?", "language": "de"}, "de"),
    ],
)
def test_each_version_passes_through_the_later_migrations_only(tmp_path, table, language):
    path = stored(tmp_path, table)
    assert NOTE.read(path, Note) == Note("Why?", language)
    assert json.loads(path.read_text()) == table


def test_only_the_newest_version_is_written(tmp_path):
    NOTE.write(tmp_path / "note.json", Note("Why?", "en"))
    written = json.loads((tmp_path / "note.json").read_text())
    assert written == {"format_version": 3, "text": "Why?", "language": "en"}


def test_a_header_of_strings_is_read_back(tmp_path):
    header = NOTE.header({"text": "Why?", "language": "de"})
    assert header["format_version"] == "3"
    assert NOTE.record(tmp_path, header, Note) == Note("Why?", "de")


def test_a_newer_version_is_named(tmp_path):
    with pytest.raises(NewerFormat, match="version 4, and this qgbench reads up to 3"):
        NOTE.read(stored(tmp_path, {"format_version": 4}), Note)


@pytest.mark.parametrize(
    "table",
    [
        [],
        None,
        {"text": "Why?", "language": "de"},
        {"format_version": 0, "body": "Why?"},
        {"format_version": 1.5, "body": "Why?"},
        {"format_version": True, "body": "Why?"},
        {"format_version": 1},
        {"format_version": 3, "text": 5, "language": "de"},
    ],
)
def test_damage_is_named_with_the_remedy(tmp_path, table):
    with pytest.raises(QGBenchError, match=r"note.json is missing or damaged.*Write it again"):
        NOTE.read(stored(tmp_path, table), Note)
