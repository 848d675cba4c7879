"""A row's answers, however a tool nests them or prints them into a cell."""

import ast
import json
import re
import warnings
from contextlib import suppress
from typing import Any

_STRING = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_PRINTED = re.compile(
    r"""\s*(?:\[\s*)?\{\s*['"]\w+['"]\s*:.*[\]}]\s*|\s*\[\s*(?:['"].*['"]\s*)?\]\s*""", re.S
)


def answer_pairs(answer: Any, start: Any, context: Any = "") -> list[tuple[Any, Any]]:
    """(text, offset) pairs from one answer, a list of answers, or a struct of lists."""
    if isinstance(answer, str) and _PRINTED.fullmatch(answer) and answer not in str(context):
        answer = _parsed(answer)
    if isinstance(start, str) and start.lstrip().startswith("["):
        start = _parsed(start)
    if isinstance(answer, dict):
        answer, start = answer.get("text"), answer.get("answer_start", answer.get("start", start))
    starts = start if isinstance(start, list) else [start]
    if not isinstance(answer, list):
        return [(answer, starts[0] if len(starts) == 1 else start)]
    pairs = zip(answer, starts + [None] * len(answer), strict=False)
    return [
        (item.get("text"), item.get("answer_start", item.get("start")))
        if isinstance(item, dict)
        else (item, at)
        for item, at in pairs
    ]


def _parsed(cell: str) -> Any:
    """JSON, or what Python and NumPy print, such as {'text': array(['a'], dtype=object)}.

    That is rewritten as JSON, token by token, and never evaluated. If it isn't, it stays text.
    """
    with suppress(ValueError, RecursionError):
        return json.loads(cell)
    with (
        suppress(ValueError, SyntaxError, RecursionError),
        warnings.catch_warnings(action="ignore"),
    ):
        parts: list[str] = []
        # One at a time: an unclosed quote ends it, where each later one would scan to the end.
        for found in re.finditer(rf"{_STRING}|,\s*dtype=[^)]*|np\.\w+|[-\w.]+|\S", cell):
            token = found[0]
            if token in ("array", "(", ")") or re.match(r",\s*dtype=|np\.", token):
                continue
            is_value = token[0] in "'\"-" or token[0].isalnum()
            if is_value and parts and parts[-1] not in "[{:,":  # NumPy leaves out the commas
                parts.append(",")
            parts.append(json.dumps(ast.literal_eval(token)) if is_value else token)
        return json.loads("".join(parts))
    return cell
