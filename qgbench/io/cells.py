"""A table's cells as questions, passages and answers, however a tool nested or printed them."""

import ast
import json
import re
import warnings
from contextlib import suppress
from typing import Any

from qgbench.base.errors import QGBenchError
from qgbench.base.limits import MAX_PARAGRAPH, question_too_long

_STRING = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_TOKEN = re.compile(rf"{_STRING}|,\s*dtype=[^)]*|np\.\w+|[-\w.]+|\S")
_NUMPY_NOISE = re.compile(r"array$|[()]$|,\s*dtype=|np\.")
_PRINTED_DICT = re.compile(r"""\s*(?:\[\s*)?\{\s*['"]\w+['"]\s*:.*[\]}]\s*""", re.S)
_PRINTED_LIST = re.compile(r"""\s*\[\s*(?:['"].*['"]\s*)?\]\s*""", re.S)
# A printed list whose quotes an editor has curled, so that no parser takes it.
_CURLED_LIST = re.compile(r"""\[[‘’“”](.*)[‘’“”'"]\]""", re.S)
_BETWEEN_CURLED_ITEMS = re.compile(r"""[‘’“”'"], ?[‘’“”'"]""")


def question_text(place: str, cell: Any) -> str:
    """Check that a cell is one question, within the limits."""
    if not isinstance(cell, str):
        shown = "null" if cell is None else f"{cell!r:.40}"
        is_list = isinstance(cell, list)
        remedy = "Join its words into one string." if is_list else 'Give one string, or "".'
        raise QGBenchError(f"{place}: the question is {shown}, not text. {remedy}")
    if fault := question_too_long(cell):
        raise QGBenchError(f"{place}: {fault}. Cut runaway output short.")
    return _well_formed(cell)


def passage_text(place: str, cell: Any) -> str:
    """Check that a cell is a passage, within the limits. A list of contexts is joined."""
    return _checked_text(place, joined_contexts(cell))


def answer_text(place: str, cell: Any) -> str:
    """Give a cell's first answer, or "" if it has none."""
    pairs = answer_pairs(cell, None)
    answer = pairs[0][0] if pairs else None
    if answer is None:
        return ""
    return _checked_text(place, number_as_text(answer))


def is_blank(cell: Any) -> bool:
    """Whether a cell is null, NaN, or only white space."""
    return cell is None or cell != cell or (isinstance(cell, str) and not cell.strip())


def number_as_text(cell: Any) -> Any:
    """Spell a number as it was typed: the answer 1931 may arrive as 1931 or 1931.0."""
    if type(cell) is float and cell == cell:  # NaN is a blank, not a number
        return str(int(cell)) if cell.is_integer() else str(cell)
    return str(cell) if type(cell) is int else cell


def as_list(cell: Any) -> list[Any]:
    """Give the items of a list, or of one that was printed into the cell, or else the cell."""
    if isinstance(cell, str) and _PRINTED_LIST.fullmatch(cell):
        cell = _parsed(cell)
    elif isinstance(cell, str) and (curled := _CURLED_LIST.fullmatch(cell.strip())):
        return _BETWEEN_CURLED_ITEMS.split(curled[1])
    return cell if isinstance(cell, list) else [cell]


def joined_contexts(cell: Any) -> Any:
    """Join a list of contexts with line breaks. Any other cell is returned as it is."""
    contexts = as_list(cell)
    if all(isinstance(context, str) for context in contexts):
        return "\n".join(contexts)
    return cell


def answer_pairs(answer: Any, start: Any, context: Any = "") -> list[tuple[Any, Any]]:
    """Give (text, offset) pairs from one answer, a list of answers, or a struct of lists."""
    if _is_printed(answer) and answer not in str(context):
        answer = _parsed(answer)
    if isinstance(start, str) and start.lstrip().startswith("["):
        start = _parsed(start)
    if isinstance(answer, dict):
        answer, start = _text_and_start(answer, start)
    starts = start if isinstance(start, list) else [start]
    if not isinstance(answer, list):
        return [(answer, starts[0] if len(starts) == 1 else start)]
    padded_starts = starts + [None] * len(answer)
    return [
        _text_and_start(item, None) if isinstance(item, dict) else (item, offset)
        for item, offset in zip(answer, padded_starts, strict=False)
    ]


def as_text(cell: str) -> str:
    """Guard a cell that is being written: a spreadsheet would run one that looks like a formula."""
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell


def unguarded(cell: Any) -> Any:
    """Undo `as_text`."""
    is_guarded = isinstance(cell, str) and cell.startswith("'") and as_text(cell[1:]) == cell
    return cell[1:] if is_guarded else cell


def _checked_text(place: str, text: Any) -> str:
    if not isinstance(text, str):
        raise QGBenchError(f"{place}: this is {text!r:.40}, not text. Give one string per row.")
    if len(text) > MAX_PARAGRAPH:
        raise QGBenchError(
            f"{place}: the text is over the limit of {MAX_PARAGRAPH:,} characters. "
            "Give one passage or answer per line."
        )
    return _well_formed(text)


def _well_formed(text: str) -> str:
    """Replace half of a surrogate pair, which a cut-off emoji leaves and nothing can print."""
    return text if text.isascii() else text.encode(errors="replace").decode()


def _text_and_start(answer: dict[str, Any], default_start: Any) -> tuple[Any, Any]:
    return answer.get("text"), answer.get("answer_start", answer.get("start", default_start))


def _is_printed(cell: Any) -> bool:
    if not isinstance(cell, str):
        return False
    return bool(_PRINTED_DICT.fullmatch(cell) or _PRINTED_LIST.fullmatch(cell))


def _parsed(cell: str) -> Any:
    """Parse JSON, or what Python and NumPy print. A cell that is neither stays text."""
    with suppress(ValueError, RecursionError):
        return json.loads(cell)
    with suppress(ValueError, SyntaxError, RecursionError):
        return json.loads(_printed_as_json(cell))
    return cell


def _printed_as_json(cell: str) -> str:
    """Rewrite text such as {'text': array(['a'], dtype=object)} as JSON, without evaluating it."""
    parts: list[str] = []
    with warnings.catch_warnings(action="ignore"):  # of unknown escapes in a string
        # A token at a time, so that the first unclosed quote ends the search.
        for found in _TOKEN.finditer(cell):
            token = found[0]
            if _NUMPY_NOISE.match(token):
                continue
            if token[0] not in "'\"-" and not token[0].isalnum():
                parts.append(token)
                continue
            if parts and parts[-1] not in "[{:,":  # NumPy leaves out the commas
                parts.append(",")
            parts.append(json.dumps(ast.literal_eval(token)))
    return "".join(parts)
