"""Questions for any text."""

import logging
import os
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any, TypeGuard, get_args

from qgbench.base.arguments import checked
from qgbench.base.errors import QGBenchError, unknown_name
from qgbench.base.limits import MAX_DISTRACTORS, MAX_QUESTIONS
from qgbench.data.recipes import is_bundled, require_language
from qgbench.data.store import Prepared, not_prepared
from qgbench.decoding.function import Asker
from qgbench.decoding.generator import Generator
from qgbench.decoding.predictor import Journal
from qgbench.generation.asking import Asking
from qgbench.generation.corrected import holds_questions, read_questions
from qgbench.generation.filters import ReaderFilter, required
from qgbench.generation.instructing import Instructor
from qgbench.generation.kinds import FACT, USUAL_MIX, Kind, Mix
from qgbench.generation.passages import (
    Passage,
    PassagesLike,
    is_list_of_files,
    read_passages,
    with_spans,
)
from qgbench.generation.question import Question
from qgbench.generation.quiz import Quiz
from qgbench.generation.targets import DOCUMENT, Answers, Choice, Target, find_targets
from qgbench.generation.wrong_options import WrongOptions, warn_of_lacking
from qgbench.io.files import StrPath
from qgbench.io.spool import Spool
from qgbench.metrics.answerability import READER
from qgbench.metrics.extractive_qa import Reader
from qgbench.models.base import Row
from qgbench.models.hardware import Hardware, choose_device
from qgbench.runs.elsewhere import is_annotated_as
from qgbench.runs.loading import identity, load_generator, require_readable
from qgbench.scoring.gold import digest
from qgbench.text.identify import identify_language
from qgbench.text.language import Language, language_of

log = logging.getLogger(__name__)

DEFAULT_MODEL = "flan-t5"
_PASSAGES_FOR_LANGUAGE = 50
_SOURCE_COLUMNS = "id title paragraph question answer answer_start passage passage_start".split()


