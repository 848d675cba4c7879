"""Other numbers in an answer's own form, as wrong options."""

import random
import re
from decimal import Decimal

from qgbench.generation.sameness import NUMBER_WORDS

YEAR = re.compile(r"(?:1\d|20)\d\d")
_NUMBER = re.compile(
    rf"(?i)(?<![\w.,])(?:\d{{1,3}}(?:,\d{{3}})+|\d{{1,15}})(?:\.\d{{1,9}})?(?!\d)"
    rf"|\b(?:{'|'.join(NUMBER_WORDS[2:])})\b"
)
_MONTH = re.compile(r"\b(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*")
_FACTORS = ("0.25", "0.5", "0.75", "1.25", "1.5", "2", "3", "4")
_ORDINAL = re.compile(r"(?:st|nd|rd|th)\b")


def pattern_of(text: str) -> str:
    """Give what "5 km" and "12 km" share, or "May 1903" and "June 1911"."""
    text = _MONTH.sub("month", YEAR.sub("year", text)).lower()
    return _NUMBER.sub(lambda found: "#" if found[0][0].isdigit() else "§", text)


def altered(answer: str) -> list[str]:
    """Change an answer's year, or else its last number. Its rank among them tells nothing."""
    numbers = list(_NUMBER.finditer(answer))
    if not numbers:
        return []
    found = next((each for each in numbers if YEAR.fullmatch(each[0])), numbers[-1])
    before, after = answer[: found.start()], answer[found.end() :]
    others = [other for other in dict.fromkeys(_near(found[0], after)) if other != found[0]]
    random.Random(answer).shuffle(others)
    if _ORDINAL.match(after):
        return [f"{before}{other}{_ordinal_ending(other)}{after[2:]}" for other in others]
    return [f"{before}{other}{after}" for other in others]


def _near(number: str, after: str) -> list[str]:
    if number.isalpha():
        at = NUMBER_WORDS.index(number.casefold())
        words = NUMBER_WORDS[max(2, at - 4) : at + 5]
        return [word.capitalize() if number[0].isupper() else word for word in words]
    value = Decimal(number.replace(",", ""))
    if YEAR.fullmatch(number):
        years = 10 if after.startswith("s") else 2 if value < 2000 else 1
        return [str(value + years * away) for away in (-5, -3, -2, -1, 1, 2, 3)]
    unit = Decimal(1).scaleb(-len(number.partition(".")[2]))
    if value <= 12 * unit or _ORDINAL.match(after) or after.startswith("."):
        values = [value + unit * away for away in range(-4, 5)]
    else:
        roundness = Decimal(10) ** max(0, len(number) - len(number.rstrip("0")) - 1)
        step = unit if unit < 1 else min(roundness, Decimal(10) ** (value.adjusted() - 1))
        values = [round(value * Decimal(factor) / step) * step for factor in _FACTORS]
    most = 100 if value <= 100 and re.match(r" ?(?:%|per ?cent)", after) else Decimal("inf")
    return [format(each, ",f" if "," in number else "f") for each in values if 0 < each <= most]


def _ordinal_ending(number: str) -> str:
    return "th" if number[-2:-1] == "1" else {"1": "st", "2": "nd", "3": "rd"}.get(number[-1], "th")
