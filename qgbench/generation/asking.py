"""Rows through a generator, some at a time, and on request through a reader's check."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import islice

from qgbench.annotate.tagger import Tagger
from qgbench.base.errors import QGBenchError, counted
from qgbench.base.progress import progress_bar
from qgbench.decoding.generator import CUT, Generator
from qgbench.generation.annotating import Annotator
from qgbench.generation.journal import Journal
from qgbench.generation.quiz import Question
from qgbench.metrics.answerability import answer_scores
from qgbench.metrics.extractive_qa import Reader
from qgbench.models.base import Row
from qgbench.text.language import Language

log = logging.getLogger(__name__)

# Rows are decoded so many at a time. A test split fits in one go, and so is batched as in its run.
OF_TEXT, OF_A_SPLIT = 256, 16_384


class Asking:
    def __init__(
        self,
        generator: Generator,
        language: Language,
        wanted: int,
        journal: Journal | None,
        reader: Reader | None,
        min_f1: float,
    ) -> None:
        self._generator, self._annotator, self.language = generator, Annotator(generator), language
        self._ask = partial(journal.ask, generator) if journal else generator.ask
        self._wanted, self._reader, self._min_f1, self._asked = wanted, reader, min_f1, 0

    def tagger(self) -> Tagger:
        if not self.language.is_english:
            raise QGBenchError(
                "Answers can be chosen only in English. Give them in a table, or between <hl>."
            )
        return self._annotator.tagger

    def __call__(self, rows: Iterator[Row], size: int = OF_TEXT) -> Iterator[Question]:
        with progress_bar("Generating", None, " answers") as bar:
            for part in map(self._annotator, iter(lambda: list(islice(rows, size)), [])):
                found: dict[int, list[str]] = {}
                for batch in self._ask(part, self._wanted):
                    found |= batch
                    bar.update(len(batch))
                made = [
                    _question(row, text, rank)
                    for index, row in enumerate(part)
                    for rank, text in enumerate(found[index], 1)
                ]
                self._asked += len(made)
                yield from _answerable(made, self._reader, self._min_f1) if self._reader else made

    def reported(self, questions: Iterable[Question]) -> Iterator[Question]:
        """After the last one, what there is to say of them all."""
        kept = 0
        for question in questions:
            kept += 1
            yield question
        if not self._asked:
            raise QGBenchError(
                "There is nothing to ask about: the text has no name, date or number to take as "
                "an answer, or no new one. Take its terms too with --answers key-phrases, or give "
                "a table with the columns context and answer."
            )
        if self._reader:
            asked = counted(self._asked, "question")
            log.info("The reader's check kept %s of %s.", f"{kept:,}", asked)
        if cut := self._generator.cut_passages:
            log.warning(CUT, counted(cut, "passage"))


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


def _answerable(made: Sequence[Question], reader: Reader, min_f1: float) -> list[Question]:
    found = reader.answer([item["question"] for item in made], [item["context"] for item in made])
    scored = (
        q | {"f1": answer_scores(a, [q["answer"]])[1]} for q, a in zip(made, found, strict=True)
    )
    return [item for item in scored if item["f1"] >= min_f1]
