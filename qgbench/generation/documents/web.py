"""The blocks of HTML, which Markdown and Word files are turned into as well.

trafilatura guesses which part is the article. It loses whole sections of a manual, and keeps the
menu of a short page, so the page's own markup decides here.
"""

import re
import warnings
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from qgbench.base import limits
from qgbench.generation.documents.outline import Block, is_prose
from qgbench.generation.documents.tables import table_blocks
from qgbench.io.streams import read_bytes

_NOT_TEXT = frozenset(
    "head script style template noscript nav footer aside button select svg math pre "
    "figcaption s del strike".split()
)
_HEADINGS = {f"h{level}": level for level in range(1, 7)}
_BLOCKS = frozenset(
    "p div li dd dt dl td th tr table blockquote section article main header figure ul ol hr "
    "details summary".split()
)
_EMOJI = re.compile("[\U0001f000-\U0001faff\u2600-\u27bf\u2b50\u2b55\ufe0f\u20e3]\u200d?")
_TICKS = str.maketrans({"✓": "yes", "✔": "yes", "✅": "yes", "✗": "no", "✘": "no", "❌": "no"})


def blocks(path: Path) -> Iterator[Block]:
    """Give a web page's blocks. A label or a link that no sentence leads into is part of a menu."""
    is_led_into = False
    for block in html_blocks(read_bytes(path, limits.MAX_LINE)):
        if block.kind in ("heading", "paragraph"):
            is_led_into = block.kind == "paragraph" and block.text.endswith((":", "："))
        if block.kind in ("heading", "row") or is_led_into or is_prose(block.text):
            yield block


def html_blocks(html: bytes | str) -> Iterator[Block]:
    """Give the blocks of a page's main part, without menus, code, figures and footnote marks."""
    from bs4 import BeautifulSoup

    with warnings.catch_warnings(action="ignore"):  # of a page that looks like XML, or a file name
        page = BeautifulSoup(html, "lxml")
    main = page.find("main") or page.find(role="main") or page
    for block in _Walk().blocks(main):
        if block.text or block.cells:
            yield block


@dataclass
class _Walk:
    """One pass over the tags. It keeps its own stack, since a page may nest to any depth."""

    pieces: list[str] = field(default_factory=list)  # the text since the last edge of a block
    level: int = 0  # how many list items are open
    banners: int = 0  # how many <header> tags are open, of which only the headings count
    term: str = ""  # of a list of definitions, which is to its text as a header is to a cell

    def blocks(self, root: Any) -> Iterator[Block]:
        for node, is_end in _nodes(root, whole=_is_read_whole):
            if node.name == "dt" and is_end:
                self.term = self._taken()
            elif node.name in _BLOCKS or node.name in _HEADINGS:
                yield self._finished()
            if _is_read_whole(node):
                yield from _heading_or_rows(node)
            elif node.name == "li":
                self.level += -1 if is_end else 1
            elif node.name == "dl":
                self.term = ""
            elif node.name == "header":
                self.banners += -1 if is_end else 1
            elif not self.banners:
                self.pieces.append(_own_text(node))
        yield self._finished()

    def _finished(self) -> Block:
        text = self._taken()
        if self.level:
            return Block("item", text, self.level)
        if self.term and text:
            return Block("row", "", cells=[(self.term, text)])
        return Block("paragraph", text)

    def _taken(self) -> str:
        text = _plain("".join(self.pieces))
        self.pieces = []
        return text


def _nodes(root: Any, whole: Callable[[Any], bool] | None = None) -> Iterator[tuple[Any, bool]]:
    """Give each text, and each tag at its start and its end. One that is `whole` comes once."""
    waiting = [(child, False) for child in reversed(root.contents)]
    while waiting:
        node, is_end = waiting.pop()
        if node.name and not is_end and _is_left_out(node):
            continue
        yield node, is_end
        if node.name and not is_end and not (whole and whole(node)):
            waiting.append((node, True))
            waiting.extend((child, False) for child in reversed(node.contents))


def _is_left_out(tag: Any) -> bool:
    if tag.name in _NOT_TEXT or tag.has_attr("hidden") or tag.get("role") == "navigation":
        return True
    if tag.name == "sup":  # a footnote's mark
        return any(child.name == "a" for child in tag.children)
    return tag.name == "a" and tag.string in ("¶", "#", "§", "↑", "↩")  # to or from a place


def _is_read_whole(node: Any) -> bool:
    """Whether it is a heading, or a table of data and not one that only lays out the page."""
    if node.name != "table":
        return node.name in _HEADINGS
    return node.get("role") != "presentation" and not node.find(["table", *_HEADINGS])


def _own_text(node: Any) -> str:
    from bs4.element import NavigableString

    if type(node) is NavigableString:  # and not a comment or a declaration
        return str(node)
    return " " if node.name == "br" or node.name in _BLOCKS else ""


def _text_of(tag: Any) -> str:
    text = "".join(_own_text(node) for node, _ in _nodes(tag))
    return _plain(text.translate(_TICKS) if len(text.strip()) <= 2 else text)


def _plain(text: str) -> str:
    return " ".join(_EMOJI.sub("", text).replace("\N{SOFT HYPHEN}", "").split())


def _heading_or_rows(tag: Any) -> Iterable[Block]:
    if tag.name in _HEADINGS:
        return [Block("heading", _text_of(tag), _HEADINGS[tag.name])]
    return table_blocks(tag, _text_of)
