"""Questions as JSON Lines, CSV, SQuAD's JSON, GIFT or Anki's text, written as they come."""

import csv
import html
import json
import re
from collections.abc import Callable, Iterable, Mapping
from itertools import groupby
from operator import itemgetter
from typing import IO, Any

from qgbench.io.cells import as_text

Questions = Iterable[Mapping[str, Any]]


def _json_lines(questions: Questions, out: IO[str]) -> None:
    for question in questions:
        out.write(json.dumps(question) + "\n")


def _csv(questions: Questions, out: IO[str]) -> None:
    table = csv.writer(out)
    for number, question in enumerate(questions):
        if not number:
            table.writerow(question)
        texts = {k: "\n".join(v) if isinstance(v, list) else v for k, v in question.items()}
        cells: dict[str, Any] = {
            k: as_text(v) if isinstance(v, str) else v for k, v in texts.items()
        }
        cells["answer_start"] += len(cells["context"]) - len(question["context"])
        table.writerow(cells.values())


def _squad(questions: Questions, out: IO[str]) -> None:
    # Nothing is written before the first question, so that an error leaves no stump.
    opening, articles = '{"version": "1.1", "data": [', 0
    for articles, (title, article) in enumerate(groupby(questions, itemgetter("title")), 1):
        out.write(
            f'{opening if articles == 1 else ","}\n{{"title": {json.dumps(title)}, "paragraphs": ['
        )
        for number, (context, asked) in enumerate(groupby(article, itemgetter("context"))):
            paragraph = {"context": context, "qas": list(map(_qa, asked))}
            out.write("," * bool(number) + "\n" + json.dumps(paragraph))
        out.write("]}")
    out.write(opening * (not articles) + "]}\n")


def _qa(question: Mapping[str, Any]) -> dict[str, Any]:
    answer = {"text": question["answer"], "answer_start": question["answer_start"]}
    wrong = {"distractors": question["distractors"]} if "distractors" in question else {}
    return {"id": question["id"], "question": question["question"], "answers": [answer], **wrong}


def _gift(questions: Questions, out: IO[str]) -> None:
    """Multiple choice where there are wrong options, and otherwise a short answer."""
    for each in questions:
        right, *wrong = map(_gift_text, [each["answer"], *each.get("distractors", ())])
        if wrong:
            options = [f"={_gift_plain(right)}", *(f"~{_gift_plain(text)}" for text in wrong)]
        else:  # there, % starts a weight, * matches anything, and -> makes it a matching question
            options = ["=" + "%100%" * right.startswith("%") + right.replace("*", r"\*")]
            options[0] = options[0].replace("->", "-*>")
        question = _gift_plain(_gift_text(each["question"]))
        out.write(f"::{_gift_text(html.escape(each['id']))}::{question} {{\n")
        out.write("".join(f"\t{option}\n" for option in options) + "}\n\n")


def _gift_text(text: str) -> str:
    return re.sub(r"([\\~=#{}:])", r"\\\1", " ".join(text.split()))


def _gift_plain(text: str) -> str:
    """Moodle would take these for HTML, a format's name or a weight."""
    return "[plain]" * bool(re.search(r"[<>&]|^[\[%]", text)) + text


def _anki(questions: Questions, out: IO[str]) -> None:
    """The options are in alphabetical order, so that their order gives nothing away."""
    for number, each in enumerate(questions):
        out.write("#separator:tab\n#html:true\n" * (not number))
        options = sorted([each["answer"], *each.get("distractors", ())], key=str.casefold)
        listed = [f"{n}. {text}" for n, text in enumerate(options, 1) if len(options) > 1]
        front = "<br>".join(map(_anki_text, [each["question"], *listed]))
        out.write(f"{front}\t{_anki_text(each['answer'])}\n")


def _anki_text(text: str) -> str:
    """Nor may it start like a comment or a spreadsheet's formula, or hold a [sound:…]."""
    escaped = html.escape(" ".join(text.split()))
    return re.sub(r"^[#=+@-]|\[", lambda found: f"&#{ord(found[0])};", escaped)


WRITERS: dict[str, Callable[[Questions, IO[str]], None]] = {
    "jsonl": _json_lines,
    "squad": _squad,
    "csv": _csv,
    "gift": _gift,
    "anki": _anki,
}
