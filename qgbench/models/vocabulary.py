"""Word lists, input windows and case: what the word-level codecs have in common."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain

from qgbench.models.base import UNK, Row

OUTSIDE, BEGINS, INSIDE = 1, 2, 3  # a token's place relative to the answer

# Function words are capitalised in titles, which says nothing about their case in a question.
CLOSED_TAGS = frozenset("CC DT EX IN MD PDT POS PRP$ RP TO WDT WP WP$ WRB".split())


class Vocabulary:
    def __init__(self, words: Iterable[str]) -> None:
        self.words = list(words)
        self.ids = {word: index for index, word in enumerate(self.words)}
        if not all(isinstance(word, str) for word in self.words):
            raise TypeError("a vocabulary holds only text")

    def __len__(self) -> int:
        return len(self.words)

    def encode(self, words: Iterable[str]) -> list[int]:
        return [self.ids.get(word, UNK) for word in words]


def by_frequency(texts: Iterable[Iterable[str]]) -> list[str]:
    return [word for word, _ in Counter(chain.from_iterable(texts)).most_common()]


def first_distinct(words: Iterable[str], size: int) -> list[str]:
    return list(dict.fromkeys(words))[:size]


def answer_places(before: int, inside: int, after: int) -> list[int]:
    """Mark so many tokens before, in and after the answer."""
    return [*[OUTSIDE] * before, BEGINS, *[INSIDE] * (inside - 1), *[OUTSIDE] * after]


def window(length: int, start: int, end: int, limit: int) -> slice:
    """At most `limit` of `length` tokens, centred on `start:end` and never losing its start."""
    first = min(start, max(0, min((start + end - limit) // 2, length - limit)))
    return slice(first, first + limit)


def usual_capitals(questions: Iterable[Sequence[str]], words: Iterable[str]) -> list[str]:
    """Those of `words` that mostly have a capital inside a question, such as "American"."""
    usual: dict[str, str] = {}
    for form in by_frequency(question[1:] for question in questions):
        usual.setdefault(form.lower(), form)
    return [usual[word] for word in words if usual.get(word, word) != word]


def recase(words: Iterable[str], row: Row, column: str, usual: Mapping[str, str]) -> list[str]:
    """Give lower-cased words their case in the passage's `column`, or else their usual case."""
    seen: dict[str, str] = {}
    for place, (token, tag) in enumerate(zip(row[column], row["passage_pos"], strict=True)):
        opens_sentence = token.istitle() and (place == 0 or row[column][place - 1] in '."“')
        if tag not in CLOSED_TAGS and (tag.startswith("NNP") or not opens_sentence):
            seen.setdefault(token.lower(), token)
    return [seen.get(word) or usual.get(word, word) for word in words]


def capitalize(text: str) -> str:
    return text[:1].upper() + text[1:] if text.split(" ")[0].islower() else text
