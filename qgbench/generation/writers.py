"""Questions as JSON Lines, CSV, SQuAD's JSON, GIFT or Anki's text, written as they come.

Nothing is written before the first question, so that an early error leaves no stump.
"""

import csv
import html
import json
import re
from collections.abc import Callable, Iterable, Mapping
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import IO, Any

from qgbench.base.errors import QGBenchError
from qgbench.io.cells import as_text

Questions = Iterable[Mapping[str, Any]]


def _json_lines(questions: Questions, out: IO[str]) -> None:
    for question in questions:
        out.write(json.dumps(question, default=str) + "\n")


def _csv(questions: Questions, out: IO[str]) -> None:
    table = csv.writer(out)
    header: list[str] = []
    for question in questions:
        if not header:
            header = list(question)
            table.writerow(map(as_text, header))
        cells = {name: _cell(value) for name, value in question.items()}
        if cells["answer_start"] is not None:  # a guard before the context moves the answer
            cells["answer_start"] += len(cells["context"]) - len(question["context"])
        table.writerow(cells.get(name) for name in header)


def _cell(value: Any) -> Any:
    if isinstance(value, list):
        value = "\n".join(map(str, value))
    return as_text(value) if isinstance(value, str) else value


def _squad(questions: Questions, out: IO[str]) -> None:
    opening = '{"version": "1.1", "data": ['
    is_open = False
    for title, article in groupby(questions, itemgetter("title")):
        out.write("," if is_open else opening)
        is_open = True
        out.write(f'\n{{"title": {json.dumps(title)}, "paragraphs": [')
        separator = "\n"
        for context, asked in groupby(article, itemgetter("context")):
            out.write(separator + json.dumps({"context": context, "qas": list(map(_qa, asked))}))
            separator = ",\n"
        out.write("]}")
    out.write("]}\n" if is_open else opening + "]}\n")


def _qa(question: Mapping[str, Any]) -> dict[str, Any]:
    answer = {"text": question["answer"], "answer_start": question["answer_start"]}
    ours = {name: question[name] for name in ("rank", "distractors") if name in question}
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
}
_BY_SUFFIX = {
    "": "jsonl",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".json": "squad",
    ".csv": "csv",
    ".gift": "gift",
}


def format_for(out: Path, chosen: str | None) -> str:
    """Name the format to write to `out`: the chosen one, or else its suffix's."""
    suffix = out.suffix.lower()
    if suffix in _BY_SUFFIX:
        return chosen or _BY_SUFFIX[suffix]
    if chosen and suffix in (".txt", ".tsv", f".{chosen}"):  # Moodle and Anki import text files
        return chosen
    suffixes = ", ".join(filter(None, _BY_SUFFIX))
    raise QGBenchError(
        f"{out}: the suffix {suffix} names no format that qgbench writes. Choose one of "
        f"{suffixes}, or .txt with --format."
    )
