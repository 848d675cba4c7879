"""A prompted or served model that lists answers to ask about, and wrong options."""

import re
from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from typing import Any

from qgbench.decoding.generator import Generator
from qgbench.decoding.predictor import Journal, Predictor
from qgbench.decoding.settings import LocalSettings, ServerSettings
from qgbench.generation.passages import Passage
from qgbench.generation.question import Question
from qgbench.io.hub import load_config
from qgbench.models.prompted.prompts import Prompts
from qgbench.models.prompted.weights import is_decoder_only
from qgbench.text.language import Language
from qgbench.text.residue.marks import without_reasoning
from qgbench.text.residue.wrappers import without_markdown, without_quotes

LISTED = 6  # answers for a paragraph, or options for a question
_LIST_LENGTH = 96  # in pieces, for a local model
_ITEM_LENGTH = 10
_LONGEST_ITEM = 25  # in words
_BULLET = re.compile(r"^\s*(?:[-*•]|\(?(?:\d{1,2}|[A-Fa-f])[.)])\s+")

# A chat model writes a list.
_LIST_ANSWERS = (
    f"List up to {LISTED} short answers that a quiz on this text should ask for: its key names, "
    "numbers and terms, and any cause, purpose, method or definition. Reply with one answer on "
    "each line, and no questions."
)
_LIST_OPTIONS = (
    f"Question: {{question}}\nRight answer: {{answer}}\n\nList {LISTED} wrong answers that are "
    "plausible, and like the right one in kind and length. Reply with one on each line."
)
# An encoder-decoder writes one item, so its beam is the list.
_ONE_ANSWER = "Extract one key phrase from this text."


class Instructor:
    """Gives a generator instructions in the place of its template."""

    def __init__(self, generator: Any, journal: Journal | None, language: Language) -> None:
        self._language = language
        settings = generator.settings
        is_served = isinstance(settings, ServerSettings)
        self.lists = is_served or is_decoder_only(load_config(settings.weights))
        if is_served:
            instructed = copy(generator)
            instructed.prompts = _Instructions(generator.prompts, 0)
        else:
            length = _LIST_LENGTH if self.lists else _ITEM_LENGTH
            codec = copy(generator.codec)
            codec.prompts = _Instructions(codec.prompts, max(0, length - settings.max_length))
            settings = replace(settings, max_length=length)
            instructed = replace(generator, codec=codec, settings=settings)
        own_journal = journal and journal._replace(generator=f"{journal.generator} instructed")
        self._predictor = Predictor(instructed, own_journal, 1 if self.lists else LISTED)

    @staticmethod
    def suits(generator: Generator) -> bool:
        return isinstance(getattr(generator, "settings", None), LocalSettings | ServerSettings)

    def answers(self, passages: Sequence[Passage]) -> list[list[str]]:
        request = _LIST_ANSWERS if self.lists else _ONE_ANSWER
        return self._items([each._replace(answer=None, free_answer=request) for each in passages])

    def options(self, question: Question) -> list[str]:
        """List wrong options. An encoder-decoder has none, since its guesses are implausible."""
        if not self.lists:
            return []
        text, request = question["context"], _LIST_OPTIONS.format_map(question)
        return self._items([Passage(question["id"], "", text, None, free_answer=request)])[0]

    def _items(self, requests: Sequence[Passage]) -> list[list[str]]:
        rows = [each.columns(self._language) for each in requests]
        replies = self._predictor.predict(rows, lambda _: None)
        return [listed_items("\n".join(texts)) for texts in replies]


class _Instructions(Prompts):
    """Prompts whose instruction stands where a row has its answer. A reply is kept whole."""

    def __init__(self, usual: Prompts, longer_reply: int) -> None:
        settings = replace(
            usual.settings,
            template="{passage}\n\n{answer}",
            system="",
            input="paragraph",
            max_source=usual.settings.max_source - longer_reply,
        )
        super().__init__(settings, (), usual._measure)

    def question(self, reply: str, runs_on: bool) -> str:
        return without_reasoning(reply)


def listed_items(reply: str) -> list[str]:
    """Take the distinct items of a list, without its bullets or the remarks around it."""
    lines = reply.splitlines()
    items: dict[str, str] = {}
    for line in [line for line in lines if _BULLET.match(line)] or lines:
        item = without_quotes(without_markdown(_BULLET.sub("", line).strip()).removesuffix("."))
        is_answer = any(map(str.isalnum, item)) and not item.endswith((":", "?", "!"))
        if is_answer and len(item.split()) <= _LONGEST_ITEM and not item.startswith("```"):
            items.setdefault(item.lower(), item)
    return list(items.values())[:LISTED]
