"""The sheet that raters fill in, and the key that says which side is whose."""

import csv
import logging
import re
import unicodedata
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from qgbench.base.errors import QGBenchError, counted
from qgbench.io.cells import as_text
from qgbench.io.fields import as_id, find_field
from qgbench.io.files import replacing, require_new
from qgbench.io.formats import read_records
from qgbench.scoring.gold import Gold
from qgbench.scoring.warning_signs import tokenization_gaps
from qgbench.store.study_key import STUDY_KEY, Item, Key

log = logging.getLogger(__name__)

CRITERIA = ("fluency", "completeness", "answerability")
_SIDES = ("question_a", "question_b")
_CHOICES = {"a": 1, "b": -1, "tie": 0}

# By item and criterion: 1 where the first system is better, -1 where the second is, 0 for a tie.
Ratings = dict[tuple[str, str], int]


def export(
    gold: Gold,
    names: Sequence[str],
    questions: Sequence[Sequence[str]],
    size: int,
    seed: int,
    sheet: Path,
) -> Path:
    """Write the sheet and its key, and return the key's path."""
    key_path = sheet.with_suffix(".key.json")
    if sheet.suffix.lower() != ".csv":
        raise QGBenchError(f"{sheet}: the sheet is a .csv file. Rename it.")
    if not ((passages := gold.passages or gold.paragraphs) and gold.answers):
        raise QGBenchError("Raters need passages and answers. Give --sources and --answers.")
    if size > len(gold.ids):
        raise QGBenchError(f"There are only {counted(len(gold.ids), 'row')}. Lower --size.")
    if signs := tokenization_gaps(*questions):
        log.warning("Raters could tell the systems apart: %s. Give both as natural text.", signs)
    random = np.random.RandomState(seed)  # a stream that NumPy keeps frozen
    rows = random.permutation(len(gold.ids))[:size].tolist()
    swaps = (random.permutation(size) % 2 == 1).tolist()  # each system is on side A half the time
    items, lines = {}, [["item", "passage", "answer", *_SIDES, *CRITERIA]]
    for number, (row, swapped) in enumerate(zip(rows, swaps, strict=True), 1):
        pair = tuple(each[row] for each in (questions[::-1] if swapped else questions))
        items[str(number)] = Item(gold.ids[row], swapped, pair)
        texts = map(as_text, [passages[row], gold.answers[row], *pair])
        lines.append([str(number), *texts, *[""] * len(CRITERIA)])
    key = Key(tuple(names), gold.data, gold.fingerprint, seed, items)
    if key_path.exists() and read_key(key_path) != key:  # an interrupted export leaves this one
        require_new(key_path)
    # With a byte-order mark, Excel reads it as UTF-8.
    with (
        replacing(sheet) as temporary,
        temporary.open("w", encoding="utf-8-sig", newline="") as out,
    ):
        csv.writer(out).writerows(lines)
        STUDY_KEY.write(key_path, key)
    return key_path


def read_key(path: Path) -> Key:
    return STUDY_KEY.read(path, Key)


def read_sheet(path: Path, key: Key) -> Ratings:
    """Rows may be in any order, and may be blank or gone."""
    ratings: Ratings = {}
    seen: set[str] = set()
    for place, number, cells in _rows(path):
        if number in seen or not (item := key.items.get(number)):
            fault = "is there twice" if number in seen else "isn't in the key"
            raise QGBenchError(
                f"{place}: item {number!r} {fault}. Give each rater their own sheet."
            )
        seen.add(number)
        if [_letters(cells[side]) for side in _SIDES] != list(map(_letters, item.questions)):
            raise QGBenchError(
                f"{place}: these aren't the questions of item {number}. The sheet belongs to "
                "another key, was edited, or had only some columns sorted. Use an earlier copy."
            )
        for criterion in CRITERIA:
            if choice := cells[criterion].strip().lower():
                if choice not in _CHOICES:
                    raise QGBenchError(
                        f"{place}: {criterion} is {choice!r:.30}. Write A, B or tie, or nothing."
                    )
                ratings[number, criterion] = _CHOICES[choice] * (-1 if item.swapped else 1)
    if not ratings:
        raise QGBenchError(f"{path} has no ratings. Write A, B or tie under {', '.join(CRITERIA)}.")
    if blank := len(key.items) * len(CRITERIA) - len(ratings):
        log.warning("%s lacks %s, which count for neither side.", path, counted(blank, "rating"))
    return ratings


def _rows(path: Path) -> Iterator[tuple[str, str, dict[str, str]]]:
    names = ("item", *_SIDES, *CRITERIA)
    for record in read_records(path, names):
        cells = {}
        for name in names:
            field = isinstance(record.value, dict) and find_field(record, [name], "a rename")
            if not field:
                raise QGBenchError(f"{record.place}: there is no column {name!r}. Put it back.")
            cells[name] = as_id(record.value[field]) or ""
        yield record.place, _item(cells["item"]), cells


def _item(cell: str) -> str:
    """A spreadsheet may save 1 as 1.0, 1,00 or 1E+00."""
    try:
        return as_id(float(cell.replace(",", "."))) or cell
    except ValueError:
        return cell


def _letters(text: str) -> str:
    """What no spreadsheet changes."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFC", text).casefold())
