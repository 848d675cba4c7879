"""Table 4 of the answer-separation paper: a reader trained on generated questions alone."""

import math
import random
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import torch
from torch.nn.functional import cross_entropy

from qgbench.annotate.taggers import load_tagger
from qgbench.base.errors import QGBenchError
from qgbench.base.progress import progress_bar
from qgbench.data.recipes import load_recipe
from qgbench.data.rows import Row
from qgbench.data.source_files import SourceFiles, sources_for
from qgbench.data.sources.dispatch import read_rows
from qgbench.data.store import Prepared
from qgbench.generation.answers import entity_spans
from qgbench.generation.generate import generate
from qgbench.metrics.answerability import answer_scores
from qgbench.metrics.extractive_qa import Reader, Window
from qgbench.papers.jobs import Job
from qgbench.training.batches import training_order

# It has seen MS MARCO, and not SQuAD. Most small sentence encoders have seen SQuAD.
ENCODER = "cross-encoder/ms-marco-MiniLM-L6-v2"
QUESTIONS = 3000
BATCH_SIZE = 8
LEARNING_RATE = 1e-4
SEED = 1
_COLUMNS = ["id", "title", "paragraph", "question", "answer", "answer_start"]


class Labelled(NamedTuple):
    window: Window
    first: int  # the answer's first piece in it
    last: int


def reader_experiment(job: Job, runs: Path, source: Sequence[str]) -> tuple[list[list[float]], str]:
    """EM and F1, and the method. `job` is the finished run that generates the questions.

    The rows are all answers and named entities after generated questions, then after real ones.
    """
    dev = _dev_rows(job.data, source)
    figures = []
    for generator in (job.folder(runs), None):
        torch.manual_seed(SEED)
        reader = Reader.load(ENCODER)
        train(reader, training_rows(job.data, generator), BATCH_SIZE, LEARNING_RATE)
        figures += evaluate(reader, dev)
    method = (
        f"{ENCODER}, which has seen MS MARCO and not SQuAD, trained for one epoch with one seed on "
        f"{QUESTIONS:,} questions from {job.baseline} at the {job.preset} preset, or on as many "
        "real ones about the same training paragraphs. Named entities are spaCy's."
    )
    return figures, method


def training_rows(data: str, generator: Path | None, size: int = QUESTIONS) -> list[Row]:
    """Generated or real questions, about the same random paragraphs of the train split."""
    chance = random.Random(SEED)
    real = list(Prepared.open(data).rows("train", _COLUMNS))
    paragraphs = list(dict.fromkeys(row["paragraph"] for row in real))
    chosen = set(chance.sample(paragraphs, min(len(paragraphs), size // 3)))
    rows = [row for row in real if row["paragraph"] in chosen]
    if generator:
        made = generate(rows, generator, answers="new-entities")
        rows = [question | {"paragraph": question["context"]} for question in made]
    if len(rows) < size:
        raise QGBenchError(
            f"{len(chosen):,} paragraphs of {data} gave {len(rows):,} questions, and the reader "
            f"needs {size:,}. Prepare the whole of SQuAD."
        )
    return [Row(*(row[name] for name in _COLUMNS)) for row in chance.sample(rows, size)]


def train(reader: Reader, rows: Sequence[Row], batch_size: int, learning_rate: float) -> None:
    """One epoch, with a warm-up over its first tenth and then a linear decay."""
    examples = _labelled_windows(reader, rows)
    lengths = [{"source": [0] * len(each.window.offsets), "target": []} for each in examples]
    order = training_order(lengths, batch_size, SEED)
    steps = math.ceil(len(examples) / batch_size)
    optimizer = torch.optim.AdamW(reader.network.parameters(), learning_rate, fused=True)
    reader.network.eval()  # one epoch needs no dropout
    with progress_bar("Training the reader", steps, "step") as bar:
        for step in range(1, steps + 1):
            batch = [examples[index] for index in next(order)]
            starts, ends = reader.logits([each.window for each in batch])[:2]
            gold = torch.tensor([(each.first, each.last) for each in batch], device=starts.device)
            (cross_entropy(starts, gold[:, 0]) + cross_entropy(ends, gold[:, 1])).backward()
            torch.nn.utils.clip_grad_norm_(reader.network.parameters(), 1.0)
            share = min(10 * step / steps, (1 - step / steps) / 0.9)
            optimizer.param_groups[0]["lr"] = learning_rate * share
            optimizer.step()
            optimizer.zero_grad()
            bar.update()


def evaluate(reader: Reader, dev: Sequence[Row]) -> list[list[float]]:
    """EM and F1 on all questions, then on those with an answer that is a named entity."""
    by_id: dict[str, list[Row]] = {}
    for row in dev:
        by_id.setdefault(row.id, []).append(row)
    questions = list(by_id.values())
    found = reader.answer(
        [rows[0].question for rows in questions], [rows[0].paragraph for rows in questions]
    )
    tagger = load_tagger("spacy")

    @cache
    def entities(paragraph: str) -> set[str]:
        return {paragraph[start:end] for start, end in entity_spans(paragraph, tagger)}

    on_all = []
    on_entities = []
    for answer, rows in zip(found, questions, strict=True):
        scores = answer_scores(answer, [row.answer for row in rows])
        on_all.append(scores)
        if any(row.answer in entities(row.paragraph) for row in rows):
            on_entities.append(scores)
    return [list(map(fmean, zip(*scores, strict=True))) for scores in (on_all, on_entities)]


def _dev_rows(data: str, source: Sequence[str]) -> list[Row]:
    """A row for each of a question's answers, where the prepared split keeps only the first."""
    recipe = load_recipe(data)
    files = SourceFiles(recipe, sources_for(data, source)).files("dev")
    return [row for row in read_rows(files, recipe, every_answer=True) if isinstance(row, Row)]


def _labelled_windows(reader: Reader, rows: Sequence[Row]) -> list[Labelled]:
    """For each row, the first window that holds its whole answer."""
    found: dict[int, Labelled] = {}
    for window in reader.windows([row.question for row in rows], [row.paragraph for row in rows]):
        row = rows[window.pair]
        assert row.answer_start is not None
        start = row.answer_start
        end = start + len(row.answer.rstrip())
        inside = {
            piece: span
            for piece, span in enumerate(window.offsets)
            if span and span[0] < end and start < span[1]
        }
        if inside and inside[max(inside)][1] >= end:
            found.setdefault(window.pair, Labelled(window, min(inside), max(inside)))
    return list(found.values())
