"""The tokenised lines of Zhou et al. (2017), traced back to SQuAD's ids and offsets.

Their tokeniser rewrote punctuation and some symbols, so texts are compared by their skeletons:
just the letters and digits, in lower case.
"""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache, lru_cache
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

from qgbench.base.errors import QGBenchError, some
from qgbench.data.rows import Drop, Row
from qgbench.io.streams import read_lines
from qgbench.text.tokens import Span, token_spans

UNTRACED = "not found in SQuAD"
_ENDINGS = (".source.txt", ".target.txt", ".bio")
_BRACKET = re.compile(r"-[lr][rsc]b-")


class _Line(NamedTuple):
    """One of Zhou's sentences."""

    skeleton: str
    ends: list[int]  # where each token ends in the skeleton
    answer: Span  # in tokens


def traced_rows(
    files: Sequence[Path],
    id_files: Sequence[Path],
    squad: Iterable[Row | Drop],
    split: str,
    standard_size: int | None,
) -> Iterator[Row | Drop]:
    """Give the SQuAD row of each of Zhou's lines.

    An untraced line is a bad row in a split with a standard size. Elsewhere it is only counted.
    """
    by_question: dict[str, list[Row]] = {}
    by_id: dict[str, list[Row]] = {}
    for row in squad:
        if isinstance(row, Row) and row.answer_start is not None:
            by_question.setdefault(_skeleton(row.question), []).append(row)
            by_id.setdefault(row.id, []).append(row)
    paths = [*(_with_ending(files, ending) for ending in _ENDINGS), *id_files[:1]]
    columns = [read_lines(path) for path in paths]
    sizes = {len(lines) for lines in columns}
    if len(sizes) > 1:
        raise QGBenchError(
            f"{some(paths, 4)} differ in length ({some(sorted(sizes))} lines). Fetch them again."
        )
    # SQuAD asks some questions twice. A standard split takes the first of them, so that its ids
    # and its fingerprint are the same for those who have the id files and those who don't.
    standard = sizes == {standard_size}
    for number, (sentence, question, tags, *key) in enumerate(zip(*columns, strict=True), 1):
        line = _parse(sentence, tags)
        asked = by_question.get(_skeleton(_BRACKET.sub("", question)), [])
        named = by_id.get(key[0].strip(), []) if key else []
        first, second = (asked, named) if standard else (named, asked)
        found = (_trace(line, first) or _trace(line, second)) if line else None
        # Where only the sentence or the tags are garbled, the id and the question are proof enough.
        found = found or next((row for row in named if row in asked), None)
        if found:
            yield replace(found, id=f"{found.id}-{split}-{number}", reference=question.strip())
        else:
            fault = f"{paths[0]}, line {number}: no SQuAD question, sentence and answer match it"
            yield Drop(f"{split}-{number}", UNTRACED, fault if standard_size else None)


def _with_ending(files: Sequence[Path], ending: str) -> Path:
    for path in files:
        if path.name.removesuffix(".gz").endswith(ending):
            return path
    raise QGBenchError(
        f"Beside {files[0]} there is no file that ends in {ending}. Give --source Zhou's whole "
        "redistribute.zip, or a folder with its files."
    )


def _parse(sentence: str, tags: str) -> _Line | None:
    # A token such as "5 1/2" holds a non-breaking space, so only plain spaces separate tokens.
    tokens = [_skeleton(_BRACKET.sub("", token)) for token in sentence.strip().split(" ")]
    marked = [place for place, tag in enumerate(tags.split()) if tag != "O"]
    if not marked or len(tags.split()) != len(tokens):
        return None
    return _Line("".join(tokens), list(accumulate(map(len, tokens))), (marked[0], marked[-1] + 1))


def _trace(line: _Line, candidates: Sequence[Row]) -> Row | None:
    """Find the first candidate with the line's answer; failing that, with part of it."""
    edges = [0, *line.ends]
    wanted = edges[line.answer[0]], edges[line.answer[1]]
    for exactly in (True, False):
        for row in candidates:
            skeleton, offsets = _located(row.paragraph)
            start, end = (bisect_left(offsets, edge) for edge in _answer(row))
            at = skeleton.find(line.skeleton, max(0, start - wanted[1]))
            found = start - at, end - at
            overlaps = found[0] <= wanted[1] and wanted[0] <= found[1]
            if at >= 0 and (found == wanted if exactly else overlaps):
                sentence_offsets = offsets[at : at + len(line.skeleton)]
                return replace(row, passage=_passage(row, line, sentence_offsets))
    return None


def _passage(row: Row, line: _Line, offsets: Sequence[int]) -> Span:
    """Span the sentence from its first letter to its last, with the punctuation around them."""
    start, end = _answer(row)
    if not offsets:
        return start, end
    spans = token_spans(row.paragraph)
    inside = [
        at for at, span in enumerate(spans) if span[0] <= offsets[-1] and offsets[0] < span[1]
    ]
    first = inside[0]
    last = inside[-1]

    def is_mark(at: int) -> bool:
        return 0 <= at < len(spans) and not _skeleton(row.paragraph[slice(*spans[at])])

    # A token of punctuation adds nothing to the skeleton, so it ends where the one before it does.
    for _ in range(line.ends.count(0)):
        if is_mark(first - 1):
            first -= 1
    for _ in range(line.ends.count(line.ends[-1]) - 1):
        if is_mark(last + 1):
            last += 1
    return min(start, spans[first][0]), max(end, spans[last][1])


def _answer(row: Row) -> Span:
    start = row.answer_start or 0
    return start, start + len(row.answer)


@cache
def _plain_letters(character: str) -> str:
    plain = unicodedata.normalize("NFKD", character.replace("¢", "cents")).lower()
    return "".join(part for part in plain if part.isascii() and part.isalnum())


def _skeleton(text: str) -> str:
    return "".join(map(_plain_letters, text))


@lru_cache(maxsize=4096)
def _located(paragraph: str) -> tuple[str, list[int]]:
    """Give a paragraph's skeleton, and the offset that each of its characters comes from."""
    offsets = [at for at, character in enumerate(paragraph) for _ in _plain_letters(character)]
    return _skeleton(paragraph), offsets
