"""Rows through the predict loop, some at a time, and out as questions."""

from collections.abc import Iterator
from itertools import islice

from qgbench.annotate.tagger import Tagger
from qgbench.base.errors import QGBenchError
from qgbench.base.progress import progress_bar
from qgbench.decoding.generator import Generator
from qgbench.decoding.predictor import Journal, Predictor
from qgbench.generation.annotating import Annotator
from qgbench.generation.question import Question
from qgbench.models.base import Row
from qgbench.text.language import Language

# Rows are decoded so many at a time. A test split fits in one go, and so is batched as in its run.
OF_TEXT = 256
OF_A_SPLIT = 16_384


class Asking:
    """Annotates rows as a generator needs them, and asks it about them."""

    def __init__(
        self, generator: Generator, language: Language, wanted: int, journal: Journal | None
    ) -> None:
        self.language = language
        self._annotator = Annotator(generator)
        self._predictor = Predictor(generator, journal, wanted)
        self._questions = 0

    def tagger(self) -> Tagger:
        if not self.language.is_english:
            raise QGBenchError(
                "Answers can be chosen only in English. Give them in a table, or between <hl>."
            )
        return self._annotator.tagger

    def ask(self, rows: Iterator[Row], at_once: int) -> Iterator[list[Question]]:
        """Yield each row's questions, in the rows' order."""
        with progress_bar("Generating", None, " answers") as bar:
            while part := list(islice(rows, at_once)):
                found = self._predictor.predict(self._annotator.annotate(part), bar.update)
                for row, texts in zip(part, found, strict=True):
                    self._questions += len(texts)
                    yield [_question(row, text, rank) for rank, text in enumerate(texts, 1)]

    def finish(self) -> None:
        """Report the rows that were cut or got no question. If none got one, that is an error."""
        if self._questions:
            self._predictor.report()
        elif self._predictor.unanswered:
            raise QGBenchError(f"{self._predictor.describe_unanswered()} Check the model.")
        else:
            raise QGBenchError(
                "There is nothing to ask about: the text has no name, date or number, or no key "
                "phrase, of the kind that --answers takes. Choose another kind, or give a table "
                "with the columns context and answer."
            )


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
