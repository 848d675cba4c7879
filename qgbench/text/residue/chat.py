"""Residue in a model's prose: preambles, labels, answers and closing remarks."""

import re
from collections.abc import Sequence

from qgbench.text.question_marks import ends_as_question
from qgbench.text.residue.vocabulary import ANSWER, ASSENT, PRESENTING, QUALIFIER, QUESTION

_DECORATION = r"[\s*_#>•-]{0,12}+"
_COLON = r"[ *_]{0,4}+[:：](?:\*\*|__|\*(?=\s))?\s*+"
_QUESTION_NAME = rf"(?:(?:{QUALIFIER})[ _]){{0,3}}(?:{QUESTION}|q)(?: ?#?\d+)?"
_ANSWER_NAME = rf"(?:(?:the|correct|expected) )?(?:{ANSWER})"
_ENGLISH_OPENER = (
    r"(?:what|which|who|whom|whose|when|where|why|how|is|are|was|were|do|does|did|can|could)\b"
)


def _pattern(source: str) -> re.Pattern[str]:
    return re.compile(source, re.IGNORECASE)


# "Q. E. D." and "Question - Answer pairs" are no labels, so the question must plainly follow.
_OTHER_MARK = rf"(?:[.)]| [-–—])\** +(?={_ENGLISH_OPENER}|¿)"
_QUESTION_LABEL = _pattern(
    rf"{_DECORATION}(?:\d+[.)] {_DECORATION})?{_QUESTION_NAME}(?:{_COLON}|{_OTHER_MARK})"
)
_QUESTION_HEADING = _pattern(rf"{_DECORATION}{_QUESTION_NAME}[*_ ]*+")
# A model that reasons first gives the question as its "final answer".
_FINAL_ANSWER = rf"final answer(?={_COLON}.*[?？][\"”*]*$)"
_FINAL_LABEL = _pattern(rf"{_DECORATION}(?:final question|{_FINAL_ANSWER}){_COLON}")
_OUTPUT_LABEL = _pattern(
    rf"{_DECORATION}(?:output|prediction|assistant|response|{_FINAL_ANSWER}){_COLON}"
)
_INPUT_LABEL = _pattern(rf"{_DECORATION}(?:{_ANSWER_NAME}|context|passage){_COLON}")
_LATER_QUESTION_LABEL = _pattern(rf"(?<=[\s*,;])(?:{QUESTION}){_COLON}")
_LATER_ANSWER = _pattern(rf"[,|]? ?(?<=[\s?？,;|])[*(]{{0,2}}(?:{_ANSWER_NAME}|a){_COLON}")
_BRACKETED_ANSWER = _pattern(rf"(?<=[?？]) ?[(\[（]{_ANSWER_NAME}{_COLON}")
_REMARK = _pattern(rf"{_DECORATION}\(?(?:{_ANSWER_NAME}|a|explanation|note|rationale){_COLON}")
# "1. FC Köln" and "3. Mai" open German questions, so a bare number is not enough.
_NUMBER = _pattern(rf"(?:q\d+[.)]|\(?\d+\)|\d+\.(?= +(?:{_ENGLISH_OPENER}|[¿*\"“]))) +")

_ASSENT = _pattern(rf"(?:{ASSENT})[!！]\s*+")
_CLAUSE = r"[^:：?\n]{0,200}?"
_OFFER = (
    "here(?: it is| you go|(?: is|['’]s) one)"
    f"|(?:{PRESENTING}){_CLAUSE}(?:{QUESTION}){_CLAUSE}"
    f"|(?:(?:{QUALIFIER}) ){{1,4}}question{_CLAUSE} (?:is|be)"
)
_PREAMBLE = _pattern(
    rf"(?:(?:{ASSENT})[.,，。]\s*+)?(?:(?:based on|given) {_CLAUSE}, )?(?:{_OFFER}){_COLON}"
)
_CHATTY_LINE = _pattern(rf"(?:{ASSENT})[!！.,，。]|#+ |[-*_]{{3}}")
_BREAK_IN_A_SENTENCE = re.compile(r"(?<=[\w,]) *+\n\s*+(?=[a-z])")
_ASKS = _pattern(
    rf"{_ENGLISH_OPENER}|(?:fill in|complete|consider|suppose|choose|select|name|solve|translate)\b"
)
_CLOSING_REMARK = re.compile(
    r"(?<=[?？])([\"”*]*+) +(?:Let me know|Feel free|(?:I h|H)ope (?:this|that) helps)\b.*"
)


