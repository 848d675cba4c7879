"""A user's function as a Generator."""

import reprlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

from qgbench.base.errors import QGBenchError
from qgbench.decoding.generator import Generator, Reply, distinct
from qgbench.models.base import Row

# From a paragraph and an answer to a question, or to several with the best first.
Asker = Callable[[str, str], str | Iterable[str]]


class FunctionGenerator(Generator):
    def __init__(self, function: Asker) -> None:
        self._function = function

    def ask(self, rows: Sequence[Row], wanted: int = 1) -> Iterator[dict[int, Reply]]:
        for index, row in enumerate(rows):
            returned = self._function(row["paragraph"], row["answer"])
            several = isinstance(returned, Iterable) and not isinstance(returned, str | Mapping)
            items = list(returned) if several else [returned]
            questions = [item for item in items if isinstance(item, str)]
            if len(questions) < len(items):
                raise QGBenchError(
                    f"For row {row['id']}, the model returned {reprlib.repr(returned)}. Return a "
                    "question, or a list of questions."
                )
            yield {index: Reply(distinct(questions)[:wanted])}
