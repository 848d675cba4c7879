"""FairytaleQA: a file of questions and a file of sections for each story."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from qgbench.base.errors import QGBenchError
from qgbench.data.rows import Drop, Row, checked_row
from qgbench.io.archives import unpack_tree
from qgbench.io.formats import read_records

ENDING = "-questions.csv"
_FIELDS = ("question_id", "cor_section", "question", "answer1")


def question_files(path: Path) -> list[Path]:
    """Those of a folder or an archive in the published layout, or the file itself if it is one."""
    if path.name.endswith(ENDING):
        return [path] if path.is_file() and _story_of(path) else []
    if not path.exists() or (path / "manifest.json").exists():
        return []
    folder = path if path.is_dir() else unpack_tree(path, "*.csv")
    files = sorted(folder.rglob(f"[!.]*{ENDING}")) if folder else []
    # The repository holds every story twice, by its origin and by its split.
    return [file for file in files if "data-by-train-split" in file.parts] or files


def _story_of(path: Path) -> Path | None:
    name, folder = path.name.removesuffix(ENDING) + "-story.csv", path.absolute().parent
    places = folder.parent.parent / "section-stories" / folder.name / name, folder / name
    return next(filter(Path.is_file, places), None)


def story_rows(path: Path) -> Iterator[Row | Drop]:
    title, split = path.name.removesuffix(ENDING), path.absolute().parent.name
    if not (story := _story_of(path)):
        raise QGBenchError(
            f"{path} has no {title}-story.csv under section-stories. Fetch that too."
        )
    sections = {
        _cell(r.value, "section"): _cell(r.value, "text")
        for r in read_records(story, ["section", "text"])
    }
    for number, (place, value) in enumerate(read_records(path, _FIELDS), 1):
        row_id, wanted = f"{title}-{number}", re.findall(r"\d+", _cell(value, "cor_section"))
        if not wanted or not sections.keys() >= set(wanted):
            fault = f"{place}: its cor_section isn't among the sections of {story.name}"
            yield Drop(row_id, "malformed record", fault, title, split=split)
            continue
        text = "\n".join(sections[section] for section in wanted)
        row = checked_row(
            place,
            row_id,
            title,
            text,
            _cell(value, "question"),
            _cell(value, "answer1"),
            None,
            free=True,
        )
        # Its questions draw on whole sections, and not only on the answer's sentence.
        yield replace(
            replace(row, passage=(0, len(text))) if isinstance(row, Row) else row, split=split
        )


def _cell(value: object, name: str) -> str:
    return str(value.get(name) or "").strip() if isinstance(value, dict) else ""
