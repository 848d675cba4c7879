"""Documents as paragraphs that can be understood without the page in view.

Each format's module gives `Block`s, and `outline` frames them with their headings, lead-ins and
headers. To add a format, write a function from a path to its blocks, and list it in `READERS`.
"""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from qgbench.generation.documents import markdown, pdf, web, word
from qgbench.generation.documents.outline import Block, Paragraph, framed
from qgbench.io.streams import suffix_of

READERS: dict[str, Callable[[Path], Iterable[Block]]] = {
    ".md": markdown.blocks,
    ".markdown": markdown.blocks,
    ".html": web.blocks,
    ".htm": web.blocks,
    ".xhtml": web.blocks,
    ".docx": word.blocks,
    ".pdf": pdf.blocks,
}


def is_document(path: Path) -> bool:
    return suffix_of(path) in READERS


def read_document(path: Path) -> Iterator[Paragraph]:
    return framed(READERS[suffix_of(path)](path), path)
