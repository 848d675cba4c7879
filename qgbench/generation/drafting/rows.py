"""Questions about a table: a row's cell by its first, and its first by a cell that only it has."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby

from qgbench.generation.passages import Passage
from qgbench.generation.phrases import Phrase, cell_phrases
from qgbench.generation.sameness import stems

_DESCRIBES = re.compile(
    r"(?i).*description|meaning|purpose|definition|function|effect|use|summary|(?:wh|how).*"
)
_NO_NOUN = re.compile(r"(?i)name|item|entry|term")
_REMARKS = re.compile(r"(?i)notes?|comments?|remarks?|examples?|see also|version|changes")
_POINTS = re.compile(
    r"(?i)\b(?:this|these|it|see|above|below|same|section|chapter|ditto)\b|\. |^\("
)
_VERDICT = re.compile(r"(?i)(?:yes|no|not|possible|allowed|n/a)\b")  # whose header is no noun
_PLURAL = re.compile(r"[^siu]s$")
_FEWEST_ROWS = 3


def row_questions(rows: Iterable[Passage]) -> Iterator[tuple[Passage, Phrase, str, float]]:
    """Yield each question with its row, its answer and its doubt."""
    for headers, table in groupby(rows, lambda row: [header for header, _ in row.cells()]):
        cells = [(row, cell_phrases(row)) for row in table]
        has_key = len(headers[0].split()) <= 3 and len(set(headers)) == len(headers)
        if len(cells) < _FEWEST_ROWS or not has_key:
            continue
        counts = Counter((each.column, each.text) for _, own in cells for each in own)
        values = Counter(column for column, _ in counts)
        for row, (key, *others) in cells:
            if counts[key.column, key.text] > 1 or len(key.text.split()) > 4:
                continue
            for cell in others:
                words = len(cell.text.split())
                doubt = (
                    0.2
                    + 2.0 * bool(_POINTS.search(cell.text) or _REMARKS.fullmatch(cell.column))
                    + 1.0 * bool(_VERDICT.match(cell.text))
                    + 1.0 * bool(_PLURAL.search(key.column) or _REMARKS.fullmatch(key.column))
                    + 1.0 * (values[cell.column] < _FEWEST_ROWS)
                    + 0.8 * _resembles(key.text, cell.text)
                    + 0.1 * max(0, words - 16)
                )
                if _DESCRIBES.fullmatch(cell.column) or words > 4:
                    if counts[cell.column, cell.text] == 1:
                        yield row, key, _for_the_key(key, cell), doubt + 0.6 * (words < 3)
                else:
                    yield row, cell, _for_the_cell(key, cell), doubt + 0.1 * words


def _resembles(key: str, cell: str) -> bool:
    """Tell whether a name could be guessed from its description, as "tmp_dir" from "directory"."""
    ours, theirs = ({stem[:3] for stem in stems(text)} for text in (key, cell))
    return bool(ours & theirs)


def _for_the_key(key: Phrase, cell: Phrase) -> str:
    which = "What" if _NO_NOUN.fullmatch(key.column) else f"Which {_lowered(key.column)}"
    has = f"has the {_lowered(cell.column)}"
    return (
        f"{which} {'is described as' if _DESCRIBES.fullmatch(cell.column) else has} “{cell.text}”?"
    )


def _for_the_cell(key: Phrase, cell: Phrase) -> str:
    verb = "are" if _PLURAL.search(cell.column) else "is"
    if _NO_NOUN.fullmatch(key.column):
        return f"What {verb} the {_lowered(cell.column)} of “{key.text}”?"
    return f"For the {_lowered(key.column)} “{key.text}”, what {verb} the {_lowered(cell.column)}?"


def _lowered(header: str) -> str:
    return " ".join(
        word.lower() if word.istitle() and word[1:] else word for word in header.split()
    )
