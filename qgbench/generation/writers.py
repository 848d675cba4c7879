"""Questions as JSON Lines, CSV, a workbook, SQuAD's or ragas's layout, GIFT or Anki's text.

Nothing is written before the first question, so that an early error leaves no stump.
"""

import csv
import glob
import html
import json
import re
from collections.abc import Callable, Iterable, Mapping
from itertools import chain, groupby
from operator import itemgetter
from pathlib import Path
from typing import IO, Any

from qgbench.base.errors import QGBenchError
from qgbench.io.cells import as_text
from qgbench.io.files import remove_leftovers, replacing
from qgbench.io.spool import Spool

Questions = Iterable[Mapping[str, Any]]

# A workbook's first columns are those that a person corrects.
_WIDTHS = {"question": 50, "answer": 28, "distractors": 28, "context": 90}
_LONGEST_CELL = 32_767


def _json_lines(questions: Questions, out: IO[str]) -> None:
    for question in questions:
        out.write(json.dumps(question, default=str) + "\n")


def _csv(questions: Questions, out: IO[str]) -> None:
    table = csv.writer(out)
    header, questions = _with_header(questions)
    if header:
        table.writerow(map(as_text, header))
    for question in questions:
        cells = {name: _cell(value) for name, value in question.items()}
        if cells.get("answer_start") is not None:  # a guard before the context moves the answer
            cells["answer_start"] += len(cells["context"]) - len(question["context"])
        table.writerow(cells.get(name) for name in header)


def _with_header(questions: Questions) -> tuple[list[str], Questions]:
    """List every field of any question, since a later one may have more than the first."""
    spooled = Spool(questions)
    return list(dict.fromkeys(name for question in spooled for name in question)), spooled


def _cell(value: Any) -> Any:
    value = _in_one_cell(value)
    return as_text(value) if isinstance(value, str) else value


def _in_one_cell(value: Any) -> Any:
    return "\n".join(map(str, value)) if isinstance(value, list) else value


def _workbook(questions: Questions, path: Path) -> None:
    """Write a sheet to review. Its cells are text, so that "1/2" doesn't become a date."""
    from openpyxl import Workbook
    from openpyxl.styles import Alignment
    from openpyxl.utils import get_column_letter

    header, questions = _with_header(questions)
    header = [
        *(name for name in _WIDTHS if name in header),
        *(n for n in header if n not in _WIDTHS),
    ]
    book = Workbook()
    sheet = book.worksheets[0]
    sheet.freeze_panes = "A2"
    wrapped = Alignment(wrap_text=True, vertical="top")
    for column, name in enumerate(header, 1):
        whole = sheet.column_dimensions[get_column_letter(column)]
        whole.width = _WIDTHS.get(name, 14)
        whole.number_format = "@"  # for the rows that a person adds
    for row, each in enumerate(chain([{name: name for name in header}], questions), 1):
        for column, name in enumerate(header, 1):
            value = _in_one_cell(each.get(name))
            cell = sheet.cell(row, column)
            cell.alignment = wrapped
            if type(value) in (int, float):
                cell.value = value
            elif value is not None:
                cell.value = _workbook_text(str(value), each)
                cell.data_type = "s"  # and never a formula
                cell.number_format = "@"
    book.save(path)


def _workbook_text(text: str, question: Mapping[str, Any]) -> str:
    if len(text) > _LONGEST_CELL:
        raise QGBenchError(
            f"{question['id']} has a text of over {_LONGEST_CELL:,} characters, which no cell of a "
            "workbook holds. Write .csv or .jsonl."
        )
    return re.sub(
        r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]", " ", text
    )  # XML has no such characters


def _ragas(questions: Questions, out: IO[str]) -> None:
    _json_lines(map(_ragas_row, questions), out)


def _ragas_csv(questions: Questions, out: IO[str]) -> None:
    """Write the list of contexts as Python prints it, which is how ragas's own CSV has it."""
    rows = map(_ragas_row, questions)
    _csv((row | {"reference_contexts": repr(row["reference_contexts"])} for row in rows), out)


def _ragas_row(question: Mapping[str, Any]) -> dict[str, Any]:
    row = {
        "user_input": question["question"],
        "reference": question["answer"],
        "reference_contexts": [question["context"]],
        "synthesizer_name": question.get("synthesizer_name") or "qgbench",
    }
    return row | _other_fields(question, *row, "rank")


def _other_fields(question: Mapping[str, Any], *taken: str) -> dict[str, Any]:
    taken += ("context", "question", "answer", "answer_start")
    return {name: value for name, value in question.items() if name not in taken}


