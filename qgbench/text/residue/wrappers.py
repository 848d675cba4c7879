"""Residue that encloses a question: fences, tags, JSON, quotes and Markdown."""

import ast
import json
import re
import warnings
from collections.abc import Iterable
from contextlib import suppress

from qgbench.text.question_marks import ends_as_question
from qgbench.text.residue.vocabulary import QUESTION

_FENCED = re.compile(r"```(?:[\w-]*[ \t\r]*\n|json)?(.*?)(?:```|\Z)", re.DOTALL)
_QUESTION_TAG = re.compile(r"<question>(.*?)(?:</question>|\Z)", re.DOTALL | re.IGNORECASE)
_ANY_TAG = re.compile(
    r"<(answer|output|response|result|q|p|b|strong)>(.*)</\1>", re.DOTALL | re.IGNORECASE
)
_BOXED = re.compile(r"\$*+\\boxed\{(?:\\text\{(.*)\}|(.*))\}\$*", re.DOTALL)

# The keys that may hold the question, best first: beside a prediction, `question` is the gold one.
_KEYS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in ("pred|generat|output|hyp", rf"^(?:{QUESTION}|q)s?[ _]?(?:\d*|text)$")
]
_JSON_QUESTION = re.compile(rf'\{{\s*"(?:{QUESTION})"\s*:\s*("(?:[^"\\]|\\.)*+")', re.IGNORECASE)
_LITERAL_STARTS = ("{", "[", "('", '("', "b'", 'b"')
_LONGEST_LITERAL = 100_000  # Python's parser takes far more memory than its input

_QUOTE_PAIRS = ['""', "''", "“”", "‘’", "„“", "«»", "»«", "「」", "『』"]
_APOSTROPHE = re.compile(r"(?<=\w)['’](?=\w)")

_BOLD = re.compile(r"(?<![A-Za-z\d*])\*\*(?=[^\s*])([^*\n]+)(?<=\S)\*\*(?![A-Za-z\d])")
_EMPHASISED = re.compile(r"(\*{1,3}|_{1,2}|`)([^\s*_`][^*_`]*)(?<=\S)\1")
# Before a small letter or a digit, such a sign may be a minus, a number sign or an asterisk.
_LINE_MARK = re.compile(r"\A(?:[-*•>]|#{1,6}) +(?=[^a-z\d\s])")


class TwoQuestions(Exception):
    """A record holds two questions. One may be the gold question, so neither can be taken."""


def without_fence(text: str) -> str:
    """Take what a code fence holds, unless the fence is code that the question asks about."""
    fenced = _FENCED.search(text)
    if not fenced:
        return text
    inside = fenced[1].strip()
    outside = f"{text[: fenced.start()]}\n{text[fenced.end() :]}"
    if not inside:
        return outside
    if _JSON_QUESTION.search(inside) or not any(map(ends_as_question, outside.splitlines())):
        return inside
    return text


def without_tags(text: str) -> str:
    """Take what <question> tags hold, or a tag or LaTeX's box around the whole text."""
    if tagged := _QUESTION_TAG.search(text):
        return tagged[1]
    if tagged := _ANY_TAG.fullmatch(text):
        return tagged[2]
    if boxed := _BOXED.fullmatch(text):
        return boxed[1] or boxed[2] or ""
    return text


def without_json(text: str) -> str:
    """Take the question out of a text that is JSON or a printed Python value."""
    if not text.startswith(_LITERAL_STARTS):
        return text
    question = _question_in(_parsed(text.rstrip(",")))
    return text if question is None else question


def without_embedded_json(text: str) -> str:
    """Take the question out of JSON that stands amid prose, or is cut short."""
    found = _JSON_QUESTION.search(text)
    if not found:
        return text
    inside = str(_parsed(found[1]) or found[1][1:-1])
    asks_about_json = found.start() > 0 and ends_as_question(text) and not ends_as_question(inside)
    return text if asks_about_json else inside


def without_quotes(text: str) -> str:
    """Remove one pair of quotes around the whole text, but not two quotations at its two ends."""
    quoted = text.rstrip(",.")
    if len(quoted) < 2 or quoted[0] + quoted[-1] not in _QUOTE_PAIRS:
        return text
    inside = quoted[1:-1]
    if "\\" in inside and isinstance(unescaped := _parsed(quoted), str):
        return unescaped
    if quoted[0] == '"' and '"' not in inside.replace('""', ""):  # as CSV doubles them
        return inside.replace('""', '"')
    return text if _closes_early(inside, quoted[0], quoted[-1]) else inside


def without_markdown(text: str) -> str:
    """Remove bold type, emphasis of the whole text, and the mark of a bullet or a heading."""
    text = _LINE_MARK.sub("", _BOLD.sub(r"\1", text))
    emphasised = _EMPHASISED.fullmatch(text)
    return emphasised[2] if emphasised else text


def likeliest_question(cells: Iterable[str]) -> str:
    """Choose the cell that ends as a question does, or else the one with the most words."""
    stripped = [cell.strip() for cell in cells]
    questions = set(filter(ends_as_question, stripped))
    if len(questions) > 1:
        raise TwoQuestions
    return max(questions or stripped, key=lambda cell: len(cell.split()))


def _parsed(text: str) -> object:
    """Read JSON or a Python literal, giving None if the text is neither."""
    with suppress(ValueError, RecursionError):
        return json.loads(text, strict=False)
    if len(text) > _LONGEST_LITERAL:
        return None
    with (
        suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError),
        warnings.catch_warnings(action="ignore"),
    ):
        value = ast.literal_eval(text)
        return value.decode() if isinstance(value, bytes) else value
    return None


def _question_in(value: object) -> str | None:
    """Find the question in a parsed value. Of a list of them, it is the first."""
    while isinstance(value, list | tuple | dict) and value:
        value = _question_field(value) if isinstance(value, dict) else value[0]
    return value if isinstance(value, str) else None


def _question_field(record: dict[object, object]) -> object:
    for key in _KEYS:
        for name, value in record.items():
            if key.search(str(name)) and isinstance(value, str | list | dict):
                return value
    texts = [value for value in record.values() if isinstance(value, str)]
    return likeliest_question(texts) if texts else next(iter(record.values()))


def _closes_early(inside: str, opening: str, closing: str) -> bool:
    """Whether the quotation that opens before `inside` is closed somewhere within it."""
    inside = _APOSTROPHE.sub("", inside)
    place = inside.find(closing)
    if place < 0:
        return False
    if opening != closing:
        return opening not in inside[:place]
    opens_again = inside.count(closing) > 1
    return opens_again and place > 0 and inside[place - 1] not in " (["
