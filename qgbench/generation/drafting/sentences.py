"""A document's whole sentences, parsed, without their asides."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from qgbench.annotate.lexicon import lemminflect
from qgbench.annotate.spacy_models import find_model
from qgbench.annotate.taggers import SPACY_MODEL
from qgbench.generation.passages import Passage
from qgbench.text.sentences import sentence_spans
from qgbench.text.stop_words import STOP_WORDS
from qgbench.text.tokens import Span, token_spans

Token = Any  # spaCy's, whose import takes seconds
Words = Sequence[Token]

STAND_IN = "Acme"  # The parser stumbles over code and quotations, so it is shown this name.
_CODE = (
    r"(?:--?[a-zA-Z]|[/.$][a-zA-Z]|[^\s(]*(?:\w_|_\w|\w(?=\((?!s\)))|\w=|::)|[a-z]+[A-Z\d]"
    r"|[A-Za-z]{2,}\.[a-z]{2})(?:\([^()]*\)|[^\s()])*(?<![.,;:])"
)
CODE = re.compile(_CODE)
_LITERAL = re.compile(
    rf"""(?<!\S)(?:["“”][^\s"“”][^"“”]{{0,40}}["”]|['‘][^\s'‘’]{{1,30}}['’](?!\w)|{_CODE})"""
)
_CAPITALS = re.compile(r"(?<!\S)[A-Z]{2,}(?: [A-Z]{2,})*(?![\w-])")  # as in "ORDER BY"
_DEMAND = re.compile(r"\b(?:MUST|SHOULD|SHALL|MAY)(?: NOT)?\b")  # as a standard writes it
_WORDS = range(4, 60)  # in a sentence that is worth parsing
_OPENING = re.compile(r"(?:(?:Please n|Also n|N)ote|Remember|Keep in mind)(?:,? that|:) ")
_ENDING = re.compile(r"\.[\"”)]?(?:\[.*\])?$")
_SECOND_PART = re.compile(r"; |: | [-–—]+ |—|(?<=\w)--(?=\w)")
_ASIDE = re.compile(
    r"(?<!\w)\((?:[^()]|\([^()]*\))*\)|\[(?:[\d, ]+|[a-z]|note \d+|[a-z ]+ needed)\]"
)
# How an entry of a reference opens, when its heading is its subject.
_ENTRY = re.compile(r"(?:This [a-z]+ |It )(?=[a-z]+s )|(?!See|Note|Use |Set )(?=[A-Z][a-z]+ )")

_OBJECT_OPENINGS = ("the", "a", "an", "all")


@dataclass(frozen=True, eq=False)
class Sentence:
    passage: Passage
    span: Span
    words: Words
    spans: list[Span]  # of its words, in the paragraph
    texts: list[str]  # of its words, as a question is to have them
    is_whole: bool  # and no fragment, question, lead-in or speech

    @property
    def text(self) -> str:
        return self.passage.paragraph[self.spans[0][0] : self.span[1]]

    def span_of(self, words: Words) -> Span:
        return self.spans[words[0].i][0], self.spans[words[-1].i][1]

    def text_of(self, words: Words) -> str:
        return self.passage.paragraph[slice(*self.span_of(words))]


@cache
def _parser() -> Any:
    import spacy

    return spacy.load(find_model(SPACY_MODEL), exclude=["senter"])


def parsed(passages: Iterable[Passage]) -> Iterator[Sentence]:
    shown = (each for passage in passages for each in _shown(passage))
    for doc, (passage, span, spans, is_whole) in _parser().pipe(
        shown, as_tuples=True, batch_size=32
    ):
        texts = [passage.paragraph[slice(*each)] for each in spans]
        words = list(doc[:-1])
        texts = [word.text if word.text.islower() else texts[word.i] for word in words]
        yield Sentence(passage, span, words, spans, texts, is_whole)


def _shown(passage: Passage) -> Iterator[tuple[Any, tuple[Passage, Span, list[Span], bool]]]:
    """Yield each sentence as the parser is to see it: its first part, with stand-ins."""
    from spacy.tokens import Doc

    text = passage.paragraph
    for sentence in _sentence_spans(text):
        start, end = passage.unframed(sentence) or (0, 0)
        is_whole = _is_whole(text[start:end])
        subject = _subject_in_heading(passage, start)
        if opening := (_ENTRY if subject else _OPENING).match(text, start, end):
            start = opening.end()
        shown = _ASIDE.sub(_blank, text[start:end])
        shown = _SECOND_PART.split(shown)[0].rstrip(". ")
        tokens = sorted(_tokens(shown))
        if len(tokens) not in _WORDS:
            continue
        words = [word for _, word in tokens]
        gaps = [shown[last : last + 1] == " " for (_, last), _ in tokens]
        spans = [(start + first, start + last) for (first, last), _ in tokens]
        if subject:
            words = [STAND_IN, _third_person(words[0]), *words[1:]]
            gaps, spans = [True, *gaps], [subject, *spans]
        starts: list[Any] = [True] + [False] * len(words)
        doc = Doc(_parser().vocab, [*words, "."], [*gaps, False], sent_starts=starts)
        yield doc, (passage, sentence, spans, is_whole)


def _sentence_spans(text: str) -> list[Span]:
    """Find the sentences. A stop with no space after it, as in "*.txt", doesn't end one."""
    spans: list[Span] = []
    for start, end in sentence_spans(text):
        is_joined = spans and (spans[-1][1] == start or text[start - 2 : start] == " .")
        spans.append((spans.pop()[0] if is_joined else start, end))
    return spans


def _is_whole(text: str) -> bool:
    opens = text[:1].isupper() or (CODE.match(text) and text[0] != ".")
    is_cut = len(re.findall('["“”]', text)) % 2
    return bool(opens and _ENDING.search(text) and not is_cut)


def _subject_in_heading(passage: Passage, start: int) -> Span | None:
    """Find the code that heads an entry such as "open(path): Returns a handle"."""
    if not passage.framing or passage.framing[-1][1] != start:
        return None
    text = passage.paragraph
    first, last = passage.framing[-1][0], start - len(": ")
    entry = _ENTRY.match(text, start)
    if not (entry and CODE.fullmatch(text, first, last)):
        return None
    verb, after, *_ = [*text[entry.end() :].split(maxsplit=2), ""]
    is_verb = "VERB" in lemmas(verb) and verb.lower() not in STOP_WORDS
    is_noun = "NOUN" in lemmas(verb) and after not in _OBJECT_OPENINGS and not verb.endswith("s")
    is_present = verb.endswith("s") or verb.lower() in lemmas(verb).get("VERB", ())
    return (first, last) if is_verb and is_present and not is_noun else None


def _third_person(verb: str) -> str:
    lemma = lemmas(verb).get("VERB", [verb.lower()])[0]
    return str(lemminflect()[1].getInflection(lemma, "VBZ")[0])


def _tokens(text: str) -> Iterator[tuple[Span, str]]:
    text = _DEMAND.sub(lambda found: found[0].lower(), text)
    literals = [found.span() for found in _LITERAL.finditer(text)]
    others = _LITERAL.sub(_blank, text)
    for found in _CAPITALS.finditer(others):
        if any(len(word) > 3 and lemmas(word) for word in found[0].split()):  # and so no acronym
            literals.append(found.span())
            others = others[: found.start()] + _blank(found) + others[found.end() :]
    yield from ((span, STAND_IN) for span in literals)
    others = re.sub(r"(?<=\w)['’](?=[a-z]{3})", "x", others)  # which is within a name
    yield from ((span, text[slice(*span)].replace("’", "'")) for span in token_spans(others))


def _blank(found: re.Match[str]) -> str:
    return " " * len(found[0])


def lemmas(word: str) -> dict[str, tuple[str, ...]]:
    """Look a word up in a dictionary of English, which gives its lemmas by part of speech."""
    return dict(lemminflect()[0].getAllLemmas(word.lower()))


def is_name(word: Token) -> bool:
    return bool(word.tag_.startswith("NNP") and not word.is_lower)


def whole(head: Token) -> list[Token]:
    """Give a word with all that depends on it, without commas at either end."""
    words = list(head.doc[head.left_edge.i : min(head.right_edge.i + 1, len(head.doc) - 1)])
    while len(words) > 1 and words[-1].text == ",":
        words.pop()
    return words[1:] if len(words) > 1 and words[0].text == "," else words


def head_of(words: Words) -> Token:
    return next(word for word in words if word.head not in words or word.head == word)


def lower(words: Words) -> str:
    return " ".join(word.lower_ for word in words)
