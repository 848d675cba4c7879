"""FairytaleQA: a file of questions and a file of sections for each story."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from qgbench.base.errors import QGBenchError
from qgbench.data.rows import MALFORMED, Drop, Row, checked_row
from qgbench.io.archives import unpack_tree
from qgbench.io.fields import Record
from qgbench.io.formats import read_records
from qgbench.store.prepared import MANIFEST

ENDING = "-questions.csv"
_FIELDS = ("question_id", "cor_section", "question", "answer1")


def question_files(path: Path) -> list[Path]:
    """List the stories' files of questions, in a folder or an archive, or the one that is given."""
    if path.name.endswith(ENDING):
        return [path] if path.is_file() and _story_of(path) else []
    if not path.exists() or (path / MANIFEST).exists():
        return []
    folder = path if path.is_dir() else unpack_tree(path, "*.csv")
    files = sorted(folder.rglob(f"[!.]*{ENDING}")) if folder else []
    # The repository holds every story twice, by its origin and by its split.
    return [file for file in files if "data-by-train-split" in file.parts] or files


def story_rows(path: Path) -> Iterator[Row | Drop]:
    """Give the rows of one story, whose split is the name of its folder."""
    title = path.name.removesuffix(ENDING)
    split = path.absolute().parent.name
    story = _story_of(path)
    if not story:
        raise QGBenchError(
            f"{path} has no {title}-story.csv under section-stories. Fetch that too."
        )
    records = read_records(story, ["section", "text"])
    sections = {_cell(record, "section"): _cell(record, "text") for record in records}
    for number, record in enumerate(read_records(path, _FIELDS), 1):
        row_id = f"{title}-{number}"
        cited = re.findall(r"\d+", _cell(record, "cor_section"))
        if not cited or not sections.keys() >= set(cited):
            fault = f"{record.place}: its cor_section isn't among the sections of {story.name}"
            yield Drop(row_id, MALFORMED, fault, title, split=split)
            continue
        text = "\n".join(sections[section] for section in cited)
        question = _cell(record, "question")
        answer = _cell(record, "answer1")
        row = checked_row(record.place, row_id, title, text, question, answer, None, free=True)
        if isinstance(row, Row):  # its question draws on whole sections, not on one sentence
            row = replace(row, passage=(0, len(text)))
        yield replace(row, split=split)


def _story_of(questions: Path) -> Path | None:
    name = questions.name.removesuffix(ENDING) + "-story.csv"
    folder = questions.absolute().parent
    places = [folder.parent.parent / "section-stories" / folder.name / name, folder / name]
    return next((place for place in places if place.is_file()), None)


def _cell(record: Record, name: str) -> str:
    return str(record.value.get(name) or "").strip() if isinstance(record.value, dict) else ""
