"""The kinds of answer, and a mix of them."""

from collections import Counter
from collections.abc import Callable, Iterable
from typing import Literal, TypeVar, get_args

Kind = Literal["fact", "cause", "purpose", "method", "definition"]
KINDS: tuple[str, ...] = get_args(Kind)
FACT = "fact"  # a name, a number, a term or a table's cell
CLAUSE_KINDS = KINDS[1:]
# Answers that are no name, number or term. Those that a quiz adds here count as facts.
LONG_KINDS = (*CLAUSE_KINDS, "phrase", "outcome", "condition")

Item = TypeVar("Item")


class Mix(Counter[str]):
    """Kinds with their weights."""

    def interleaved(self, items: Iterable[Item], kind_of: Callable[[Item], str]) -> list[Item]:
        """Order items with one of each kind first, and then in this mix while each kind lasts."""
        taken: Counter[str] = Counter()
        turns: list[tuple[float, int, Item]] = []
        for item in items:
            kind = kind_of(item)
            turns.append((taken[kind] / self[kind], len(turns), item))
            taken[kind] += 1
        return [item for _, _, item in sorted(turns)]


USUAL_MIX = Mix([FACT] * 6 + [*CLAUSE_KINDS])
