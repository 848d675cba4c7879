"""Gold questions, sentences and answers that are given directly, in any format of predictions."""

import os
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from qgbench.base.errors import QGBenchError, counted, some
from qgbench.base.limits import MAX_PARAGRAPH
from qgbench.io.cells import answer_pairs
from qgbench.io.fields import Line, Record
from qgbench.scoring.given import Given, GivenRows, checked_text, read_given, without_padding
from qgbench.scoring.gold import Gold, digest

# For each role, its fields from the likeliest on. Beside a reference, "question" is a prediction.
GOLD_FIELDS = """reference references reference_question ref refs gold gold_question target
    ground_truth""".split()
FIELDS = {
    "references": [*GOLD_FIELDS, "question", "questions"],
    "sources": "source sentence src passage context paragraph".split(),
    "answers": "answer answers answer_text answers.text".split(),
    "paragraphs": "context paragraph passage".split(),
}


class Column(NamedTuple):
    origin: str
    cells: list[Record]
    ids: list[str] | None

    @property
    def size(self) -> int:
        """Without the blank lines that editors leave at the end of a file."""
        blank = ("" if isinstance(c, Line) and not c.value.strip() else "x" for c in self.cells)
        return len(without_padding(list(blank)))


def given_gold(
    references: Given | GivenRows,
    sources: Given | None,
    answers: Given | None,
    tokenize: bool | None,
    field: str | None,
    predicted_ids: list[str] | None,
) -> Gold:
    """Unless `tokenize` says otherwise, files are taken as they are and all else is tokenised."""
    if isinstance(references, Iterator):
        references = list(references)
    files = references if isinstance(references, list | tuple) else []
    several = files and isinstance(files[0], os.PathLike)
    tables = [_read("references", each, field) for each in (files if several else [references])]
    columns = [_column("references", rows, field) for rows in tables]
    keyed = next((column.ids for column in columns if column.ids), None)
    ids = keyed and list(dict.fromkeys(keyed))  # a repeated id has several references
    size = len(ids) if ids else max(column.size for column in columns)
    order = ids or (predicted_ids if len(predicted_ids or ()) == size else None)
    joined = zip(*(_joined(column, order, size) for column in columns), strict=True)
    questions = [_references([cell for cells in row for cell in cells]) for row in joined]
    if not questions:
        raise QGBenchError(f"{tables[0].origin} is empty. Give one reference per row.")

    def texts(role: str, given: Given | None, own: bool) -> list[str] | None:
        """With `own`, the references' table may supply them."""
        if given is None and not (own and tables[0].field(*FIELDS[role])):
            return None
        column = _column(role, tables[0] if given is None else _read(role, given))
        return [_text(role, cells[0]) for cells in _joined(column, order, size)]

    passages, spans = texts("sources", sources, False), texts("answers", answers, True)
    paragraphs = texts("paragraphs", None, True) if spans else None
    written = ["\t".join(map(_spaced, row)) for row in questions]
    return Gold(
        data=None,
        split=None,
        fingerprint=digest([*written, *map(_spaced, passages or ())]),
        ids=ids or [str(number) for number in range(1, size + 1)],
        has_ids=bool(ids),
        questions=questions,
        passages=passages,
        paragraphs=paragraphs,
        answers=spans,
        answers_digest=digest(map(_spaced, [*spans, *(paragraphs or ())]))[:8] if spans else None,
        notes=() if field else tuple(note for table in tables for note in _choices(table)),
        tokenize=not tables[0].from_file if tokenize is None else tokenize,
    )


def without_references(own: GivenRows, sources: Given | None, answers: Given | None) -> Gold | None:
    """Only passages and answers, which are given or else stand beside the predictions."""
    ids, found = own.ids(), []
    for role, given in (("sources", sources), ("answers", answers)):
        beside = (
            own.field(*FIELDS["paragraphs"], *FIELDS[role])
            if role == "sources"
            else own.field(*FIELDS[role])
        )
        if given is None and not beside:
            return None
        column = _column(role, own, beside) if given is None else _column(role, _read(role, given))
        found.append([_text(role, cells[0]) for cells in _joined(column, ids, len(own.records))])
    passages, spans = found
    return Gold(
        data=None,
        split=None,
        fingerprint=digest(map(_spaced, [*passages, *spans])),
        ids=ids or [str(number) for number in range(1, len(spans) + 1)],
        has_ids=bool(ids),
        questions=[()] * len(spans),
        passages=passages,
        answers=spans,
        notes=("There are no references. For BLEU and the like, give --data or --references.",),
    )


