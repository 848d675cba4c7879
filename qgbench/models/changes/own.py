"""A user's changes and features: functions in files, whose results are checked."""

from collections.abc import Callable, Sequence
from typing import Any

from qgbench.base.errors import QGBenchError
from qgbench.base.user_code import describe_failure, is_in_a_file, load_from_file
from qgbench.models.changes.settings import TAGS, Changes, feature_key
from qgbench.models.changes.words import PARTS, Word, Words, texts


class OwnFunctions:
    """The functions that some settings name. None can let the gold question reach the input."""

    def __init__(self, settings: Changes) -> None:
        self._changes = {name: _load(name, "change") for name in settings.changes}
        self._features = {name: _load(name, "feature") for name in settings.own_features}
        if len(set(map(feature_key, settings.features))) < len(settings.features):
            raise QGBenchError("Two of the features have the same name. Give each its own.")

    def add_features(self, words: Words) -> Words:
        """Give each word of the passage its value of each feature."""
        if not self._features:
            return words
        columns = [_values(name, each, words) for name, each in self._features.items()]
        keys = list(map(feature_key, self._features))
        passage = [
            word._replace(features=dict(zip(keys, values, strict=True)))
            for word, *values in zip(words.passage, *columns, strict=True)
        ]
        start, end = len(words.before), len(words.before) + len(words.inside)
        answer = passage[start:end]
        return words.replace(
            before=passage[:start], inside=answer, after=passage[end:], answer=answer
        )

    def change(self, words: Words) -> Words:
        for name, function in self._changes.items():
            # Only the question is taken from the call that sees the question.
            asked = _changed(name, function, words).question
            words = _changed(name, function, words.replace(question=[])).replace(question=asked)
        return words


def _load(name: str, kind: str) -> Callable[[Words], Any]:
    if not is_in_a_file(name):
        choices = f"{', '.join(TAGS)} or " if kind == "feature" else ""
        raise QGBenchError(f"There is no {kind} '{name}'. Give {choices}FILE.py:FUNCTION.")
    function: Callable[[Words], Any] = load_from_file(name, kind, "function")
    return function


def _call(name: str, function: Callable[[Any], Any], argument: Any, about: Sequence[str]) -> Any:
    try:
        return function(argument)
    except Exception as error:  # the user's function may raise anything
        raise QGBenchError(
            f"{name} failed for {' '.join(about)!r:.60}: {describe_failure(error, name)}. Mend it."
        ) from error


def _values(name: str, function: Callable[[Words], Any], words: Words) -> list[str]:
    passage = texts(words.passage)
    values = _call(name, lambda row: list(function(row)), _copy(words, question=[]), passage)
    if len(values) != len(passage):
        raise QGBenchError(
            f"The feature {name} gave {len(values)} values for the {len(passage)} words of "
            f"{' '.join(passage)!r:.60}. Give one for each word of words.passage."
        )
    if any(isinstance(value, float) for value in values):
        raise QGBenchError(
            f"The feature {name} gave a float, and each distinct value gets an embedding. Round it "
            "to a few whole numbers, or give a label."
        )
    return list(map(str, values))


def _changed(name: str, function: Callable[[Words], Any], words: Words) -> Words:
    changed = _call(name, function, _copy(words), texts(words.passage))
    if not isinstance(changed, Words):
        raise QGBenchError(f"The change {name} must return the words, as words.map(…) does.")
    for part in PARTS:
        found = getattr(changed, part)
        if not (isinstance(found, list) and all(map(_is_a_word, found))):
            raise QGBenchError(
                f"The change {name} made {found!r:.60} of words.{part}. Give a list of "
                "qgbench.Word, each with some text."
            )
    if not (changed.inside and changed.answer):
        raise QGBenchError(
            f"The change {name} left nothing of the answer {' '.join(texts(words.answer))!r:.60}. "
            "Keep a word in words.inside and in words.answer."
        )

    def undo(tokens: list[str]) -> list[str]:
        def undone(generated: list[str]) -> list[str]:
            plain = changed.undo(generated)
            if not (isinstance(plain, list) and all(isinstance(each, str) for each in plain)):
                raise TypeError(f"it gave {plain!r:.60}, and not a list of texts")
            return plain

        return list(_call(name, undone, tokens, tokens))

    return words.replace(**{part: getattr(changed, part) for part in PARTS}).with_undo(undo)


def _copy(words: Words, **parts: list[Word]) -> Words:
    """Give lists of their own, which a function may edit in place, and no earlier way back."""
    return Words(**{part: list(getattr(words, part)) for part in PARTS} | parts)  # type: ignore[arg-type]


def _is_a_word(word: Any) -> bool:
    return isinstance(word, Word) and isinstance(word.text, str) and bool(word.text.strip())
