"""Answers that are marked in their text, as in "It rose in <hl> 1904 <hl>."."""

import re

from qgbench.base.errors import QGBenchError
from qgbench.text.tokens import Span

HIGHLIGHT = re.compile(r"</?hl>|\[HL\]")
_TASK = re.compile(r"^\s*generate question:", re.IGNORECASE)
_UNSPACED = "\u0e00-\u0e7f\u3000-\u9fff\uff00-\uffef"  # Thai, Chinese and Japanese
_NEEDS_SPACE_AFTER = re.compile(rf"[^(“\[${_UNSPACED}]")
_NEEDS_SPACE_BEFORE = re.compile(rf"[^,.;:!?)”%'’{_UNSPACED}]")


def without_marks(place: str, marked: str) -> tuple[str, list[Span]]:
    """Give the text without its marks, and the spans that were between them."""
    text, *parts = (" ".join(part.split()) for part in HIGHLIGHT.split(_TASK.sub("", marked)))
    answers = parts[::2]
    if len(parts) % 2 or not all(answers):
        raise QGBenchError(f"{place}: each answer needs a <hl> on both sides. Add the missing one.")
    spans = []
    for answer, after in zip(answers, parts[1::2], strict=True):
        if _NEEDS_SPACE_AFTER.match(text[-1:]):
            text += " "
        spans.append((len(text), len(text) + len(answer)))
        text += answer
        if _NEEDS_SPACE_BEFORE.match(after):
            text += " "
        text += after
    return text, spans


def marked_span(paragraph: str, marked: str) -> Span | None:
    """Find in the paragraph the answer that a copy of it, or of its sentence, has marked."""
    parts = ["".join(part.split()) for part in HIGHLIGHT.split(_TASK.sub("", marked))]
    if len(parts) != 3 or not parts[1]:
        return None
    # The marks came with spaces of their own, so the texts are compared without any.
    copy_start = "".join(paragraph.split()).find("".join(parts))
    if copy_start < 0:
        return None
    offsets = [at for at, character in enumerate(paragraph) if not character.isspace()]
    first = copy_start + len(parts[0])
    return offsets[first], offsets[first + len(parts[1]) - 1] + 1
