"""A finished run, tested on other data without training again."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from qgbench.annotate.columns import annotate
from qgbench.annotate.entities import LABELS
from qgbench.annotate.taggers import load_tagger
from qgbench.base.errors import QGBenchError, counted
from qgbench.base.stored import RUN
from qgbench.data import rows as source
from qgbench.data.store import Prepared
from qgbench.decoding.generator import Generator
from qgbench.io.files import sha256, write_json
from qgbench.models.base import Row
from qgbench.models.hardware import Hardware
from qgbench.models.prompted.prompts import COLUMNS
from qgbench.runs.folder import RunFolder
from qgbench.runs.loading import load_generator
from qgbench.runs.predicting import predict
from qgbench.runs.record import DataUsed, FinishedRun
from qgbench.text.excerpt import answer_place
from qgbench.text.language import Language
from qgbench.training.loop import write_predictions

log = logging.getLogger(__name__)


def run_elsewhere(
    run: RunFolder, data: Prepared, hardware: Hardware, free: Mapping[str, Any]
) -> RunFolder:
    """Its folder is like a run's, without the model. `free` are settings that change no result."""
    folder, record = RunFolder(run.path / "eval" / data.name), run.read_finished()
    used = DataUsed.of(data.manifest)
    with folder.claimed():
        if folder.record.exists():
            if folder.read_finished().data.splits["test"] != used.splits["test"]:
                raise QGBenchError(
                    f"{folder.path} holds a test on other rows. Delete it, or rename the data."
                )
            return folder
        log.info("Testing it on %s, in %s.", data.name, folder.path)
        generator = load_generator(run.path, free, hardware, record.seed)
        rows, rows_key = _rows(data, generator), used.splits["test"].fingerprint
        decoded = predict(generator, rows, sha256(run.record) + rows_key, folder.decoded)
        write_predictions(folder.predictions, {r["id"]: decoded.questions[r["id"]] for r in rows})
        tested: FinishedRun = replace(
            record,
            data=used,
            trained_on=record.data.name,
            checksums={folder.predictions.name: sha256(folder.predictions)},
            unproducible={},
            dropped_placeholders=decoded.dropped_placeholders,
            cut_passages=decoded.cut_passages,
            **{k: replace(getattr(record, k), decoding=v) for k, v in decoded.clocks.items()},
        )
        write_json(folder.record, RUN.table(tested))
    return folder


def _rows(data: Prepared, generator: Generator) -> list[Row]:
    """Every test row. They are annotated again where the generator needs it."""
    wanted, made = generator.annotation, data.manifest
    names = list(dict.fromkeys([*COLUMNS, "question", *generator.columns]))
    rows: list[Row] = list(data.rows("test", names))
    changed = [
        at for at, row in enumerate(rows) if generator.needs_spans and row["answer_start"] is None
    ]
    if changed:
        log.warning(
            "%s had an answer that isn't a span. It is put after the sentence most like it.",
            counted(len(changed), "row"),
        )
    for at in changed:
        rows[at] = _with_span(rows[at], data.language)
    if {*generator.columns} - {*COLUMNS, "question"}:
        alike = (made.tagger, made.recipe.entities) == (wanted.tagger, wanted.entities)
        again: Sequence[int] = changed if alike else range(len(rows))
        for first in range(0, len(again), 1000):
            part, tagger = again[first : first + 1000], load_tagger(wanted.tagger)
            annotated = annotate([rows[at] for at in part], tagger, LABELS[wanted.entities])
            for at, row in zip(part, annotated, strict=True):
                rows[at] = row
    return rows


def _with_span(row: Row, language: Language) -> Row:
    text, answer = row["paragraph"], row["answer"]
    start, end = answer_place(text, answer, language)
    if text[start:end] == answer:  # it occurs, but more than once
        passage = language.passage_span(text, start, end)
    else:
        text, passage = f"{text[:end]} {answer}{text[end:]}", (start, end + 1 + len(answer))
        start = end + 1
    return source.Row(row["id"], "", text, row["question"], answer, start, passage).columns()
