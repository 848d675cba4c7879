"""What a tagger is: our tokens in, Penn tags and entity mentions out."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from qgbench.annotate.entities import Mention
from qgbench.text.tokens import Span, token_spans


class Tokenized(NamedTuple):
    text: str
    spans: list[Span]
    tokens: list[str]

    @classmethod
    def of(cls, text: str) -> "Tokenized":
        spans = token_spans(text)
        return cls(text, spans, [text[start:end] for start, end in spans])


class Tags(NamedTuple):
    pos: list[str]
    mentions: list[Mention]


class Tagger(Protocol):
    def tag(self, texts: Sequence[Tokenized], entities: bool) -> list[Tags]: ...
