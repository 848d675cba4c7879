"""The paragraphs of plain text and of Markdown."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, groupby, islice, pairwise
from pathlib import Path

from qgbench.base import limits
from qgbench.base.errors import QGBenchError
from qgbench.data.highlights import HIGHLIGHT
from qgbench.io.fields import Line, Record
from qgbench.io.streams import open_text

# Wrapped text has shorter lines than this, so a longer one is a whole paragraph.
_WRAPPED = 200
_EMOJI = re.compile("[\U0001f000-\U0001faff\u2600-\u27bf\u2b50\u2b55\ufe0f\u20e3]\u200d?")


def joined_lines(records: Iterable[Record]) -> Iterator[Record]:
    """Join plain text's lines, up to a blank one. Other records pass as they are."""

    def is_wrapped(record: Record) -> bool:
        return isinstance(record, Line) and 0 < len(record.value.strip()) <= _WRAPPED

    for wrapped, run in groupby(records, is_wrapped):
        if wrapped:
            lines = list(islice(run, limits.MAX_PARAGRAPH))  # any more are refused later
            if all(len(HIGHLIGHT.findall(line.value)) > 1 for line in lines):  # a row on each
                yield from (Record(line.place, line.value.strip()) for line in chain(lines, run))
            else:
                yield Record(lines[0].place, " ".join(line.value.strip() for line in lines))
            continue
        for record in run:
            if not isinstance(record, Line):
                yield record
            elif text := record.value.strip():
                yield Record(record.place, text)


def markdown_paragraphs(path: Path) -> Iterator[Record]:
    """Paragraphs and list items as text. Headings, tables, code and front matter aren't prose."""
    from markdown_it import MarkdownIt

    with open_text(path) as file:
        if len(text := file.read(limits.MAX_LINE + 1)) > limits.MAX_LINE:
            raise QGBenchError(
                f"{path} is over the limit of {limits.MAX_LINE:,} characters. Split it."
            )
    text = re.sub(r"(?s)\A---\r?\n.*?\n---", lambda found: "\n" * found[0].count("\n"), text)
    tokens = MarkdownIt().enable(["table", "strikethrough"]).parse(text.replace("\xa0", " "))
    for opening, inline in pairwise(tokens):
        if opening.type == "paragraph_open":
            parts = (
                " " if part.type.endswith("break") else part.content
                for part in inline.children or ()
                if part.type in ("text", "code_inline", "softbreak", "hardbreak")
                or HIGHLIGHT.fullmatch(part.content)
            )
            plain = re.sub(r"^\[[ xX]\] |\[\^\w+\]:?", "", _EMOJI.sub("", "".join(parts)))
            if words := plain.split():
                yield Record(f"{path}, line {(opening.map or [0])[0] + 1}", " ".join(words))
