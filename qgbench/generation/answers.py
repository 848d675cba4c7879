"""Named entities, key phrases or clauses as answers."""

import logging
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from operator import attrgetter

from qgbench.annotate.tagger import Tagger, Tokenized
from qgbench.base.errors import counted, some
from qgbench.generation.kinds import Mix
from qgbench.generation.passages import Passage
from qgbench.generation.phrases import Phrase, ranked
from qgbench.text.sentences import sentence_spans
from qgbench.text.tokens import Span

log = logging.getLogger(__name__)


def entity_spans(paragraph: str, tagger: Tagger) -> list[Span]:
    """Find the names, dates and numbers. Within a sentence, a repeated one counts once."""
    sentences = sentence_spans(paragraph)
    texts = [Tokenized.of(paragraph[start:end]) for start, end in sentences]
    found: dict[tuple[int, str], Span] = {}
    for (offset, _), text, tags in zip(sentences, texts, tagger.tag(texts, True), strict=True):
        for mention in tags.mentions:
            start = offset + text.spans[mention.start][0]
            end = offset + text.spans[mention.end - 1][1]
            found.setdefault((offset, paragraph[start:end]), (start, end))
    return list(found.values())


class Entities:
    """Chooses the entities of each distinct paragraph, but for the answers of those `known`."""

    def __init__(self, tagger: Callable[[], Tagger], known: Iterable[Passage]) -> None:
        self._tagger = tagger
        self._known: dict[str, list[Span]] = {}
        for passage in known:
            spans = filter(None, [passage.answer, *passage.alternatives])
            self._known.setdefault(passage.paragraph, []).extend(spans)
        self._seen: set[int] = set()  # hashes, so that a long input isn't held
        self._barren: list[str] = []

    def of(self, passage: Passage) -> list[Span]:
        text = passage.paragraph
        if hash(text) in self._seen:
            return []
        self._seen.add(hash(text))
        known = self._known.get(text, ())
        spans = [span for span in entity_spans(text, self._tagger()) if _is_new(text, span, known)]
        if not spans:
            self._barren.append(passage.id)
        return spans

    def report(self) -> None:
        if self._barren:
            paragraphs = counted(len(self._barren), "paragraph")
            log.info("No entity to ask about in %s: %s", paragraphs, some(self._barren))


def chosen_answers(
    phrases: Mapping[str, Sequence[Phrase]], mix: Mix, every: bool
) -> dict[str, dict[Phrase, float]]:
    """Give each paragraph's answers with their merits: a few in the mix, or `every` one of it."""
    spread = Counter(phrase.key for each in phrases.values() for phrase in each)
    chosen = {}
    for text, candidates in phrases.items():
        merits = ranked(text, [each for each in candidates if each.answer_kind in mix], spread)
        best = mix.interleaved(merits, attrgetter("answer_kind"))
        count = len(best) if every else _usual_count(len(text.split()))
        chosen[text] = {phrase: merits[phrase] for phrase in best[:count]}
    return chosen


def _usual_count(words: int) -> int:
    """Five for most paragraphs: fewer for a very short one, and more for a very long one."""
    return max(min(5, 1 + words // 8), words // 30)


def _is_new(paragraph: str, span: Span, known: Sequence[Span]) -> bool:
    """Tell whether a span overlaps no known answer, and isn't another occurrence of one."""
    text = paragraph[slice(*span)].lower()
    return not any(
        (start < span[1] and span[0] < end) or paragraph[start:end].lower() == text
        for start, end in known
    )
