"""Giving each paragraph a file's pairs, cleaned and each once."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from qgbench.base.errors import QGBenchError, counted
from qgbench.data.lots import passage_key
from qgbench.metrics.sets import Pair, PairSet
from qgbench.scoring.predictions import Predictions
from qgbench.scoring.request import Request
from qgbench.scoring.sets.pairs import Asked
from qgbench.scoring.sets.paragraphs import Paragraphs
from qgbench.text.forms import mended, natural
from qgbench.text.language import Language
from qgbench.text.question_marks import QUESTION_MARKS
from qgbench.text.residue import clean_questions

_FEWEST_PAIRS = 4  # with fewer, a fault can't be told from chance
_SHARE_OF_GOLD = 0.95


@dataclass(frozen=True)
class JoinedSets:
    """One file's pairs, with an item for each paragraph."""

    file: Predictions
    written: list[list[Pair]]  # as the file has them
    sets: list[PairSet]
    cleaned: int  # the questions that had residue
    residue: tuple[str, ...]  # its kinds
    warnings: list[str]


def by_paragraph(
    file: Predictions, rows: Sequence[Asked], paragraphs: Paragraphs, request: Request
) -> dict[int, list[Pair]]:
    """Find each row's paragraph: by its letters and digits, else by an id, else by position."""
    if not (rows[0].paragraph or rows[0].id):
        return _by_position(file, rows, paragraphs, request)
    by_text = {passage_key(text): at for at, text in enumerate(paragraphs.texts)}
    by_id = {row_id: at for at, ids in enumerate(paragraphs.row_ids) for row_id in ids}
    found: dict[int, list[Pair]] = {}
    unknown = []
    for row in rows:
        at = by_text.get(passage_key(row.paragraph)) if row.paragraph else by_id.get(row.id or "")
        if at is None:
            unknown.append(row.place)
        else:
            found.setdefault(at, []).extend(row.pairs)
    if unknown:
        label = "the text" if request.text is not None else paragraphs.gold.label
        raise QGBenchError(
            f"{file.origin} has {counted(len(unknown), 'row')} whose paragraph isn't in {label}, "
            f"as at {unknown[0]}. Give the text that the pairs were made from, and leave their "
            "contexts as they were."
        )
    return found


def _by_position(
    file: Predictions, rows: Sequence[Asked], paragraphs: Paragraphs, request: Request
) -> dict[int, list[Pair]]:
    size = len(paragraphs.pairs)
    if not file.table.filled_size <= size <= len(rows):
        raise QGBenchError(
            f"{file.origin} has {counted(file.table.filled_size, 'line')} for "
            f"{counted(size, 'paragraph')}. Give one for each, in order; an empty line has no pair."
        )
    in_place = [
        pair.answer.casefold() in text.casefold()
        for row, text in zip(rows, paragraphs.texts, strict=False)
        for pair in row.pairs
        if text and pair.answer
    ]
    is_misplaced = len(in_place) >= _FEWEST_PAIRS and 2 * sum(in_place) < len(in_place)
    if is_misplaced and not request.allows("order"):
        raise QGBenchError(
            f"{file.origin}: most answers aren't in the paragraph of their line, so the lines seem "
            "to be in another order. Give a table with a context column, or pass --allow order."
        )
    return {at: row.pairs for at, row in enumerate(rows[:size])}


def join(
    file: Predictions, written: list[list[Pair]], paragraphs: Paragraphs, request: Request
) -> JoinedSets:
    """Clean each paragraph's pairs, and leave out the repeated and the incomplete ones."""
    language = paragraphs.gold.language
    # Cleaning goes by a whole file's habits, which repeats must not sway.
    firsts = [_each_once(pairs, language) for pairs in written]
    raw = [pair.question for pairs in firsts for pair in pairs]
    texts, residue = _cleaned(file, raw, language) if request.strip_residue and raw else (raw, {})
    questions = iter(texts)
    sets = []
    for at, pairs in enumerate(firsts):
        clean = _each_once([pair._replace(question=next(questions)) for pair in pairs], language)
        sets.append(PairSet(paragraphs.texts[at], clean, len(written[at]), paragraphs.pairs[at]))
    warnings = [*_gaps(written, paragraphs), *_gold_copied(file, sets, language, request)]
    cleaned = len(set().union(*residue.values()))
    return JoinedSets(file, written, sets, cleaned, tuple(residue), warnings)


def _cleaned(
    file: Predictions, raw: list[str], language: Language
) -> tuple[list[str], dict[str, set[int]]]:
    """Give the questions as people write them, and those that had each kind of residue."""
    try:
        cleaned = clean_questions(raw)
    except QGBenchError as error:
        raise QGBenchError(f"{file.origin}: {error}") from None
    changed = {at for at, text in enumerate(cleaned.texts) if text.split() != raw[at].split()}
    kinds = {kind: changed & set(rows) for kind, rows in cleaned.rows_by_kind.items()}
    texts = natural(mended(cleaned.texts, language), language)
    return texts, {kind: rows for kind, rows in kinds.items() if rows}


def _each_once(pairs: Sequence[Pair], language: Language) -> list[Pair]:
    firsts: dict[tuple[str, ...], Pair] = {}
    for pair in pairs:
        if all(key := _key(pair, language)):
            firsts.setdefault(key, pair)
    return list(firsts.values())


def _key(pair: Pair, language: Language) -> tuple[str, ...]:
    """Pairs that differ only in case, spacing or a final mark are the same pair."""
    texts = (text.rstrip(f" .{QUESTION_MARKS}") for text in (pair.question, pair.answer))
    return tuple(map(language.normalize, texts))


def _gaps(written: Sequence[Sequence[Pair]], paragraphs: Paragraphs) -> Iterator[str]:
    every = [pair for pairs in written for pair in pairs]
    if incomplete := sum(not (pair.question and pair.answer) for pair in every):
        yield f"{counted(incomplete, 'pair')} without a question or an answer, scored as 0."
    bare = sum(not pairs for pairs in written)
    if bare and paragraphs.gold.has_references:
        yield (
            f"No pair for {bare:,} of {counted(len(written), 'paragraph')}, scored as 0."
            + ("" if paragraphs.gold.subset else " --subset takes only those that the file has.")
        )


def _gold_copied(
    file: Predictions, sets: Sequence[PairSet], language: Language, request: Request
) -> Iterator[str]:
    copied: list[bool] = []
    for each in sets:
        gold = {_key(pair, language) for pair in each.gold}
        copied += [_key(pair, language) in gold for pair in each.pairs]
    if len(copied) < _FEWEST_PAIRS or sum(copied) < _SHARE_OF_GOLD * len(copied):
        return
    fault = f"These are the gold pairs: {sum(copied):,} of {len(copied):,} equal one."
    if not (request.allows("gold") or file.maker):
        raise QGBenchError(f"{file.origin}: {fault} To score them anyway, pass --allow gold.")
    yield fault
