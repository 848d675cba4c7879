"""Rows through the predict loop, some at a time, and out as questions."""

from collections.abc import Iterable, Iterator
from itertools import groupby, islice, tee

from qgbench.annotate.tagger import Tagger
from qgbench.base.errors import QGBenchError
from qgbench.base.progress import progress_bar
from qgbench.decoding.generator import Generator
from qgbench.decoding.predictor import Journal, Predictor
from qgbench.generation.annotating import Annotator
from qgbench.generation.filters import FaultFilter, ReaderFilter
from qgbench.generation.question import Question
from qgbench.generation.targets import Target
from qgbench.models.base import Row
from qgbench.text.language import Language

# Rows are decoded so many at a time. A test split fits in one go, and so is batched as in its run.
OF_TEXT = 256
OF_A_SPLIT = 16_384


class Asking:
    """Annotates rows as a generator needs them, asks it about them, and filters its questions."""

    def __init__(
        self,
        generator: Generator,
        language: Language,
        wanted: int,
        journal: Journal | None,
        check: ReaderFilter | None,
    ) -> None:
        self.language = language
        self._annotator = Annotator(generator)
        self._predictor = Predictor(generator, journal, wanted)
        self._questions = 0
        self._faults = FaultFilter()
        self._check = check

    def tagger(self) -> Tagger:
        if not self.language.is_english:
            raise QGBenchError(
                "Answers can be chosen only in English. Give them in a table, or between <hl>."
            )
        return self._annotator.tagger

    def about_split(self, rows: Iterator[Row]) -> Iterator[Question]:
        made = ((None, each) for questions in self._ask(rows, OF_A_SPLIT) for each in questions)
        yield from (question for _, question in (self._check.kept(made) if self._check else made))
        self.finish()

    def about(self, targets: Iterable[Target]) -> Iterator[tuple[Target, Question]]:
        """Yield the questions that pass the filters, each with its target. Then call `finish`."""
        made = self._about(targets)
        return self._check.kept(made) if self._check else made

    def _about(self, targets: Iterable[Target]) -> Iterator[tuple[Target, Question]]:
        for target, questions in self._questions_for(targets):
            passage = target.passage
            for question in questions:
                question["context"] = passage.paragraph  # and not its restatement
                question["answer_start"] = passage.answer and passage.answer[0]
                if target.is_screened and not target.draft and not self._faults.keeps(question):
                    continue
                if target.kind:
                    question["answer_kind"] = target.kind
                origin = passage.origin
                yield target, question | {key: origin[key] for key in origin if key not in question}

    def _questions_for(self, targets: Iterable[Target]) -> Iterator[tuple[Target, list[Question]]]:
        for is_drafted, run in groupby(targets, lambda target: bool(target.draft)):
            if is_drafted:
                for target in run:
                    self._questions += 1
                    yield target, [_question(target.passage.columns(), target.draft, 1)]
            else:
                own, ahead = tee(run)
                rows = (target.passage.restated().columns(self.language) for target in ahead)
                yield from zip(own, self._ask(rows, OF_TEXT), strict=True)

    def _ask(self, rows: Iterator[Row], at_once: int) -> Iterator[list[Question]]:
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
            self._faults.report()
            if self._check:
                self._check.report()
        elif self._predictor.unanswered:
            raise QGBenchError(f"{self._predictor.describe_unanswered()} Check the model.")
        else:
            raise QGBenchError(
                "There is nothing to ask about: the text has no answer of the kind that --answers "
                "and --kind take. Choose another kind, or give a table with the columns context "
                "and answer."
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
