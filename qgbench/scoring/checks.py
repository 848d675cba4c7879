"""Signs that a score wouldn't mean what its reader thinks."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from qgbench.annotate.entities import NAMES, NUMBERS
from qgbench.base.errors import QGBenchError, counted, some
from qgbench.scoring.gold import Gold
from qgbench.scoring.order import misplacement
from qgbench.scoring.request import Request
from qgbench.scoring.wording import Questions
from qgbench.text.identify import identify_language
from qgbench.text.language import ENGLISH
from qgbench.text.question_marks import QUESTION_MARKS

# With fewer rows, a good system may match every reference, or fit other rows, by chance.
_FEWEST_ROWS = 4
_SHARE_OF_GOLD = 0.95
_PLACEHOLDERS = "|".join(sorted(NAMES | NUMBERS)).lower()
_LEFTOVER = re.compile(rf"<(?:a|unk|mask)>|\[(?:unk|mask)\]|\b(?:{_PLACEHOLDERS})_\d+\b|##[a-z]")
_MAYBE_A_LEFTOVER = re.compile(r"[<\[_#]")  # a quick test before the slow one


def check(questions: Questions, gold: Gold, request: Request) -> list[str]:
    """Refuse predictions that can't be meant for these rows, and give the warnings about others.

    A fault that the user allows is a warning instead.
    """
    warnings = []
    for name, fault in _faults(questions, gold):
        # A run can't have mixed up its files, and is scored for whatever its model wrote.
        if not (request.allows(name) or questions.file.maker):
            remedy = f"To score them anyway, pass --allow {name}."
            raise QGBenchError(f"{questions.file.origin}: {fault} {remedy}")
        warnings.append(fault)
    return [*_poor_rows(questions, gold), *warnings]


def _faults(questions: Questions, gold: Gold) -> Iterator[tuple[str, str]]:
    """Give each fault, after the name that allows it."""
    if not gold.has_references:
        return
    if fault := _another_language(questions.texts, gold):
        yield "language", fault
    if questions.file.maker:
        return
    normalized = list(map(questions.normal_form, questions.texts))
    if fault := _gold_questions(questions, normalized, gold):
        yield "gold", fault
    if len(normalized) >= _FEWEST_ROWS:
        references = [" ".join(texts) for texts in gold.normalized]
        if fault := misplacement(normalized, references, gold.column("passage")):
            yield "order", fault


def _gold_questions(questions: Questions, normalized: Sequence[str], gold: Gold) -> str | None:
    pairs = zip(normalized, gold.normalized, questions.texts, gold.questions, strict=True)
    equal = sum(
        text in written or _unmarked(tokens) in map(_unmarked, golds)
        for tokens, golds, text, written in pairs
    )
    if equal < _SHARE_OF_GOLD * len(normalized):
        return None
    file = questions.file
    taken_by_default = file.field and not file.field_was_chosen and file.field.lower() == "question"
    others = [name for name in file.table.names if name not in (file.field, "id")]
    if taken_by_default and others:
        return (
            f"Its field {file.field!r} holds the gold questions. Name the predictions' with "
            f"--field NAME: {some(others, 10)} or {file.field}."
        )
    if len(normalized) < _FEWEST_ROWS:
        return None
    return (
        f"These are the gold questions: {equal:,} of the {len(normalized):,} predictions equal "
        "their reference. Give the file that the model wrote."
    )


def _unmarked(question: str) -> str:
    return question.rstrip(f" .{QUESTION_MARKS}")


def _another_language(texts: Sequence[str], gold: Gold) -> str | None:
    """XQuAD's files share their ids, with each other and with SQuAD's dev set."""
    expected = gold.language.name
    language = _language_of(texts)
    if language in (None, expected):
        return None
    if language == _language_of([questions[0] for questions in gold.questions]):
        return None  # the user has named another language for both
    remedy = "Are they for another file with the same ids? Check --data and --language."
    if language != ENGLISH.name or gold.language.is_foreign(texts[:200]):
        return f"The predictions are in {language}, and the gold in {expected}. {remedy}"
    # English is only what a text is taken for when nothing speaks for another language.
    if _lacks_the_commonest_words([gold.language.normalize(text) for text in texts], gold):
        return f"The predictions lack the commonest words of {expected}. {remedy}"
    return None


def _language_of(texts: Sequence[str]) -> str | None:
    """Name the language of the texts, or give None for a mixture."""
    try:
        return identify_language(texts).name
    except QGBenchError:
        return None


def _lacks_the_commonest_words(normalized: Sequence[str], gold: Gold) -> bool:
    if len(set(normalized)) < 20:
        return False
    predicted = _word_counts(normalized)
    expected = _word_counts([texts[0] for texts in gold.normalized])
    scale = predicted.total() / (expected.total() or 1)
    present = sum(predicted[word] > 0.1 * scale * count for word, count in expected.most_common(20))
    return present < 8


def _word_counts(texts: Sequence[str]) -> Counter[str]:
    return Counter(word for text in texts for word in text.split() if word.isalpha())


def _poor_rows(questions: Questions, gold: Gold) -> Iterator[str]:
    """Count what is the model's own error, and so stays in the score."""
    texts = questions.texts
    kinds = {
        "empty, scored as 0": [row for row, text in enumerate(texts) if not text.strip()],
        "with a leftover such as <unk> or PERSON_1, scored as written": [
            row
            for row, text in enumerate(texts)
            if _MAYBE_A_LEFTOVER.search(text) and _LEFTOVER.search(text.lower())
        ],
    }
    for kind, rows in kinds.items():
        if rows:
            examples = some([gold.ids[row] for row in rows])
            places = "ids" if gold.has_ids else "lines"
            yield f"{counted(len(rows), 'prediction')} {kind} ({places} {examples})."
    if questions.file.ids and not gold.has_ids:
        yield "References have no ids, so the predictions were taken in order and theirs ignored."
