"""What tools leave around a question: ids, quotes, prefixes, special tokens and piece marks."""

import ast
import re
import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple

from qgbench.base.errors import QGBenchError


class Residue(NamedTuple):
    name: str
    sign: str
    remove: Callable[[str], str] | str = ""  # a string replaces the sign
    share: float = 0  # of the lines that must show it, where a real question might too


class TwoQuestions(Exception):
    """One of them may be the gold question, so neither can be taken."""


def _inner_text(line: str) -> str:
    """Of a printed string, list or dict: the value that is most like a question."""
    with (
        suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError),
        warnings.catch_warnings(action="ignore"),
    ):
        value = ast.literal_eval(line.strip().rstrip(","))
        while isinstance(value, list | tuple) and value:
            value = value[0]
        if isinstance(value, dict):
            named = [v for k, v in value.items() if re.search("pred|generat|output|hyp", str(k))]
            value = _wordiest([v for v in named or value.values() if isinstance(v, str)])
        if isinstance(value, str | bytes):
            return value if isinstance(value, str) else value.decode()
    return re.sub(r"""^\s*(["'“])(.*)["'”],?\s*$""", r"\2", line)


def _wordiest(cells: Sequence[str]) -> str:
    if len({cell.strip() for cell in cells if cell.rstrip().endswith("?")}) > 1:
        raise TwoQuestions
    return max(cells, key=lambda cell: (cell.rstrip().endswith("?"), len(cell.split())), default="")


def _joined_pieces(line: str) -> str:
    is_split = len(re.findall("[▁ĠĊ]", line)) > 1  # and not a whole question with one stray mark
    return re.sub("[▁ĠĊ]", " ", line.replace(" ", "") if is_split else line)


_WRAPPED = r"""^\s*(?:b?["'“].*["'”]|[\[{(].*[\]})]),?\s*$"""
_SPECIAL = (
    r"(?i)<\|[\w.-]+\|>|</?(?:s|pad|eos|bos|sep|hl|end_of_turn|extra_id_\d+)>"
    r"|\[(?:sep|cls|pad|eos|bos)\]"
)
_ID = r"^\s*[\[(]?(?=[\w.#@-]*\d)[\w.#@-]++(?:\s*[,:;|)\]]\s*|\s+)"
_LABEL = r"(?:generated[ _])?(?:question|query|q|output|prediction|assistant)"
# From the outside in.
RESIDUES = [
    Residue("tab-separated ids or scores", r"\S *\t *\S", lambda x: _wordiest(x.split("\t")), 0.5),
    Residue("quotes or Python's brackets", _WRAPPED, _inner_text, 0.5),
    Residue("CSV's quotes", r'^".*[,"].*\?"$', lambda x: x[1:-1].replace('""', '"')),
    Residue("a terminal's colour codes", r"\x1b\[[\d;]*m"),
    Residue("a special token", _SPECIAL, " "),
    Residue("SentencePiece's or byte-level BPE's space marks", "[▁ĠĊ]", _joined_pieces),
    Residue("BPE's @@ marks", r"@@(?: |$)"),
    Residue("WordPiece's ## marks", r" ##(?=\w)"),
    Residue("a leading id or number", _ID, share=0.8),
    Residue("a prefix such as 'question:'", rf"(?i)^[\s*#]*{_LABEL} ?\d*[\s*]*:[\s*]*"),
    Residue("a prefix before a colon", r"^[\w '’!,.*#]{1,60}:\s+(?=\S)", share=0.5),
    Residue("Markdown's marks", r"^\s*[-*•] +|\*\*", share=0.5),
]


def strip_residue(
    texts: Sequence[str], strict: bool = False
) -> tuple[list[str], dict[str, list[int]]]:
    """The texts without it, and the rows that had each kind."""
    stripped, found, filled = list(texts), {}, sum(map(bool, texts))
    for name, sign, remove, share in RESIDUES:
        pattern = re.compile(sign)
        # Where most lines must show it, a few lines tell whether to look at the rest.
        if share and not any(map(pattern.search, stripped[:: len(texts) // 50 + 1])):
            continue
        rows = [row for row, text in enumerate(stripped) if pattern.search(text)]
        if rows and len(rows) > share * filled:
            found[name] = rows
            for row in rows:
                text = stripped[row]
                try:
                    text = pattern.sub(remove, text) if isinstance(remove, str) else remove(text)
                except TwoQuestions:
                    if strict:
                        raise QGBenchError(
                            f"--strip-residue: row {row + 1:,} has two questions: {text!r:.80}. "
                            "Give the file a header, and name the column with --field."
                        ) from None
                stripped[row] = text.strip()
    return stripped, found
