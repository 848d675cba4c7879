"""A document's blocks, and the paragraphs that they make once each is given its surroundings."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from qgbench.data.highlights import HIGHLIGHT
from qgbench.text.sentences import sentence_spans
from qgbench.text.tokens import Span

ENDED = re.compile(r"[.!?:。！？：।؟][\"”’)\]]*$")
CELL_END = "; "
_NUMBERING = re.compile(r"^(?:\d+(?:\.\d+)+\.?|\d{1,2}[.)]|[IVX]+\.) ")
_LONGEST_FRAME = 200  # characters of a heading, a lead-in or a header that are worth repeating


class Block(NamedTuple):
    """A piece of a document. A table's row has `cells`, and its caption as `text`."""

    kind: Literal["heading", "paragraph", "item", "row"]
    text: str
    level: int = 1  # of a heading, or of an item in nested lists
    cells: Sequence[tuple[str, str]] = ()  # each one's header, which may be empty, and its text
    page: int | None = None


class Paragraph(NamedTuple):
    place: str
    text: str
    framing: tuple[Span, ...]  # the parts that were added to make it stand alone
    section: str  # its headings, as in "Setting up > Power"
    page: int | None


def is_prose(text: str) -> bool:
    """Whether a text is made of sentences, and isn't a label, a menu or a page number."""
    return len(text) > 100 or bool(ENDED.search(text) and len(text) > 10)


def framed(blocks: Iterable[Block], path: Path) -> Iterator[Paragraph]:
    """Give each block its heading, each list item its lead-in, and each cell its header."""
    headings: dict[int, str] = {}  # by level
    lead_ins: dict[int, str] = {}  # by the level of the items that each one leads into
    number = 0
    for block in blocks:
        if block.kind == "heading":
            headings = {level: text for level, text in headings.items() if level < block.level}
            headings[block.level] = block.text
            lead_ins = {}
            continue
        text = _Text()
        heading = _NUMBERING.sub("", headings[max(headings)]) if headings else ""
        if block.kind == "paragraph":
            text.frame(heading, block.text)
            text.add(block.text)
            lead_ins = {1: _last_sentence(block.text)} if block.text.endswith((":", "：")) else {}
        elif block.kind == "item":
            lead_ins = {level: each for level, each in lead_ins.items() if level <= block.level}
            text.frame(heading, " ".join([*lead_ins.values(), block.text]))
            for lead_in in lead_ins.values():
                text.frame(lead_in)
            text.add(block.text)
            lead_ins[block.level + 1] = _last_sentence(block.text)
        else:
            caption = block.text or lead_ins.get(1, "")
            text.frame(heading, caption)
            text.frame(caption)
            text.add_cells(block.cells)
        number += 1
        where = f"page {block.page}" if block.page else f"paragraph {number}"
        section = " > ".join(headings.values())
        yield Paragraph(f"{path}, {where}", text.text, tuple(text.framing), section, block.page)


class _Text:
    """A paragraph as it is put together."""

    def __init__(self) -> None:
        self.text = ""
        self.framing: list[Span] = []

    def add(self, words: str) -> None:
        self.text += words

    def frame(self, label: str, sequel: str = "") -> None:
        """Add a label and a colon, unless what is to follow already says as much."""
        label = " ".join(HIGHLIGHT.sub("", label).split()).rstrip(" .:：")
        if not label or len(label) > _LONGEST_FRAME:
            return
        if re.search(rf"(?<!\w){re.escape(label)}(?!\w)", sequel, re.IGNORECASE):
            return
        start = len(self.text)
        self.text += f"{label} " if ENDED.search(label) else f"{label}: "
        self.framing.append((start, len(self.text)))

    def add_cells(self, cells: Sequence[tuple[str, str]]) -> None:
        """Add a row as one sentence, so that a model that reads only one sees all of it."""
        for number, (header, cell) in enumerate(cells, 1):
            self.frame(header)
            if number < len(cells):
                self.add(cell.rstrip(".;") + CELL_END)
            else:
                self.add(cell if ENDED.search(cell) else f"{cell}.")


def _last_sentence(text: str) -> str:
    tail = text[-2 * _LONGEST_FRAME :]
    sentences = sentence_spans(tail)
    return tail[sentences[-1][0] :] if sentences else ""
