"""The paragraphs of web pages and of PDF files."""

import io
import logging
import re
import unicodedata
import warnings
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from qgbench.base import limits
from qgbench.base.errors import QGBenchError, counted, some
from qgbench.io.fields import Record
from qgbench.io.streams import open_bytes

log = logging.getLogger(__name__)

_NOT_PROSE = """head, script, style, template, noscript, nav, header, footer, aside, button, select,
    svg, math, figure, pre, th, h1, h2, h3, h4, h5, h6, [hidden], [role=navigation], sup:has(a)"""
_BLOCKS = "p div li dd dt td blockquote section article main tr ul ol hr".split()
_ENDED = re.compile(r"[.!?:。！？][\"”’)\]]*$")
_BREAK = "\u2029"


def html_paragraphs(path: Path) -> Iterator[Record]:
    """Of the page's main part. Menus, headings, code, figures and footnote marks aren't prose."""
    from bs4 import BeautifulSoup

    with warnings.catch_warnings(action="ignore"):  # of a page that looks like XML, or a file name
        page = BeautifulSoup(_whole(path, limits.MAX_LINE), "lxml")
    body = page.find("main") or page
    for tag in body.select(_NOT_PROSE):
        tag.extract()
    for tag in body.find_all([*_BLOCKS, "br"]):
        tag.insert(0, " " if tag.name == "br" else _BREAK)
        tag.append(" " if tag.name == "br" else _BREAK)
    texts = filter(_is_prose, (" ".join(part.split()) for part in body.get_text().split(_BREAK)))
    yield from (Record(f"{path}, paragraph {n}", text) for n, text in enumerate(texts, 1))


def pdf_paragraphs(path: Path) -> Iterator[Record]:
    """A paragraph that a column's or a page's end cuts in two is joined again."""
    pages = _text_boxes(path)
    if not any(pages):
        raise QGBenchError(
            f"{path} holds no text, so it is probably scanned. Recognise its text first, as with "
            "`ocrmypdf`."
        )
    if bare := [number for number, boxes in enumerate(pages, 1) if not boxes]:
        log.warning(
            "No text on %s of %s, as in a scan: %s", counted(len(bare), "page"), path, some(bare)
        )
    # Running heads and feet differ only in their page numbers.
    times = Counter(text for boxes in pages for text in {re.sub(r"\d+", "", b) for b in boxes})
    held = None
    for number, boxes in enumerate(pages, 1):
        for text in boxes:
            if times[re.sub(r"\d+", "", text)] > max(1, len(pages) / 2) and len(text) < 120:
                continue
            goes_on = held and not _ENDED.search(held.value)
            if (
                held
                and goes_on
                and (text[0].islower() or (len(held.value) > 60 and _is_prose(text)))
            ):
                held = Record(held.place, _unwrapped(f"{held.value}\n{text}"))
            elif len(text.split()) > 5 or _is_prose(text):
                yield from [held] if held and _is_prose(held.value) else ()
                held = Record(f"{path}, page {number}", text)
    yield from [held] if held and _is_prose(held.value) else ()


def _text_boxes(path: Path) -> list[list[str]]:
    from pdfminer.high_level import extract_pages
    from pdfminer.layout import LTTextContainer

    logging.getLogger("pdfminer").setLevel(logging.ERROR)  # it reports every odd font
    data = io.BytesIO(_whole(path, limits.MAX_PIPED_BYTES))
    try:
        pages = [
            [_unwrapped(box.get_text()) for box in page if isinstance(box, LTTextContainer)]
            for page in extract_pages(data)
        ]
    except MemoryError:
        raise
    except Exception as error:  # a damaged file raises all kinds
        raise QGBenchError(
            f"{path} can't be read as a PDF: it is damaged, or has a password ({error!r:.80}). "
            "Save it again without one."
        ) from None
    return [list(filter(None, boxes)) for boxes in pages]


def _unwrapped(text: str) -> str:
    text = re.sub("[ﬀ-ﬆ]", lambda found: unicodedata.normalize("NFKC", found[0]), text)
    text = re.sub(r"\(cid:\d+\)|\0|(?<=[a-z])[-\xad] *\n(?=[a-z])", "", text)
    return " ".join(text.split())


def _is_prose(text: str) -> bool:
    """And not a heading, a label or a page number."""
    return len(text) > 100 or bool(_ENDED.search(text) and len(text) > 10)


def _whole(path: Path, limit: int) -> bytes:
    with open_bytes(path) as stream:
        if len(data := stream.read(limit + 1)) > limit:
            raise QGBenchError(f"{path} is over the limit of {limit:,} bytes. Split it.")
    return data
