"""Gold questions given directly, in line-aligned files or in lists."""

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from qgbench.base.errors import QGBenchError, counted
from qgbench.base.limits import MAX_PARAGRAPH
from qgbench.io.files import StrPath
from qgbench.io.streams import read_lines
from qgbench.scoring.gold import Gold, digest
from qgbench.scoring.predictions import checked_text, without_padding

Lines = StrPath | Iterable[str]
ReferencesLike = Lines | Iterable[Sequence[str]] | Iterable[Path]


def given_gold(
    references: ReferencesLike, sources: Lines | None, answers: Lines | None, tokenize: bool | None
) -> Gold:
    """Unless `tokenize` says otherwise, files are taken as they are and lists are tokenised."""
    if any(isinstance(given, Mapping) for given in (references, sources, answers)):
        raise QGBenchError(
            "References, sources and answers go by row order. Give lists, not dicts."
        )
    items: list[Any] = [Path(references)] if _is_path(references) else list(references)  # type: ignore[arg-type]
    from_files = bool(items) and isinstance(items[0], os.PathLike)
    questions = _from_files(list(map(Path, items))) if from_files else _from_lists(items)
    if not questions:
        raise QGBenchError(f"{items[0] if items else 'references'} is empty. Give one per row.")
    passages = _aligned("sources", sources, len(questions))
    spans = _aligned("answers", answers, len(questions))
    texts = ["\t".join(" ".join(text.split()) for text in row) for row in questions]
    return Gold(
        data=None,
        split=None,
        fingerprint=digest([*texts, *(" ".join(text.split()) for text in passages or ())]),
        ids=[str(number) for number in range(1, len(questions) + 1)],
        questions=questions,
        passages=passages,
        answers=spans,
        answers_digest=digest(" ".join(text.split()) for text in spans)[:8] if spans else None,
        tokenize=not from_files if tokenize is None else tokenize,
    )


def _is_path(value: object) -> bool:
    return isinstance(value, str | os.PathLike)


def _from_files(paths: list[Path]) -> list[tuple[str, ...]]:
    """A blank line in one of several files means that the row has fewer references."""
    files = [read_lines(path) for path in paths]
    size = max(len(without_padding(lines)) for lines in files)
    for path, lines in zip(paths, files, strict=True):
        if len(lines) < size:
            raise QGBenchError(
                f"{path} has {counted(len(lines), 'line')}, and another reference file {size:,}. "
                "Give each one line per row."
            )
    named = list(zip(paths, files, strict=True))
    return [
        _row([(f"{path}, line {row + 1}", lines[row]) for path, lines in named])
        for row in range(size)
    ]


def _from_lists(items: list[Any]) -> list[tuple[str, ...]]:
    rows = [item if isinstance(item, list | tuple) else [item] for item in items]
    return [
        _row([(f"references[{at}]", text) for text in row or [""]]) for at, row in enumerate(rows)
    ]


def _row(references: list[tuple[str, Any]]) -> tuple[str, ...]:
    texts = tuple(
        text for place, given in references if (text := checked_text(place, given)).strip()
    )
    if not texts:
        raise QGBenchError(f"{references[0][0]}: the reference is empty. Every row needs one.")
    return texts


def _aligned(name: str, given: Lines | None, size: int) -> list[str] | None:
    if given is None:
        return None
    if isinstance(given, str | os.PathLike):
        name, lines = str(given), without_padding(read_lines(Path(given)), size)
    else:
        lines = list(given)
    if len(lines) != size:
        raise QGBenchError(
            f"{name} has {counted(len(lines), 'line')}, and the references {size:,}. "
            "Give one per row, in the same order."
        )
    if not all(isinstance(line, str) for line in lines):
        raise QGBenchError(f"{name} holds something that isn't text. Give one string per row.")
    if long := [number for number, line in enumerate(lines, 1) if len(line) > MAX_PARAGRAPH]:
        raise QGBenchError(
            f"{name}, line {long[0]}: the text is over the limit of {MAX_PARAGRAPH:,} characters. "
            "Give one passage or answer per line."
        )
    return lines
