"""Named entities or key phrases as answers."""

import logging
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import islice

from qgbench.annotate.tagger import Tagger, Tokenized
from qgbench.base.errors import counted, some
from qgbench.generation.passages import Passage
from qgbench.generation.phrases import Phrase, ranked
from qgbench.text.sentences import sentence_spans
from qgbench.text.tokens import Span

log = logging.getLogger(__name__)


def entity_spans(paragraph: str, tagger: Tagger) -> list[Span]:
    """Names, dates and numbers. Within a sentence, a repeated one counts once."""
    sentences = sentence_spans(paragraph)
    texts = [Tokenized.of(paragraph[start:end]) for start, end in sentences]
    found: dict[tuple[int, str], Span] = {}
    for (offset, _), text, tags in zip(sentences, texts, tagger.tag(texts, True), strict=True):
        for mention in tags.mentions:
            start, end = (
                offset + text.spans[mention.start][0],
                offset + text.spans[mention.end - 1][1],
            )
            found.setdefault((offset, paragraph[start:end]), (start, end))
    return list(found.values())


def with_answers(
    passages: Iterable[Passage], answers: str, tagger: Callable[[], Tagger]
) -> Iterator[Passage]:
    """Passages that all have an answer. `answers` is "given", "entities" or "new-entities"."""
    known: dict[str, list[Span]] = {}
    if answers == "new-entities":  # a paragraph's answers may be anywhere in the input
        passages = list(passages)
        for passage in passages:
            known.setdefault(passage.paragraph, []).extend(
                filter(None, [passage.answer, *passage.alternatives])
            )
    seen: set[int] = set()
    barren: list[str] = []
    for passage in passages:
        text = passage.paragraph
        if passage.answer and answers == "given":
            yield passage
        elif answers == "given" or hash(text) not in seen:  # rows share their paragraphs
            seen.add(hash(text))
            spans = [
                s for s in entity_spans(text, tagger()) if _is_new(text, s, known.get(text, ()))
            ]
            yield from (passage._replace(id=f"{passage.id}@{s[0]}", answer=s) for s in spans)
            barren += [passage.id] * (not spans)
    if barren:
        log.info(
            "No entity to ask about in %s: %s", counted(len(barren), "paragraph"), some(barren)
        )


def with_key_phrases(
    document: Sequence[Passage],
    phrases: Mapping[str, Sequence[Phrase]],
    keep: bool,
    most: int | None,
) -> Iterator[Passage]:
    """Each paragraph's best, the best first. With `keep`, a passage that has an answer keeps it.

    With `most`, the paragraphs share about so many by their length, and none comes up twice.
    """
    spread = Counter(phrase.key for each in phrases.values() for phrase in each)
    total, words, seen, used = sum(len(text.split()) for text in phrases), 0, set(), set[str]()
    for passage in document:
        if passage.answer and keep:
            yield passage
        elif (text := passage.paragraph) not in seen:
            seen.add(text)
            before, words = words, words + (size := len(text.split()))
            count = max(min(5, 1 + size // 8), size // 30)
            if most:
                count = most * words // total - most * before // total
            new = (each for each in ranked(text, phrases[text], spread) if each.key not in used)
            for phrase in list(islice(new, count)):
                used.update([phrase.key] if most else [])
                yield passage._replace(id=f"{passage.id}@{phrase.span[0]}", answer=phrase.span)


def _is_new(paragraph: str, span: Span, known: Sequence[Span]) -> bool:
    """It overlaps no known answer, and isn't another occurrence of one."""
    text = paragraph[slice(*span)].lower()
    return not any(
        (start < span[1] and span[0] < end) or paragraph[start:end].lower() == text
        for start, end in known
    )
