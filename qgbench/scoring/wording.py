"""Bringing predictions and references into forms that score as the same words.

The choices are made once for all the systems of a job, so that their scores can stand together.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial

from qgbench.base.errors import QGBenchError
from qgbench.scoring.evaluation import all_at_once
from qgbench.scoring.gold import Gold
from qgbench.scoring.join import Joined
from qgbench.scoring.predictions import Predictions
from qgbench.text.forms import has_lost_case, is_tokenised, mended
from qgbench.text.residue import clean_questions


@dataclass(frozen=True)
class Questions:
    """One file's questions, ready to be measured, in the order of the gold rows."""

    file: Predictions
    written: list[str]  # as the file has them
    texts: list[str]
    further: Sequence[Sequence[str]]
    normal_form: Callable[[str], str]  # remembers, since the checks and the metrics both need it
    cleaned: int = 0  # the rows that had residue
    residue: tuple[str, ...] = ()  # its kinds


def clean_predictions(file: Predictions, joined: Joined, gold: Gold) -> Questions:
    """Strip residue and mend the spelling of tokens, unless the text is to stay as written."""
    normal_form = cache(gold.normal_form)
    if gold.as_written:
        file.table.questions("prediction")  # refuses any that is too long with its residue
        return Questions(file, joined.questions, joined.questions, joined.further, normal_form)
    every = [*joined.questions, *(text for texts in joined.further for text in texts)]
    try:
        cleaned = clean_questions(every)
    except QGBenchError as error:
        raise QGBenchError(f"{file.origin}: {error}") from None
    texts = mended(cleaned.texts, gold.language)
    size = len(joined.questions)
    changed = _rows_with_other_words(every, cleaned.texts)
    return Questions(
        file=file,
        written=joined.questions,
        texts=list(texts[:size]),
        further=all_at_once(lambda _: texts[size:], joined.further),
        normal_form=normal_form,
        cleaned=len(changed),
        residue=tuple(kind for kind, rows in cleaned.rows_by_kind.items() if changed & set(rows)),
    )


def strip_references(gold: Gold) -> tuple[Gold, int]:
    """Strip residue from references that were given, and count those that had any.

    A data set's own questions have none.
    """
    if gold.as_written or gold.data or not gold.has_references:
        return gold, 0
    every = [text for texts in gold.questions for text in texts]
    try:
        cleaned = clean_questions(every)
    except QGBenchError as error:
        raise QGBenchError(f"The references: {error}") from None
    questions = all_at_once(lambda _: cleaned.texts, gold.questions)
    return replace(gold, questions=questions), len(_rows_with_other_words(every, cleaned.texts))


def settle_forms(gold: Gold, sides: Sequence[Questions], tokenize: bool | None) -> Gold:
    """Mend the references, and decide whether to tokenise and whether case can count.

    Text is tokenised unless it was given directly and every side is tokenised already. That
    leaves the files of Du's script exactly as they are.
    """
    if not gold.as_written and gold.has_references:
        mend = partial(mended, language=gold.language)
        gold = replace(gold, questions=all_at_once(mend, gold.questions))
    references = [text for texts in gold.questions for text in texts]
    every_side = [references, *(side.texts for side in sides)]
    if tokenize is None:
        takes_own_tokens = not gold.data and gold.has_references and gold.language.is_english
        tokenize = not (
            takes_own_tokens and all(is_tokenised(texts, gold.language) for texts in every_side)
        )
    lost_case = not gold.as_written and any(map(has_lost_case, every_side))
    return replace(gold, tokenize=tokenize, lost_case=lost_case)


def _rows_with_other_words(before: Sequence[str], after: Sequence[str]) -> set[int]:
    """Find the rows that cleaning changed in more than their white space."""
    pairs = enumerate(zip(before, after, strict=True))
    return {row for row, (old, new) in pairs if old != new and old.split() != new.split()}