def _squad(questions: Questions, out: IO[str]) -> None:
    opening = '{"version": "1.1", "data": ['
    is_open = False
    for title, article in groupby(questions, itemgetter("title")):
        out.write("," if is_open else opening)
        is_open = True
        out.write(f'\n{{"title": {json.dumps(title)}, "paragraphs": [')
        separator = "\n"
        for context, asked in groupby(article, itemgetter("context")):
            paragraph = {"context": context, "qas": list(map(_qa, asked))}
            out.write(separator + json.dumps(paragraph, default=str))
            separator = ",\n"
        out.write("]}")
    out.write("]}\n" if is_open else opening + "]}\n")


def _qa(question: Mapping[str, Any]) -> dict[str, Any]:
    answer = {"text": question["answer"], "answer_start": question["answer_start"]}
    ours = _other_fields(question, "id", "title", "answers")
    return {"id": question["id"], "question": question["question"], "answers": [answer], **ours}


def _gift(questions: Questions, out: IO[str]) -> None:
    """Write multiple choice where there are wrong options, and otherwise a short answer."""
    for each in questions:
        right = _gift_text(each["answer"])
        wrong = [_gift_text(text) for text in each.get("distractors", ())]
        if wrong:
            options = [f"={_gift_plain(right)}", *(f"~{_gift_plain(text)}" for text in wrong)]
        else:
            options = [f"={_gift_short_answer(right)}"]
        question = _gift_plain(_gift_text(each["question"]))
        out.write(f"::{_gift_text(html.escape(each['id']))}::{question} {{\n")
        out.write("".join(f"\t{option}\n" for option in options) + "}\n\n")


def _gift_text(text: str) -> str:
    return re.sub(r"([\\~=#{}:])", r"\\\1", " ".join(text.split()))


def _gift_plain(text: str) -> str:
    """Mark text that Moodle would take for HTML, a format's name or a weight."""
    return f"[plain]{text}" if re.search(r"[<>&]|^[\[%]", text) else text


def _gift_short_answer(text: str) -> str:
    """In a short answer, * matches anything, -> makes a matching question and % starts a weight."""
    escaped = text.replace("*", r"\*").replace("->", "-*>")
    return f"%100%{escaped}" if text.startswith("%") else escaped


def _anki(questions: Questions, out: IO[str]) -> None:
    """Write a card a line. The options are in alphabetical order, which gives nothing away."""
    for number, each in enumerate(questions):
        if number == 0:
            out.write("#separator:tab\n#html:true\n")
        lines = [each["question"]]
        if each.get("distractors"):
            options = sorted([each["answer"], *each["distractors"]], key=str.casefold)
            lines += [f"{place}. {text}" for place, text in enumerate(options, 1)]
        front = "<br>".join(map(_anki_text, lines))
        out.write(f"{front}\t{_anki_text(each['answer'])}\n")


def _anki_text(text: str) -> str:
    """Escape HTML, a start like a comment's or a spreadsheet formula's, and any [sound:…]."""
    escaped = html.escape(" ".join(text.split()))
    return re.sub(r"^[#=+@-]|\[", lambda found: f"&#{ord(found[0])};", escaped)


WRITERS: dict[str, Callable[[Questions, IO[str]], None]] = {
    "jsonl": _json_lines,
    "squad": _squad,
    "csv": _csv,
    "gift": _gift,
    "anki": _anki,
    "ragas": _ragas,
}
_BY_SUFFIX = {
    "": "jsonl",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".json": "squad",
    ".csv": "csv",
    ".gift": "gift",
    ".xlsx": "xlsx",
}


def format_for(out: Path, chosen: str | None) -> str:
    """Name the format to write to `out`: the chosen one, or else its suffix's."""
    suffix = out.suffix.lower()
    if chosen and suffix == ".xlsx":
        raise QGBenchError(f"{out} would be a workbook, not {chosen}. Leave out --format.")
    if chosen == "ragas" and suffix == ".csv":
        return "ragas-csv"
    if suffix in _BY_SUFFIX:
        return chosen or _BY_SUFFIX[suffix]
    if chosen and suffix in (".txt", ".tsv", f".{chosen}"):  # Moodle and Anki import text files
        return chosen
    suffixes = ", ".join(filter(None, _BY_SUFFIX))
    raise QGBenchError(
        f"{out}: the suffix {suffix} names no format that qgbench writes. Choose one of "
        f"{suffixes}, or .txt with --format."
    )


def write_file(questions: Questions, style: str, out: Path) -> None:
    """Write a file that the caller is `claiming`, whole or not at all."""
    remove_leftovers(out.parent, glob.escape(out.name))
    with replacing(out) as temporary:
        if style == "xlsx":
            _workbook(questions, temporary)
            return
        # With a byte-order mark, Excel reads CSV as UTF-8.
        encoding = "utf-8-sig" if style == "csv" else "utf-8"
        with temporary.open("w", encoding=encoding, newline="") as file:
            (_ragas_csv if style == "ragas-csv" else WRITERS[style])(questions, file)