def _spaced(text: str) -> str:
    return " ".join(text.split())


def _read(role: str, given: Given | GivenRows, field: str | None = None) -> GivenRows:
    known = [*FIELDS["references"], *FIELDS["sources"], *FIELDS["answers"], *filter(None, [field])]
    return given if isinstance(given, GivenRows) else read_given(given, role, known, bare=True)


def _filled(rows: GivenRows, names: list[str]) -> list[str]:
    """Those of its fields that aren't null throughout, as a prepared table's `reference` may be."""
    present = filter(None, map(rows.field, names))
    return [
        name
        for name in present
        if any(isinstance(v, Mapping) and v.get(name) for _, v in rows.records)
    ]


def _choices(table: GivenRows) -> Iterator[str]:
    """Some tools keep the answer under `target` or `ground_truth`, and the gold question beside."""
    taken, *others = _filled(table, FIELDS["references"]) or [""]
    if others and not taken.lower().startswith("ref"):
        yield (
            f"The references are the field {taken!r} of {table.origin}, and not {others[-1]!r}. "
            "--reference-field chooses."
        )


def _column(role: str, rows: GivenRows, field: str | None = None) -> Column:
    first = rows.records[0]
    if not rows.has_fields:
        if field:
            raise QGBenchError(f"{rows.origin} has no fields. Leave out --reference-field.")
        return Column(rows.origin, rows.records, rows.keys)
    names = [field] if field else _filled(rows, FIELDS[role]) or FIELDS[role]
    if not (name := rows.field(*names)):
        remedy = "Name it with --reference-field." if role == "references" else "Rename its field."
        raise QGBenchError(
            f"{first.place}: there is no {field or FIELDS[role][0]!r} field, only "
            f"{some(list(map(repr, first.value)), 10)}. {remedy} A data set goes with --data."
        )
    return Column(rows.origin, rows.cells(name), rows.ids())


def _joined(column: Column, order: list[str] | None, size: int) -> list[list[Record]]:
    """Each row's cells: by id where both sides have them, and otherwise by position."""
    if column.ids and order:
        by_id: dict[str, list[Record]] = {}
        for key, cell in zip(column.ids, column.cells, strict=True):
            by_id.setdefault(key, []).append(cell)
        if missing := [key for key in order if key not in by_id]:
            raise QGBenchError(
                f"{column.origin} lacks {counted(len(missing), 'id')}: {some(missing)}. Add them."
            )
        return [by_id[key] for key in order]
    if not column.size <= size <= len(column.cells):
        raise QGBenchError(
            f"{column.origin} has {counted(column.size, 'line')}, and the references {size:,}. "
            "Give one per row, in the same order."
        )
    return [[cell] for cell in column.cells[:size]]


def _references(cells: list[Record]) -> tuple[str, ...]:
    """A blank in one of several files means that the row has fewer references."""
    if len(cells) == 1 and isinstance(cells[0], Line) and cells[0].value.strip():  # the usual case
        return (checked_text(*cells[0]),)
    given: list[tuple[str, Any]] = []
    for cell in cells:
        place, value = cell
        if isinstance(value, str) and value[:2] in ("['", '["') and not isinstance(cell, Line):
            value = [text for text, _ in answer_pairs(value, None)]  # a list, printed into a cell
        given += [(place, each) for each in (value if isinstance(value, list | tuple) else [value])]
    texts = tuple(text for place, each in given if (text := checked_text(place, each)).strip())
    if not texts:
        raise QGBenchError(f"{cells[0].place}: the reference is empty. Every row needs one.")
    return texts


def _text(role: str, cell: Record) -> str:
    place, text = cell
    if role == "answers":
        text, _ = next(iter(answer_pairs(text, None)), ("", None))
        text = "" if text is None else str(text) if type(text) in (int, float) else text
    if not isinstance(text, str):
        raise QGBenchError(f"{place}: this is {text!r:.40}, not text. Give one string per row.")
    if len(text) > MAX_PARAGRAPH:
        raise QGBenchError(
            f"{place}: the text is over the limit of {MAX_PARAGRAPH:,} characters. "
            "Give one passage or answer per line."
        )
    return text
