"""The blocks of a PDF file, which marks none of them: they are told by size and by place."""

import io
import logging
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

from qgbench.base import limits
from qgbench.base.errors import QGBenchError, counted, some
from qgbench.generation.documents.outline import ENDED, Block, is_prose
from qgbench.io.streams import read_bytes

log = logging.getLogger(__name__)

_BULLET = re.compile(r"^ *[•◦▪‣●\uf0b7] *", re.MULTILINE)
_LONGEST_HEADING = 120
_HEADING_SIZE = 1.15  # times that of most of the text


class _Box(NamedTuple):
    text: str
    size: int  # of most of its letters, in points
    page: int
    is_item: bool


def blocks(path: Path) -> Iterator[Block]:
    pages = _pages(path)
    if not any(pages):
        raise QGBenchError(
            f"{path} holds no text, so it is probably scanned. Recognise its text first, as with "
            "`ocrmypdf`."
        )
    if bare := [number for number, boxes in enumerate(pages, 1) if not boxes]:
        log.warning(
            "No text on %s of %s, as in a scan: %s", counted(len(bare), "page"), path, some(bare)
        )
    for block in _joined(_as_blocks(_without_running_heads(pages))):
        if block.kind != "paragraph" or is_prose(block.text):
            yield block


def _without_running_heads(pages: list[list[_Box]]) -> list[_Box]:
    """Leave out the short texts that most pages have, apart from their page numbers."""

    def key(box: _Box) -> str:
        return re.sub(r"\d+", "", box.text)

    times = Counter(text for boxes in pages for text in set(map(key, boxes)))
    most = max(1, len(pages) / 2)
    boxes = (box for page in pages for box in page)
    return [box for box in boxes if times[key(box)] <= most or len(box.text) >= _LONGEST_HEADING]


def _as_blocks(boxes: list[_Box]) -> Iterator[Block]:
    letters: Counter[int] = Counter()
    for box in boxes:
        letters[box.size] += len(box.text)
    usual_size = max(letters, key=letters.__getitem__, default=0)
    for box in boxes:
        is_large = box.size >= _HEADING_SIZE * usual_size
        has_words = re.search(r"[^\W\d]{2}", box.text)
        if is_large and has_words and len(box.text) < _LONGEST_HEADING:
            level = 1 + sum(size > box.size for size in letters)
            yield Block("heading", box.text, level, page=box.page)
        else:
            yield Block("item" if box.is_item else "paragraph", box.text, page=box.page)


def _joined(pieces: Iterable[Block]) -> Iterator[Block]:
    """Join a paragraph that a column's or a page's end cut in two, across any labels between."""
    held = None
    for piece in pieces:
        if held and _continues(held, piece):
            held = held._replace(text=_unwrapped(f"{held.text}\n{piece.text}"))
        elif piece.kind != "paragraph" or len(piece.text.split()) > 5 or is_prose(piece.text):
            if held:
                yield held
            held = piece
    if held:
        yield held


def _continues(earlier: Block, later: Block) -> bool:
    if earlier.kind == "heading" or later.kind != "paragraph" or ENDED.search(earlier.text):
        return False
    is_long = earlier.kind == "paragraph" and len(earlier.text) > 60
    return later.text[0].islower() or (is_long and is_prose(later.text))


def _pages(path: Path) -> list[list[_Box]]:
    from pdfminer.high_level import extract_pages
    from pdfminer.layout import LTTextBox

    logging.getLogger("pdfminer").setLevel(logging.ERROR)  # it reports every odd font
    data = io.BytesIO(read_bytes(path, limits.MAX_PIPED_BYTES))
    try:
        return [
            [box for part in page if isinstance(part, LTTextBox) for box in _boxes(part, number)]
            for number, page in enumerate(extract_pages(data), 1)
        ]
    except MemoryError:
        raise
    except Exception as error:  # a damaged file raises all kinds
        raise QGBenchError(
            f"{path} can't be read as a PDF: it is damaged, or has a password ({error!r:.80}). "
            "Save it again without one."
        ) from None


def _boxes(lines: Iterable[Any], page: int) -> Iterator[_Box]:
    """Cut one of pdfminer's boxes where the size of its lines changes, and at each bullet."""
    for size, alike in groupby(lines, _size):
        parts = _BULLET.split("".join(line.get_text() for line in alike))
        for number, text in enumerate(map(_unwrapped, parts)):
            if text:
                yield _Box(text, size, page, is_item=number > 0)


def _size(line: Any) -> int:
    # The spaces that pdfminer adds have no size.
    sizes = Counter(round(letter.size) for letter in line if hasattr(letter, "size"))
    return max(sizes, key=sizes.__getitem__, default=0)


def _unwrapped(text: str) -> str:
    """Make one line of a text, without ligatures, unknown glyphs and hyphens at the lines' ends."""
    text = re.sub("[ﬀ-ﬆ]", lambda found: unicodedata.normalize("NFKC", found[0]), text)
    text = re.sub(r"\(cid:\d+\)|\0|(?<=[a-z])[-\xad] *\n(?=[a-z])", "", text)
    return " ".join(text.split())
