"""Where a question ends, in any script."""

import re

QUESTION_MARKS = "?？؟\u037e"
_GREEK = re.compile("[α-ω]")  # Greek ends a question with a semicolon
_TRAILING = " \t\r\"'”“’»«」』)*_`"
_QUOTED = re.compile(
    r'"[^"\n]{0,200}"|“[^”\n]{0,200}”|„[^“\n]{0,200}“|«[^»\n]{0,200}»|「[^」\n]{0,200}」'
    r"|《[^》\n]{0,200}》|\([^)\n]{0,200}\)|(?<!\w)['‘][^'’\n]{0,200}['’](?!\w)"
)
_LOWER_CASE_SEQUEL = re.compile(
    r"[,;:]| +(?!(?:what|which|who|whose|when|where|why|how|answer|question)\b)[a-zß-ÿа-яα-ω]"
)


def ends_as_question(line: str) -> bool:
    """Whether a line ends with a question mark, apart from closing quotes and emphasis."""
    return line.rstrip(_TRAILING).endswith(tuple(_marks_for(line)))


def first_question_end(text: str) -> int | None:
    """Find the offset just past the first question, or None if no question mark ends one.

    A mark within quotes or brackets ends nothing, and nor does one after which the sentence goes
    on in lower case to another mark.
    """
    marks = _marks_for(text)
    unquoted = _QUOTED.sub(lambda quoted: "_" * len(quoted[0]), text)
    ends = [found.end() for found in re.finditer(f"[{marks}]+", unquoted)]
    for end in ends:
        if end == ends[-1] or not _LOWER_CASE_SEQUEL.match(text, end):
            return end
    return None


def _marks_for(text: str) -> str:
    is_greek = not text.isascii() and len(_GREEK.findall(text)) > len(text) / 5
    return QUESTION_MARKS + ";" if is_greek else QUESTION_MARKS
