"""A user's function as a Generator."""

import reprlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from qgbench.base.errors import QGBenchError
from qgbench.decoding.generator import Generator
from qgbench.models.base import Row

Asker = Callable[[str, str], str | Iterable[str]]


@dataclass(frozen=True)
class FunctionGenerator(Generator):
    function: Asker  # from a paragraph and an answer to a question, or several with the best first

    def ask(self, rows: Sequence[Row], wanted: int = 1) -> Iterator[dict[int, list[str]]]:
        for at, row in enumerate(rows):
            made = self.function(row["paragraph"], row["answer"])
            texts = [made] if isinstance(made, str) or not isinstance(made, Iterable) else [*made]
            if isinstance(made, dict) or not all(isinstance(text, str) for text in texts):
                raise QGBenchError(
                    f"For row {row['id']}, the model returned {reprlib.repr(made)}. Return a "
                    "question, or a list of questions."
                )
            yield {at: list(dict.fromkeys(texts))[:wanted] or [""]}
