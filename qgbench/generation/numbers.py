"""Other numbers in an answer's own form, as wrong options."""

import random
import re
from decimal import Decimal

from qgbench.generation.sameness import NUMBER_WORDS, TENS

YEAR = re.compile(r"(?:1\d|20)\d\d")
_WORDS = [*NUMBER_WORDS[2:], *TENS]
_NUMBER = re.compile(
    rf"(?i)(?<![\w.,])(?:\d{{1,3}}(?:,\d{{3}})+|\d{{1,15}})(?:\.\d{{1,9}})?(?!\d)"
    rf"|\b(?:{'|'.join(_WORDS)})\b"
)
_MONTH = re.compile(r"\b(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*")
_FACTORS = ("0.4", "0.5", "0.6", "0.75", "1.25", "1.5", "1.75", "2")
_BOUND = re.compile(r"(?i)\b(?:than|over|under|at (?:least|most)|up to|before|after)\b")
_ORDINAL = re.compile(r"(?:st|nd|rd|th)\b")


def pattern_of(text: str) -> str:
    """Give what "5 km" and "12 km" share, or "May 1903" and "June 1911"."""
    text = _MONTH.sub("month", YEAR.sub("year", text)).lower()
    return _NUMBER.sub(lambda found: "#" if found[0][0].isdigit() else "§", text)


def are_of_an_age(one: str, other: str) -> bool:
    """Tell whether two dates could be confused. The further back, the wider an age is."""
    years = [int(found[0]) for found in map(YEAR.search, (one, other)) if found]
    return len(years) < 2 or abs(years[0] - years[1]) <= max(15, (2030 - years[0]) / 2.5)


def altered(answer: str, is_count: bool = False) -> list[str]:
    """Change an answer's year, or else its only number. Its rank among them tells nothing."""
    numbers = list(_NUMBER.finditer(answer))
    years = [each for each in numbers if YEAR.fullmatch(each[0]) and not is_count]
    # A range might come out backwards, and "fewer than 9" is true wherever "fewer than 5" is.
    if len(years or numbers) != 1 or _BOUND.search(answer):
        return []
    (found,) = years or numbers
    before, after = answer[: found.start()], answer[found.end() :]
    near = _near_years(found[0], after) if years else _near(found[0], after)
    others = [other for other in dict.fromkeys(near) if other != found[0]]
    random.Random(answer).shuffle(others)
    if _ORDINAL.match(after):
        return [f"{before}{other}{_ordinal_ending(other)}{after[2:]}" for other in others]
    return [f"{before}{other}{after}" for other in others]


def _near_years(year: str, after: str) -> list[str]:
    step = 10 if after.startswith("s") else 2 if int(year) < 2000 else 1
    return [str(int(year) + step * away) for away in (-5, -3, -2, -1, 1, 2, 3)]


def _near(number: str, after: str) -> list[str]:
    if number.isalpha():
        at = _WORDS.index(number.casefold())
        words = _WORDS[max(0, at - 4) : at + 5]
        return [word.capitalize() if number[0].isupper() else word for word in words]
    value = Decimal(number.replace(",", ""))
    unit = Decimal(1).scaleb(-len(number.partition(".")[2]))
    if value <= 12 * unit or _ORDINAL.match(after) or after.startswith("."):
        values = [value + unit * away for away in range(-4, 5)]
    else:
        roundness = Decimal(10) ** max(0, len(number) - len(number.rstrip("0")) - 1)
        step = unit if unit < 1 else min(roundness, Decimal(10) ** (value.adjusted() - 1))
        values = [round(value * Decimal(factor) / step) * step for factor in _FACTORS]
    most = 100 if value <= 100 and re.match(r" ?(?:%|per ?cent)", after) else Decimal("inf")
    if "centur" in after:
        most = max(value, Decimal(20))
    return [format(each, ",f" if "," in number else "f") for each in values if 0 < each <= most]


def _ordinal_ending(number: str) -> str:
    return "th" if number[-2:-1] == "1" else {"1": "st", "2": "nd", "3": "rd"}.get(number[-1], "th")
