"""Questions for any text."""

import logging
import os
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, Literal, get_args

from qgbench.base.arguments import checked
from qgbench.base.errors import QGBenchError, counted, unknown_name
from qgbench.base.progress import progress_bar
from qgbench.data.recipes import is_bundled
from qgbench.data.sources.fairytale import question_files
from qgbench.data.store import Prepared, not_prepared
from qgbench.decoding.generator import Generator
from qgbench.generation.annotating import Annotator
from qgbench.generation.answers import with_answers
from qgbench.generation.passages import Passage, PassagesLike, read_passages
from qgbench.io.files import StrPath
from qgbench.io.spool import Spool
from qgbench.metrics.answerability import READER, answer_scores
from qgbench.metrics.extractive_qa import Reader
from qgbench.models.base import Row
from qgbench.models.hardware import Hardware, choose_device
from qgbench.runs.loading import load_generator

log = logging.getLogger(__name__)

Answers = Literal["given", "entities", "new-entities"]
Question = dict[str, Any]

MAX_QUESTIONS = 50
# Rows are decoded so many at a time. A test split fits in one go, and so is batched as in its run.
_OF_TEXT, _OF_A_SPLIT = 256, 16_384
_SOURCE_COLUMNS = "id title paragraph question answer answer_start passage passage_start".split()


@checked
def generate(
    passages: PassagesLike,
    model: StrPath,
    *,
    split: str | None = None,
    answers: Answers = "given",
    questions: int = 1,
    min_f1: float | None = None,
    reader: StrPath | None = None,
    columns: Mapping[str, str] | None = None,
    settings: Mapping[str, Any] | None = None,
    device: str | None = None,
) -> Iterator[Question]:
    """Yield a dict per question: id, title, context, answer, answer_start, question and rank.

    `passages` is a file, prepared data, or an iterable of paragraphs or of dicts such as
    `{"context": …, "answer": …}`. `model` is a run's folder, or a Hugging Face model that was
    trained with `<hl>`. The other arguments are the options of `qgbench generate`.
    """
    if answers not in get_args(Answers):
        raise unknown_name("kind of answers", answers, get_args(Answers))
    if not 1 <= questions <= MAX_QUESTIONS:
        raise QGBenchError(f"--questions takes a number from 1 to {MAX_QUESTIONS}.")
    if (min_f1 is None and reader) or not 0 <= (min_f1 or 0) <= 100:
        raise QGBenchError("To filter with a reader, give --min-f1 a number from 0 to 100.")
    data, hardware = _prepared(passages, split), Hardware(choose_device(device))
    given: Iterable[Passage]
    given = (
        _split_passages(data, split or "test") if data else read_passages(passages, columns or {})
    )
    if not data and isinstance(passages, str | os.PathLike) and Path(passages).is_file():
        deque(given := Spool(given), 0)  # read through, so that a fault stops it at once
    generator = load_generator(model, settings or {}, hardware)
    checker = None if min_f1 is None else Reader.trained(str(reader or READER), hardware.device)
    annotator = Annotator(generator)
    if data and answers == "given":
        rows, size = _split_rows(data, split or "test", generator), _OF_A_SPLIT
    else:
        chosen = with_answers(given, answers, lambda: annotator.tagger)
        rows, size = map(Passage.columns, chosen), _OF_TEXT
    parts = map(annotator, iter(lambda: list(islice(rows, size)), []))
    return _ask(generator, parts, questions, checker, min_f1 or 0)


def _prepared(given: PassagesLike, split: str | None) -> Prepared | None:
    if isinstance(given, str) and ("\n" in given or len(given) > 255 or given.endswith(("?", "!"))):
        raise QGBenchError("A string names a file. To give text itself, put it in a list.")
    if isinstance(given, str | os.PathLike) and not Path(given).is_file():
        if data := Prepared.find(given):
            return data
        if (Path(given).is_dir() and not question_files(Path(given))) or is_bundled(given):
            raise not_prepared(given)
    if split:
        raise QGBenchError("--split goes with prepared data. Leave it out for text or a table.")
    return None


def _split_rows(data: Prepared, split: str, generator: Generator) -> Iterator[Row]:
    """With its annotations, if they were made as the generator needs them."""
    made, wanted = data.manifest, generator.annotation
    alike = (made.tagger, made.recipe.entities) == (wanted.tagger, wanted.entities)
    return data.span_rows(
        split, list(dict.fromkeys([*_SOURCE_COLUMNS, *(generator.columns if alike else ())]))
    )


def _split_passages(data: Prepared, split: str) -> Iterator[Passage]:
    for row in data.span_rows(split, _SOURCE_COLUMNS):
        answer = row["answer_start"], row["answer_start"] + len(row["answer"])
        yield Passage(row["id"], row["title"], row["paragraph"], answer)


def _ask(
    generator: Generator,
    parts: Iterable[Sequence[Row]],
    wanted: int,
    reader: Reader | None,
    min_f1: float,
) -> Iterator[Question]:
    asked = kept = 0
    with progress_bar("Generating", None, " answers") as bar:
        for rows in parts:
            found: dict[int, list[str]] = {}
            for batch in generator.ask(rows, wanted):
                found |= batch
                bar.update(len(batch))
            made = [
                _question(row, text, rank)
                for index, row in enumerate(rows)
                for rank, text in enumerate(found[index], 1)
            ]
            asked += len(made)
            if reader:
                made = _answerable(made, reader, min_f1)
            kept += len(made)
            yield from made
    if not asked:
        raise QGBenchError(
            "There is nothing to ask about: the text has no name, date or number to take as an "
            "answer, or no new one. Give a table with the columns context and answer."
        )
    if reader:
        log.info("The reader's check kept %s of %s.", f"{kept:,}", counted(asked, "question"))


def _question(row: Row, text: str, rank: int) -> Question:
    return {
        "id": row["id"] if rank == 1 else f"{row['id']}#{rank}",
        "title": row["title"],
        "context": row["paragraph"],
        "answer": row["answer"],
        "answer_start": row["answer_start"],
        "question": text,
        "rank": rank,
    }


def _answerable(made: list[Question], reader: Reader, min_f1: float) -> list[Question]:
    found = reader.answer([item["question"] for item in made], [item["context"] for item in made])
    scored = (
        q | {"f1": answer_scores(a, [q["answer"]])[1]} for q, a in zip(made, found, strict=True)
    )
    return [item for item in scored if item["f1"] >= min_f1]