def without_other_lines(text: str) -> str:
    """Keep the lines of the question, dropping those that introduce it or follow it.

    A question may itself take several lines, or be followed by the code that it asks about.
    """
    lines = _BREAK_IN_A_SENTENCE.sub("\n", "\n".join(text.splitlines())).split("\n")
    if len(lines) < 2 or "```" in text:
        return text
    asked = lines[_first_line(lines) :]
    kept = asked[: _line_count(asked)]
    return text if kept == lines else "\n".join(kept)


def without_preamble(text: str) -> str:
    """Remove an opening such as "Sure! Here is a question:"."""
    found = _ASSENT.match(text) or _PREAMBLE.match(text)
    # "OK! magazine is sold where?" has no preamble.
    if not found or (found.re is _ASSENT and text[found.end() : found.end() + 1].islower()):
        return text
    return text[found.end() :]


def without_label(text: str) -> str:
    """Remove a label such as "Question:" or "1.", and any labelled answer beside the question."""
    label = _QUESTION_LABEL.match(text)
    if not label and _INPUT_LABEL.match(text):
        label = _LATER_QUESTION_LABEL.search(text)
    if label:
        question = _LATER_ANSWER.split(text[label.end() :], maxsplit=1)[0]
        is_bold_to_the_end = label[0].count("**") == 1
        return question.removesuffix("**") if is_bold_to_the_end else question
    label = _OUTPUT_LABEL.match(text) or _NUMBER.match(text)
    return text[label.end() :] if label else text


def without_bracketed_answer(text: str) -> str:
    """Remove "(Answer: …)" after the question mark."""
    return _BRACKETED_ANSWER.split(text, maxsplit=1)[0]


def without_closing_remark(text: str) -> str:
    """Remove a remark such as "Let me know if…" after the question mark."""
    return _CLOSING_REMARK.sub(r"\1", text)


def _first_line(lines: Sequence[str]) -> int:
    """Find the line on which the question starts."""
    for label in (_FINAL_LABEL, _QUESTION_LABEL):
        for number, line in enumerate(lines):
            if label.match(line):
                return number if label.sub("", line, count=1) else _next_filled(lines, number)
    asking = [number for number, line in enumerate(lines) if _is_question(line)]
    if not asking:
        return next((number for number, line in enumerate(lines) if not _is_aside(line)), 0)
    first = asking[0]
    while first > 0 and not _is_aside(lines[first - 1]):
        first -= 1
    return first


def _line_count(lines: Sequence[str]) -> int:
    """Count the lines of the question that starts on the first of these."""
    for number, line in enumerate(lines):
        if number > 0 and (not line.strip() or _REMARK.match(line)):
            return number
        if ends_as_question(line):
            return number + 1
    return len(lines)


def _next_filled(lines: Sequence[str], after: int) -> int:
    return next((at for at in range(after + 1, len(lines)) if lines[at].strip()), after)


def _is_question(line: str) -> bool:
    return ends_as_question(line) and not _REMARK.match(line)


def _is_aside(line: str) -> bool:
    """Whether a line before the question is no part of it."""
    bare = line.strip().strip("*_")
    if not bare or _QUESTION_HEADING.fullmatch(bare):
        return True
    if _CHATTY_LINE.match(bare) or _INPUT_LABEL.match(bare):
        return True
    return bare.endswith((":", "：")) and not _ASKS.match(bare)
