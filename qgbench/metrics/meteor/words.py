"""METEOR's own tokenisation. Each rule is one pass without overlaps, and their order matters."""

import re

from qgbench.metrics.meteor.lexicon import abbreviations

_LETTERS = "A-Za-zÀ-ÖØ-öø-ž\u0400-\u0527\u1d00-\u1d7f\ua640-\ua66e\ua67e-\ua697"
_SYMBOL = re.compile(rf"[^{_LETTERS}0-9 .,\-'`‘’]")
_LETTER = re.compile(f"[{_LETTERS}]")
_DOTS = re.compile(r"\.{2,}")
_COMMAS = [re.compile(p) for p in ("([^0-9]),([^0-9])", "([0-9]),([^0-9])", "([^0-9]),([0-9])")]
_HYPHEN = re.compile(rf"([{_LETTERS}0-9.])-([{_LETTERS}0-9])")
_APOSTROPHES = [
    (re.compile(rf"([^{_LETTERS}])'([^{_LETTERS}])"), r"\1 ' \2"),
    (re.compile(rf"([^{_LETTERS}0-9])'([{_LETTERS}])"), r"\1 ' \2"),
    (re.compile(rf"([{_LETTERS}])'([^{_LETTERS}])"), r"\1 ' \2"),
    (re.compile(rf"([{_LETTERS}])'([{_LETTERS}])"), r"\1 '\2"),
    (re.compile(r"([0-9])'(s)"), r"\1 '\2"),
]
# Already tokenised, with nothing that a rule would change.
_PLAIN = re.compile(r"[a-z0-9 ]*+(?:(?<= )[,?](?: [a-z0-9 ]*+|$))*")


def meteor_words(text: str) -> list[str]:
    """Split a text, whose only white space is single spaces, into METEOR's words."""
    if _PLAIN.fullmatch(text):
        return text.split()
    line = _SYMBOL.sub(_spaced, f" {text} ")
    line = _DOTS.sub(_spaced, line)
    for comma in _COMMAS if "," in line else ():
        line = comma.sub(r"\1 , \2", line)
    line = line.replace("`", "'").replace("‘", "'").replace("’", "'")
    line = line.replace("“", ' " ').replace("”", ' " ').replace("''", ' " ')
    line = line.replace("–", "-").replace("--", "-")
    if "-" in line:
        line = _HYPHEN.sub(r"\1 \2", line)
    for apostrophe, replacement in _APOSTROPHES if "'" in line else ():
        line = apostrophe.sub(replacement, line)
    if "." in line:
        tokens = line.split()
        line = " ".join(map(_full_stop, tokens, [*tokens[1:], " "]))
    return line.lower().split()


def _spaced(match: re.Match[str]) -> str:
    return f" {match.group()} "


def _full_stop(token: str, following: str) -> str:
    if token[-1] != "." or not token.strip("."):
        return token
    rest = token[:-1]
    if "." in rest and _LETTER.search(rest):
        return token.replace(".", "")
    numeric_only = abbreviations().get(rest)
    if numeric_only is False or "a" <= following[0] <= "z":
        return token
    return token if numeric_only and "0" <= following[0] <= "9" else f"{rest} ."
