"""The two papers' ideas, each as a change to a row."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping

from qgbench.annotate.entities import LABELS
from qgbench.annotate.masking import MASK
from qgbench.annotate.transform import TAG_OF_TYPE, restore_words, split_untagged
from qgbench.models.base import Row
from qgbench.models.changes.reading import shared_word
from qgbench.models.changes.words import Word, Words, lowered
from qgbench.models.vocabulary import CLOSED_TAGS

ROOTS = ("passage_roots", "passage_types", "question_roots", "question_types")
MENTIONS = ("entities", "passage_placeholders", "answer_placeholders", "question_placeholders")
# An uncased model writes them in lower case.
PLACEHOLDER = re.compile(rf"\b(?:[A-Z][A-Z_]*|{'|'.join(sorted(LABELS['all'])).lower()})_\d+")


def mask_answer(words: Words) -> Words:
    """Answer separation: a mask takes the answer's place, and the answer is only given apart."""
    return words.replace(inside=[Word(MASK, is_symbol=True)])


def transform_words(words: Words, row: Row) -> Words:
    """Word transformation: an inflected word becomes its root, and then a type with its tags."""
    inflected = {
        (token, tag): (root, kind)
        for side in ("passage", "question")
        for token, tag, root, kind in zip(
            *(row[f"{side}_{column}"] for column in ("tokens", "pos", "roots", "types")),
            strict=True,
        )
        if kind
    }

    def split(part: list[Word]) -> Iterator[Word]:
        for word in part:
            pair = inflected.get(word[:2]) if word.pos else split_untagged(word.text)
            if pair and pair[1]:
                yield _respelt(word, pair[0], is_symbol=False)
                yield _respelt(word, pair[1], is_symbol=True)
            else:
                yield word

    return words.map(split).with_undo(restore_words)


def without_types(words: Iterable[Word]) -> list[Word]:
    return [word for word in words if word.text not in TAG_OF_TYPE]


def hide_entity_words(words: Words) -> Words:
    """Entity placeholders: each word of a name or a number becomes one, wherever it occurs."""
    placeholders, originals = {}, {}
    counts = Counter[str]()
    for word in words.passage:
        is_name = word.ner != "O" and word.pos not in CLOSED_TAGS and word.text[0].isalnum()
        if is_name and word.text.lower() not in placeholders:
            counts[word.ner] += 1
            name = placeholders[word.text.lower()] = f"{word.ner}_{counts[word.ner]}"
            originals[name] = word.text

    def hide(part: list[Word]) -> Iterator[Word]:
        for word, text in zip(part, lowered(part), strict=True):
            yield _respelt(word, placeholders[text], True) if text in placeholders else word

    return _revealing(words.map(hide), originals)


def hide_mentions(words: Words, row: Row) -> Words:
    """Entity placeholders as they were prepared: one for each mention in the answer's sentence."""
    sizes = {entity["placeholder"]: len(entity["tokens"]) for entity in row["entities"]}
    masked = row["passage_placeholders"]
    place = masked.index(MASK)

    def hide(part: list[Word], first: int, hidden: list[str]) -> list[Word]:
        """`hidden` stands for the words from `first` on."""
        changed = part[:first]
        for token in hidden:
            changed.append(_respelt(part[first], token, token in sizes))
            first += sizes.get(token, 1)
        return changed + part[first:]

    answer = hide(words.inside, 0, row["answer_placeholders"])
    changed = words.replace(
        before=hide(words.before, len(words.before) - row["answer_token_start"], masked[:place]),
        inside=answer,
        after=hide(words.after, 0, masked[place + 1 :]),
        answer=answer,
        question=hide(words.question, 0, row["question_placeholders"]),
    )
    originals = {each["placeholder"]: " ".join(each["text"].split()) for each in row["entities"]}
    return _revealing(changed, originals)


def _revealing(words: Words, originals: Mapping[str, str]) -> Words:
    return words.with_undo(lambda tokens: [originals.get(token, token) for token in tokens])


def _respelt(word: Word, text: str, is_symbol: bool) -> Word:
    if word.features:
        return word._replace(text=text, is_symbol=is_symbol)
    return shared_word(text, word.pos, word.ner, is_symbol)
