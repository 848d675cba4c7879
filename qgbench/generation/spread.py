"""A quiz's spread over its document, and over the kinds of question."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence

from qgbench.generation.kinds import Mix
from qgbench.generation.targets import Target

# What an answer loses, in points of qa-consistency, for each other one that shares its…
_CROWDING = {
    "part": 4,  # of the document
    "paragraph": 5,  # which may span two parts
    "sentence": 40,
    "form": 2,  # as two dates do, or two cells
    "column": 8,
    "text": 100,
}
_SURFEIT = 8  # lost if its kind has had its share


class Spread:
    """Cuts the targets' text into so many parts of one length."""

    def __init__(self, targets: Sequence[Target], parts: int, mix: Mix) -> None:
        self._parts = parts
        self._mix = mix
        self._starts: dict[str, int] = {}  # of the paragraphs, in characters
        self._size = 0
        for paragraph in dict.fromkeys(target.passage.paragraph for target in targets):
            self._starts[paragraph] = self._size
            self._size += len(paragraph)

    def place(self, target: Target) -> int:
        passage = target.passage
        return self._starts[passage.paragraph] + (passage.answer[0] if passage.answer else 0)

    def part(self, target: Target) -> int:
        return self._parts * self.place(target) // self._size

    def crowding(self, others: Sequence[Target], size: int) -> Callable[[Target], float]:
        """Give what a target loses beside these others, in a set of this size."""
        taken = Counter(trait for other in others for trait in self._traits(other))
        kinds = Counter(each.kind for each in others)
        share = size / self._mix.total()
        full = {kind for kind, weight in self._mix.items() if kinds[kind] >= share * weight}

        def loss(target: Target) -> float:
            shared = sum(_CROWDING[trait[0]] * taken[trait] for trait in self._traits(target))
            return shared + _SURFEIT * (target.kind in full)

        return loss

    def _traits(self, target: Target) -> Iterator[tuple[str, Hashable]]:
        yield "part", self.part(target)
        yield "paragraph", target.passage.paragraph
        yield "text", target.passage.answer_text.lower()
        if phrase := target.phrase:
            yield "sentence", target.sentence
            yield "form", "cell" if phrase.column else phrase.kind
            if phrase.column:
                yield "column", phrase.column
