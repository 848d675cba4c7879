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
from qgbench.store.study_key import STUDY_KEY, Item, Key
from qgbench.studies.blinding import in_one_form

log = logging.getLogger(__name__)

CRITERIA = ("fluency", "completeness", "answerability")
DEFAULT_SIZE = 200
_SIDES = ("question_a", "question_b")
_CHOICES = {"a": 1, "b": -1, "tie": 0}

# By item and criterion: 1 where the first system is better, -1 where the second is, 0 for a tie.
Ratings = dict[tuple[str, str], int]


def export(
    gold: Gold,
    names: Sequence[str],
    questions: Sequence[Sequence[str]],
    size: int | None,
    seed: int,
    sheet: Path,
) -> Path:
    """Write the sheet and its key, and return the key's path."""
    key_path = sheet.with_suffix(".key.json")
    if sheet.suffix.lower() != ".csv":
        raise QGBenchError(f"{sheet}: the sheet is a .csv file. Rename it.")
    passages = gold.passages or gold.paragraphs
    if not (passages and gold.answers):
        raise QGBenchError("Raters need passages and answers. Give --sources and --answers.")
    size = size or min(DEFAULT_SIZE, len(gold.ids))
    if size > len(gold.ids):
        raise QGBenchError(f"There are only {counted(len(gold.ids), 'row')}. Lower --size.")
    first, second = (in_one_form(texts, gold.language) for texts in questions)
    random = np.random.RandomState(seed)  # a stream that NumPy keeps frozen
    rows = random.permutation(len(gold.ids))[:size].tolist()
    swaps = (random.permutation(size) % 2 == 1).tolist()  # each system is on side A half the time
    items = {}
    lines = [["item", "passage", "answer", *_SIDES, *CRITERIA]]
    for number, (row, swapped) in enumerate(zip(rows, swaps, strict=True), 1):
        pair = (second[row], first[row]) if swapped else (first[row], second[row])
        items[str(number)] = Item(gold.ids[row], swapped, pair)
        texts = map(as_text, [passages[row], gold.answers[row], *pair])
        lines.append([str(number), *texts, *("" for _ in CRITERIA)])
    key = Key(tuple(names), gold.data, gold.fingerprint, seed, items)
    if key_path.exists() and read_key(key_path) != key:  # an interrupted export leaves this one
        require_new(key_path)
    with replacing(sheet) as temporary:
        # With a byte-order mark, Excel reads it as UTF-8.
        with temporary.open("w", encoding="utf-8-sig", newline="") as out:
            csv.writer(out).writerows(lines)
        STUDY_KEY.write(key_path, key)
    return key_path


def read_key(path: Path) -> Key:
    return STUDY_KEY.read(path, Key)


def read_sheet(path: Path, key: Key) -> Ratings:
    """Read one rater's sheet, whose rows may be in any order, blank or gone."""
    ratings: Ratings = {}
    seen: set[str] = set()
    for place, number, cells in _rows(path):
        item = key.items.get(number)
        if number in seen or not item:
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
            choice = unicodedata.normalize("NFKC", cells[criterion]).lower().strip(" .")
            if not choice:
                continue
            if choice not in _CHOICES:
                raise QGBenchError(
                    f"{place}: {criterion} is {choice!r:.30}. Write A, B or tie, or nothing."
                )
            ratings[number, criterion] = -_CHOICES[choice] if item.swapped else _CHOICES[choice]
    if not ratings:
        raise QGBenchError(f"{path} has no ratings. Write A, B or tie under {', '.join(CRITERIA)}.")
    if blank := len(key.items) * len(CRITERIA) - len(ratings):
        log.warning("%s lacks %s, which count for neither side.", path, counted(blank, "rating"))
    return ratings


def _rows(path: Path) -> Iterator[tuple[str, str, dict[str, str]]]:
    """Give each row's place, its item's number, and its cells."""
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
    """Read an item's number. A spreadsheet may save 1 as 1.0, 1,00 or 1E+00."""
    try:
        return as_id(float(cell.replace(",", "."))) or cell
    except ValueError:
        return cell


def _letters(text: str) -> str:
    """Keep only what no spreadsheet changes."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFC", text).casefold())