@checked
def generate(
    passages: PassagesLike,
    model: StrPath | Asker | None = None,
    *,
    split: str | None = None,
    answers: Answers = "given",
    kind: Kind | Sequence[Kind] = (),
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

    One about a document has its file, section and page too, and one about a table's row has that
    row's other columns.

    `passages` is a file, a folder, a list of Paths, prepared data, or an iterable of paragraphs or
    of dicts such as `{"context": …, "answer": …}`. `model` is a run's folder, a prompted baseline,
    a Hugging Face model, or a function from a passage and an answer to a question. `resume` names
    a file that keeps the questions made so far. The other arguments are the options of
    `qgbench generate`.
    """
    _check_options(answers, questions, distractors, limit, seed, min_f1, reader)
    mix = _mix(kind, answers)
    data = _prepared(passages, split)
    split = split or "test"
    columns = dict(columns or {})
    asks_anew = columns.pop("question", None) == ""
    if _is_file(passages) and not asks_anew and holds_questions(Path(passages)):
        asking_options = (
            model,
            settings,
            answers != "given",
            kind,
            questions > 1,
            limit,
            distractors,
        )
        return _kept(Path(passages), columns, any(asking_options) or min_f1 is not None)
    if is_list_of_files(passages) and not asks_anew:
        _refuse_own_files(passages)
    hardware = Hardware(choose_device(device))
    given: Iterable[Passage]
    if data:
        if language:
            require_language(data.manifest.recipe, language)
        given = _split_passages(data, split)
        text_language = data.language
    else:
        given, text_language = _with_language(_checked_passages(passages, columns), language)
    needs_english = (
        model is None or answers not in ("given", "model") or kind or limit or distractors
    )
    if not text_language.is_english and (needs_english or min_f1 is not None):
        raise QGBenchError(
            f"For {text_language.name}, give --model a multilingual one. The default model, "
            "--kind, --limit, --distractors, --min-f1 and any --answers but `model` exist only in "
            "English. If the text is English, say so with --language en."
        )

    drafts = bool(limit) and model is None and not settings and answers in ("given", "mixed")
    if model is None:
        model = DEFAULT_MODEL
        log.info(
            "Asking with google/flan-t5-base, a download of 1 GB the first time. It has seen "
            "SQuAD's train set."
        )
    generator = load_generator(model, settings or {}, hardware, int(seed))
    require_readable(generator.columns, text_language)
    journal = None
    if resume:
        asker = digest([identity(model, settings or {}, hardware, int(seed)), str(questions)])
        journal = Journal(Path(resume), asker, _journal_key)
    check = None
    if min_f1 is not None:
        check = ReaderFilter(Reader.trained(str(reader or READER), hardware.device), min_f1)
    asking = Asking(generator, text_language, questions, journal, check)
    if data and answers == "given" and not (distractors or limit or kind):
        return required(asking.about_split(_split_rows(data, split, generator)))

    instructor = None
    if (answers == "model" or distractors) and Instructor.suits(generator):
        instructor = Instructor(generator, journal, text_language)
    elif answers == "model":
        raise QGBenchError(
            "Only a prompted or served model can choose its answers. Give --model one, or choose "
            "other --answers."
        )
    if answers == "given" and generator.needs_spans:
        given = with_spans(given)
    choice = Choice(answers, mix, bool(limit), drafts, asking.tagger, instructor)
    targets = find_targets(given, choice, with_options=distractors > 0)
    options = None
    if distractors:
        options = WrongOptions(distractors, hardware.device, instructor, answers == "model")
    if kind:
        targets = _of_kinds(targets, mix)
    if limit:
        made = iter(Quiz(list(targets), limit, mix, options, hardware.device).best(asking.about))
        asking.finish()
    else:
        made = _every_question(targets, asking, options)
    return required(warn_of_lacking(made, distractors) if distractors else made)


def _mix(kind: str | Sequence[str], answers: Answers) -> Mix:
    if not kind:
        return Mix([FACT]) if answers == "key-phrases" else USUAL_MIX
    if answers not in ("given", "mixed"):
        raise QGBenchError(f"--kind goes with --answers mixed, not {answers}. Leave one out.")
    return Mix([kind] if isinstance(kind, str) else kind)


def _check_options(
    answers: str,
    questions: int,
    distractors: int,
    limit: int | None,
    seed: int,
    min_f1: float | None,
    reader: StrPath | None,
) -> None:
    if answers not in get_args(Answers):
        raise unknown_name("kind of answers", answers, get_args(Answers))
    for name, value, least, most in [
        ("questions", questions, 1, MAX_QUESTIONS),
        ("distractors", distractors, 0, MAX_DISTRACTORS),
        ("limit", limit, 1, DOCUMENT),
        ("seed", seed, 0, 2**32 - 1),
    ]:
        if value is not None and not least <= value <= most:
            raise QGBenchError(f"--{name} takes a number from {least} to {most:,}.")
    if (min_f1 is None and reader) or not 0 <= (min_f1 or 0) <= 100:
        raise QGBenchError("To filter with a reader, give --min-f1 a number from 0 to 100.")


def _kept(path: Path, columns: Mapping[str, str], has_asking_options: bool) -> Iterator[Question]:
    if has_asking_options:
        raise QGBenchError(
            f"{path} already holds generated questions, which may have been corrected. To keep "
            "them and write another format, give only --out or --format. To replace them, add "
            "--column question="
        )
    log.info("%s already holds generated questions, so they are kept as they are.", path)
    return read_questions(path, columns)


def _refuse_own_files(files: Iterable[StrPath]) -> None:
    for file in files:
        if _is_file(file) and holds_questions(Path(file)):
            raise QGBenchError(
                f"{file} already holds generated questions, which may have been corrected. To keep "
                "them, give it alone. To replace them, add --column question="
            )


def _of_kinds(targets: Iterator[Target], mix: Mix) -> Iterator[Target]:
    """Pass the targets on, and tell of the kinds that were asked for in vain."""
    found = set()
    for target in targets:
        found.add(target.kind)
        yield target
    if None in found:
        log.warning("--kind has no say in the answers that the input gives. Add --answers mixed.")
    elif missing := [kind for kind in mix if kind not in found]:
        log.warning("The text has no answer of the kind %s.", " or ".join(missing))


def _every_question(
    targets: Iterator[Target], asking: Asking, options: WrongOptions | None
) -> Iterator[Question]:
    for target, question in asking.about(targets):
        if options:
            question["distractors"] = options.of(question, target.options)
        yield question
    asking.finish()


def _journal_key(row: Row) -> str:
    """Know a row by its content, so that the input may be edited between two tries."""
    return digest([row["paragraph"], row["answer"], str(row["answer_start"])])


def _prepared(given: PassagesLike, split: str | None) -> Prepared | None:
    """Open the prepared data that the input names, if it names any."""
    if isinstance(given, str) and ("\n" in given or len(given) > 255 or given.endswith(("?", "!"))):
        raise QGBenchError("A string names a file. To give text itself, put it in a list.")
    if isinstance(given, str | os.PathLike) and not Path(given).is_file():
        if data := Prepared.find(given):
            return data
        if is_bundled(given) and not Path(given).is_dir():
            raise not_prepared(given)
    if split:
        raise QGBenchError("--split goes with prepared data. Leave it out for text or a table.")
    return None


def _is_file(given: PassagesLike) -> TypeGuard[StrPath]:
    """Tell whether the input is a file, which unlike a pipe can be read twice."""
    return isinstance(given, str | os.PathLike) and str(given) != "-" and Path(given).is_file()


def _checked_passages(given: PassagesLike, columns: Mapping[str, str]) -> Iterable[Passage]:
    """Read files through, so that a fault in one is found before the model loads."""
    passages = read_passages(given, columns)
    is_folder = isinstance(given, str | os.PathLike) and Path(given).is_dir()
    if not (_is_file(given) or is_folder or is_list_of_files(given)):
        return passages
    spooled = Spool(passages)
    deque(spooled, maxlen=0)
    return spooled


def _with_language(
    passages: Iterable[Passage], code: str | None
) -> tuple[Iterable[Passage], Language]:
    """Give the passages back, with the language that was named, or else that of the first few."""
    rest = iter(passages)
    first = list(islice(rest, _PASSAGES_FOR_LANGUAGE))
    if code:
        return chain(first, rest), language_of(code)
    paragraphs = list(dict.fromkeys(passage.paragraph for passage in first))
    return chain(first, rest), identify_language(paragraphs, "passages")


def _split_rows(data: Prepared, split: str, generator: Generator) -> Iterator[Row]:
    """Read a split's rows, with their annotations if those are what the generator needs."""
    annotations = generator.columns if is_annotated_as(data, generator.annotation) else ()
    read = data.span_rows if generator.needs_spans else data.rows
    return read(split, list(dict.fromkeys([*_SOURCE_COLUMNS, *annotations])))


def _split_passages(data: Prepared, split: str) -> Iterator[Passage]:
    for row in data.rows(split, _SOURCE_COLUMNS):
        passage = Passage(row["id"], row["title"], row["paragraph"], None)
        start = row["answer_start"]
        if start is None:
            yield passage._replace(free_answer=row["answer"])
        else:
            yield passage._replace(answer=(start, start + len(row["answer"])))
