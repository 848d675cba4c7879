"""Tokens, sentences and stop words for the languages other than English."""

from collections.abc import Callable
from functools import cache, lru_cache
from importlib import import_module
from typing import Any

from qgbench.text.tokens import CHUNK, Span

# Where no space parts the words, each character is a token, together with its combining marks.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"


def token_spans(text: str) -> list[Span]:
    """Find the tokens of sacreBLEU's international tokeniser."""
    spans = []
    for chunk in CHUNK.finditer(text):
        start = chunk.start()
        for token in _split(chunk[0]):
            spans.append((start, start + len(token)))
            start += len(token)
    return spans


@lru_cache(maxsize=64)
def sentence_spans(pipeline: str | None, text: str) -> tuple[Span, ...]:
    """Find sentences by the rules of a blank spaCy pipeline. With None, the text is just one."""
    sentences = _sentencizer(pipeline)(text).sents if pipeline else ()
    spans = [(each.start_char, each.end_char) for each in sentences] or [(0, len(text))]
    trimmed = []
    for start, end in spans:
        if chunks := list(CHUNK.finditer(text, start, end)):
            trimmed.append((chunks[0].start(), chunks[-1].end()))
    return tuple(trimmed)


def stop_words(code: str) -> set[str]:
    """Give spaCy's stop words for a language."""
    return set(import_module(f"spacy.lang.{code}.stop_words").STOP_WORDS)


@lru_cache(maxsize=1 << 17)
def _split(chunk: str) -> tuple[str, ...]:
    parts = _international_tokenizer()(f" {chunk} ").split()
    if len(parts) == 1:
        parts = _unspaced_characters().findall(chunk)
    if len(parts) <= 1:
        return (chunk,)
    # A part may split further once it stands alone, as it would on a second pass.
    return tuple(token for part in parts for token in _split(part))


@cache
def _international_tokenizer() -> Callable[[str], str]:
    from sacrebleu.tokenizers.tokenizer_intl import TokenizerV14International

    return TokenizerV14International()  # type: ignore[no-untyped-call]


@cache
def _unspaced_characters() -> Any:
    import regex

    return regex.compile(rf"(?=[{_UNSPACED}])\X|[^{_UNSPACED}]+")


@cache
def _sentencizer(pipeline: str) -> Any:
    import spacy

    blank = spacy.blank(pipeline)
    blank.add_pipe("sentencizer")
    return blank
