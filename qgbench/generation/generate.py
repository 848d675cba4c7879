"""Questions for any text."""

import json
import logging
import os
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, groupby, islice
from pathlib import Path
from typing import Any, Literal, get_args

from qgbench.base.arguments import checked
from qgbench.base.errors import QGBenchError, unknown_name
from qgbench.base.limits import MAX_DISTRACTORS, MAX_QUESTIONS
from qgbench.data.recipes import is_bundled, require_language
from qgbench.data.sources.fairytale import question_files
from qgbench.data.store import Prepared, not_prepared
from qgbench.decoding.function import Asker
from qgbench.decoding.generator import Generator
from qgbench.generation.answers import with_answers, with_key_phrases
from qgbench.generation.asking import OF_A_SPLIT, Asking
from qgbench.generation.distractors import warn_of_lacking, with_distractors
from qgbench.generation.journal import Journal
from qgbench.generation.passages import Passage, PassagesLike, read_passages
from qgbench.generation.phrases import find_phrases
from qgbench.generation.quiz import Question, best, without_faults
from qgbench.io.files import StrPath
from qgbench.io.spool import Spool
from qgbench.metrics.answerability import READER
from qgbench.metrics.extractive_qa import Reader
from qgbench.models.base import Row
from qgbench.models.hardware import Hardware, choose_device
from qgbench.runs.loading import identity, load_generator, require_readable
from qgbench.text.language import Language, language_of, script_warning

log = logging.getLogger(__name__)

Answers = Literal["given", "entities", "new-entities", "key-phrases"]

DEFAULT_MODEL = "flan-t5"
CANDIDATES = 5  # key phrases that are asked about, for each question that --limit keeps
_DOCUMENT = 1000  # paragraphs with one title count as a document, so many at most
_SOURCE_COLUMNS = "id title paragraph question answer answer_start passage passage_start".split()


@checked
def generate(
    passages: PassagesLike,
    model: StrPath | Asker | None = None,
    *,
    split: str | None = None,
    answers: Answers = "given",
    questions: int = 1,
    min_f1: float | None = None,
    reader: StrPath | None = None,
    columns: Mapping[str, str] | None = None,
    settings: Mapping[str, Any] | None = None,
    device: str | None = None,
    limit: int | None = None,
    distractors: int = 0,
    seed: int = 1,
    resume: StrPath | None = None,
    language: str | None = None,
) -> Iterator[Question]:
    """Yield a dict per question: id, title, context, answer, answer_start, question and rank.

    `passages` is a file, prepared data, or an iterable of paragraphs or of dicts such as
    `{"context": …, "answer": …}`. `model` is a run's folder, a prompted baseline, a Hugging Face
    model, or a function from a passage and an answer to a question. `resume` names a file that
    keeps the questions made so far. The other arguments are the options of `qgbench generate`.
    """
    if answers not in get_args(Answers):
        raise unknown_name("kind of answers", answers, get_args(Answers))
    for name, value, least, most in [
        ("questions", questions, 1, MAX_QUESTIONS),
        ("distractors", distractors, 0, MAX_DISTRACTORS),
        ("limit", 1 if limit is None else limit, 1, _DOCUMENT),
        ("seed", seed, 0, 2**32 - 1),
    ]:
        if not least <= value <= most:
            raise QGBenchError(f"--{name} takes a number from {least} to {most:,}.")
    if (min_f1 is None and reader) or not 0 <= (min_f1 or 0) <= 100:
        raise QGBenchError("To filter with a reader, give --min-f1 a number from 0 to 100.")
    data, hardware = _prepared(passages, split), Hardware(choose_device(device))
    if data and language:
        require_language(data.manifest.recipe, language)
    tongue = data.language if data else language_of(language)
    if not tongue.is_english and (
        model is None or answers != "given" or limit or distractors or min_f1 is not None
    ):
        raise QGBenchError(
            f"For {tongue.name}, give --model a multilingual one. The default model, --answers, "
            "--limit, --distractors and --min-f1 exist only in English."
        )
    given: Iterable[Passage]
    given = (
        _split_passages(data, split or "test") if data else read_passages(passages, columns or {})
    )
    path = Path(passages if isinstance(passages, str | os.PathLike) and not data else "-")
    if str(path) != "-" and (path.is_file() or not path.exists()):
        deque(given := Spool(given), 0)  # read through, so that a fault stops it at once
    given = _watched(given, tongue)
    if by_default := model is None:
        log.info(
            "Asking with google/flan-t5-base, a download of 1 GB the first time. It has seen "
            "SQuAD's train set."
        )
    model, settings = DEFAULT_MODEL if model is None else model, settings or {}
    generator = load_generator(model, settings, hardware, int(seed))
    require_readable(generator.columns, tongue)
    checker = None if min_f1 is None else Reader.trained(str(reader or READER), hardware.device)
    journal = (
        Journal(Path(resume), json.dumps([identity(model, settings), int(seed)]))
        if resume
        else None
    )
    asking = Asking(generator, tongue, questions, journal, checker, min_f1 or 0)
    by_phrases = answers == "key-phrases" or (answers == "given" and by_default)
    if data and answers == "given" and not distractors:
        made = asking(_split_rows(data, split or "test", generator), OF_A_SPLIT)
    else:
        made = _of_text(
            given, asking, answers, by_phrases, limit and CANDIDATES * limit, distractors
        )
    made = asking.reported(made)
    if limit:
        made = iter(best(made, limit, distractors, hardware.device))
    elif by_default and not data:
        made = without_faults(made)
    return warn_of_lacking(made, distractors) if distractors else made


def _watched(passages: Iterable[Passage], language: Language) -> Iterator[Passage]:
    """With a warning if the first few are in another script."""
    first = list(islice(rest := iter(passages), 20))
    if sign := script_warning(language, "passages", [each.paragraph for each in first]):
        log.warning("%s", sign)
    yield from chain(first, rest)


def _of_text(
    given: Iterable[Passage],
    asking: Asking,
    answers: str,
    by_phrases: bool,
    most: int | None,
    distractors: int,
) -> Iterator[Question]:
    if not (by_phrases or distractors):
        chosen = with_answers(given, answers, asking.tagger)
        yield from asking(passage.columns(asking.language) for passage in chosen)
        return
    if most:  # the limit is for the whole input
        given = list(given)
        total = sum(len(passage.paragraph) for passage in given)
    for _, titled in groupby(given, lambda passage: passage.title):
        while document := list(islice(titled, _DOCUMENT)):
            texts = dict.fromkeys(passage.paragraph for passage in document)
            phrases = {text: find_phrases(text, asking.tagger()) for text in texts}
            if by_phrases:
                share = most and -(-most * sum(len(p.paragraph) for p in document) // total)
                chosen = with_key_phrases(document, phrases, answers == "given", share)
            else:
                chosen = with_answers(document, answers, asking.tagger)
            made = asking(map(Passage.columns, chosen))
            yield from with_distractors(made, phrases, distractors) if distractors else made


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
