"""A finished run, tested on other rows without training again."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from qgbench.annotate.columns import annotate
from qgbench.annotate.entities import LABELS
from qgbench.annotate.taggers import Annotation, load_tagger
from qgbench.base.errors import QGBenchError, counted
from qgbench.data import rows as source
from qgbench.data.store import Prepared
from qgbench.decoding.generator import Generator, reads_annotations
from qgbench.io.files import sha256
from qgbench.models.base import Row
from qgbench.models.hardware import Hardware
from qgbench.models.prompted.prompts import COLUMNS
from qgbench.runs.folder import RunFolder
from qgbench.runs.loading import load_generator
from qgbench.runs.plan import data_used
from qgbench.runs.testing import Candidate, Test, Training, write_run
from qgbench.store.run import SplitUsed
from qgbench.text.excerpt import answer_place
from qgbench.text.language import Language

log = logging.getLogger(__name__)

_ANNOTATED_AT_ONCE = 1000


def run_elsewhere(
    run: RunFolder, test: Test, hardware: Hardware, overrides: Mapping[str, Any], is_trial: bool
) -> None:
    """Test a finished run, in a folder that is like a run's without the model.

    A trial is on the run's own data. None of the `overrides` may change a result.
    """
    folder = test.folder
    record = run.read_finished()
    summary = test.data.summary(test.split)
    tested = SplitUsed(summary.rows, summary.fingerprint, summary.standard)
    used = data_used(test.data)
    used.splits[test.split] = tested
    with folder.claimed():
        if folder.record.exists():
            earlier = folder.read_finished()
            if earlier.data.splits[earlier.split].fingerprint != tested.fingerprint:
                raise QGBenchError(
                    f"{folder.path} holds a test on other rows. Delete it, or rename the data."
                )
            return
        log.info("Testing it on %s, in %s.", test.data.name, folder.path)
        generator = load_generator(run.path, overrides, hardware, record.seed)
        training = Training(
            record.trained,
            record.seconds.training,
            record.processor_seconds.training,
            record.selected,
        )
        candidate = Candidate(
            generator,
            identity=sha256(run.record) + tested.fingerprint,
            record=replace(record, data=used, checksums={}, unproducible={}),
            training=training,
            trained_on=None if is_trial else record.data.name,
        )
        write_run(test, candidate, _rows(test, generator, is_trial and record.spans_only))


def is_annotated_as(data: Prepared, wanted: Annotation) -> bool:
    manifest = data.manifest
    return manifest.tagger == wanted.tagger and manifest.recipe.entities == wanted.entities


def _rows(test: Test, generator: Generator, spans_only: bool) -> list[Row]:
    """Read the rows to test on, with the spans and the annotations that the generator needs."""
    data = test.data
    names = list(dict.fromkeys([*COLUMNS, "question", *generator.columns]))
    read = data.span_rows if spans_only else data.rows
    rows = test.chosen(list(read(test.split, names)))
    changed = []
    if generator.needs_spans:
        changed = [at for at, row in enumerate(rows) if row["answer_start"] is None]
    if changed:
        log.warning(
            "%s had an answer that isn't a span. It is put after the sentence most like it.",
            counted(len(changed), "row"),
        )
    for at in changed:
        rows[at] = _with_span(rows[at], data.language)
    if reads_annotations(generator.columns):
        stale = changed if is_annotated_as(data, generator.annotation) else range(len(rows))
        _annotate_again(rows, stale, generator.annotation)
    return rows


def _annotate_again(rows: list[Row], places: Sequence[int], wanted: Annotation) -> None:
    for first in range(0, len(places), _ANNOTATED_AT_ONCE):
        part = places[first : first + _ANNOTATED_AT_ONCE]
        tagger = load_tagger(wanted.tagger)
        annotated = annotate([rows[at] for at in part], tagger, LABELS[wanted.entities])
        for at, row in zip(part, annotated, strict=True):
            rows[at] = row


def _with_span(row: Row, language: Language) -> Row:
    """Make a row's answer a span, by putting it into the paragraph if it isn't there."""
    text = row["paragraph"]
    answer = row["answer"]
    start, end = answer_place(text, answer, language)
    if text[start:end] == answer:  # it occurs, but more than once
        passage = language.passage_span(text, start, end)
    else:
        text = f"{text[:end]} {answer}{text[end:]}"
        passage = start, end + 1 + len(answer)
        start = end + 1
    return source.Row(row["id"], "", text, row["question"], answer, start, passage).columns()
