"""The blocks of a Markdown file."""

import re
from collections.abc import Iterator
from pathlib import Path

from qgbench.base import limits
from qgbench.base.errors import QGBenchError
from qgbench.data.highlights import HIGHLIGHT
from qgbench.generation.documents.outline import Block
from qgbench.generation.documents.web import html_blocks
from qgbench.io.streams import open_text

_FRONT_MATTER = re.compile(r"\A(---|\+\+\+)\s*?\n.*?\n\1", re.DOTALL)
_BOXES_AND_FOOTNOTES = re.compile(r"^\[[ xX]\] |^\[![A-Z]+\] ?|\[\^\w+\]:?")


def blocks(path: Path) -> Iterator[Block]:
    from markdown_it import MarkdownIt

    with open_text(path) as file:
        text = file.read(limits.MAX_LINE + 1)
    if len(text) > limits.MAX_LINE:
        raise QGBenchError(f"{path} is over the limit of {limits.MAX_LINE:,} characters. Split it.")
    text = _FRONT_MATTER.sub("", text.replace("\xa0", " "))
    text = HIGHLIGHT.sub("&lt;hl&gt;", text)  # so that it stays text, and isn't taken for a tag
    for block in html_blocks(MarkdownIt().enable(["table", "strikethrough"]).render(text)):
        plain = " ".join(_BOXES_AND_FOOTNOTES.sub("", block.text).split())
        if plain or block.cells:
            yield block._replace(text=plain)
