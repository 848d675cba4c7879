"""The sentences of a document that bear on an answer."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from qgbench.generation.question import Question
from qgbench.generation.sameness import stems
from qgbench.text.excerpt import answer_place
from qgbench.text.sentences import sentence_spans

_NEAREST = 100  # mentions of a word on either side, so that a long document costs no more


class Mention(NamedTuple):
    sentence: str
    is_near: bool  # it is in the question's own paragraph


class Evidence:
    """A document's sentences, by the words that they hold."""

    def __init__(self, paragraphs: Iterable[str]) -> None:
        self._sentences: list[tuple[str, frozenset[str]]] = []
        self._places: dict[str, range] = {}  # each paragraph's sentences
        self._mentions: dict[str, list[int]] = defaultdict(list)
        for paragraph in dict.fromkeys(paragraphs):
            first = len(self._sentences)
            for start, end in sentence_spans(paragraph):
                sentence = paragraph[start:end]
                for stem in stems(sentence):
                    self._mentions[stem].append(len(self._sentences))
                self._sentences.append((sentence, stems(sentence)))
            self._places[paragraph] = range(first, len(self._sentences))

    def quotes(self, text: str) -> bool:
        """Tell whether a sentence has this text, in any case."""
        places = min((self._mentions.get(stem, []) for stem in stems(text)), key=len, default=[])
        return any(text.lower() in self._sentences[at][0].lower() for at in places)

    def about(self, words: frozenset[str], question: Question, is_key: bool) -> list[Mention]:
        """Find where half of these stems stand: once in the question's paragraph, once outside it.

        Each is the sentence most like the question. One outside must share a word with it, and
        for a key as many as the answer's own paragraph, since a reader takes any key for an answer.
        """
        asked = stems(question["question"])
        own = self._places[question["context"]]
        least = len(asked & stems(question["context"])) if is_key else 1
        found: set[int] = set()
        for stem in words:
            mentions = self._mentions.get(stem, [])
            middle = bisect_left(mentions, own.start)
            found.update(mentions[max(0, middle - _NEAREST) : middle + _NEAREST])

        def bearing(at: int) -> tuple[bool, int, int]:
            held = self._sentences[at][1]
            return words <= held, len((words | asked) & held), -abs(at - own.start)

        best: dict[bool, Mention] = {}
        for at in sorted(sorted(found), key=bearing, reverse=True):
            sentence, held = self._sentences[at]
            if 2 * len(words & held) >= len(words) and (at in own or len(asked & held) >= least):
                best.setdefault(at in own, Mention(sentence, at in own))
        return list(best.values())


def answer_sentence(question: Question) -> str:
    """Give the sentences that hold the answer, or the one most like an answer that is no span."""
    context: str = question["context"]
    start = question["answer_start"]
    if start is None:
        start, end = answer_place(context, question["answer"])
    else:
        end = start + len(question["answer"])
    touched = [span for span in sentence_spans(context) if span[0] < end and start < span[1]]
    return context[touched[0][0] : touched[-1][1]] if touched else context
