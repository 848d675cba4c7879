"""Generated questions as JSON Lines, CSV or SQuAD's JSON, written as they come."""

import csv
import json
from collections.abc import Callable, Iterable, Mapping
from itertools import groupby
from operator import itemgetter
from typing import IO, Any

from qgbench.io.delimited import as_text

Questions = Iterable[Mapping[str, Any]]


def _json_lines(questions: Questions, out: IO[str]) -> None:
    for question in questions:
        out.write(json.dumps(question) + "\n")


def _csv(questions: Questions, out: IO[str]) -> None:
    table = csv.writer(out)
    for number, question in enumerate(questions):
        if not number:
            table.writerow(question)
        cells: dict[str, Any] = {
            k: as_text(v) if isinstance(v, str) else v for k, v in question.items()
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
    return {"id": question["id"], "question": question["question"], "answers": [answer]}


WRITERS: dict[str, Callable[[Questions, IO[str]], None]] = {
    "jsonl": _json_lines,
    "squad": _squad,
    "csv": _csv,
}
