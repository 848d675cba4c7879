"""What a language decides: its tokens, sentences, case and question words."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib import import_module
from typing import Any

from qgbench.base.errors import unknown_name
from qgbench.text import normalize, question_words, sentences, tokens
from qgbench.text.tokens import CHUNK, Span

# Where no space parts the words, each character is a token, together with its combining marks.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}"


@dataclass(frozen=True)
class Language:
    """Tokens are those of sacreBLEU's international tokeniser, and sentences spaCy's."""

    code: str
    name: str
    script: str = "Latin"  # several have | between them
    pipeline: str | None = ""  # spaCy's, if not `code`. With None, a paragraph is one sentence
    sacrebleu: str = "13a"  # the tokeniser for that package's own BLEU

    @property
    def is_english(self) -> bool:
        return self.code == "en"

    @property
    def has_question_words(self) -> bool:
        return self.is_english or self.code in question_words.ELSEWHERE

    def token_spans(self, text: str) -> list[Span]:
        spans: list[Span] = []
        for chunk in CHUNK.finditer(text):
            start = chunk.start()
            spans += [(start, start := start + len(token)) for token in _split(chunk[0])]
        return spans

    def tokenize(self, text: str) -> list[str]:
        return [text[start:end] for start, end in self.token_spans(text)]

    def fold(self, text: str) -> str:
        text = unicodedata.normalize("NFC", text)
        text = text.replace("I", "ı").replace("İ", "i") if self.code == "tr" else text
        return unicodedata.normalize("NFC", text.casefold())

    def normalize(self, text: str) -> str:
        """The form in which questions are scored. Normalising twice changes nothing."""
        return " ".join(self.tokenize(self.fold(text)))

    def sentence_spans(self, text: str) -> Sequence[Span]:
        return _sentence_spans(self.code if self.pipeline == "" else self.pipeline, text)

    def passage_span(self, paragraph: str, start: int, end: int) -> Span:
        """The run of sentences that covers `paragraph[start:end]`."""
        touched = [s for s in self.sentence_spans(paragraph) if s[0] < end and start < s[1]]
        return min(start, touched[0][0]), max(end, touched[-1][1])

    def stop_words(self) -> frozenset[str]:
        """spaCy's, folded."""
        return _stop_words(self)

    def question_type(self, question: str, keyword_queries: bool) -> str:
        """Of a normalised question, by its English name."""
        return question_words.question_type(question, keyword_queries, self.code)

    def is_foreign(self, texts: Iterable[str]) -> bool:
        """Whether the texts are plainly in another script. Names in Latin letters are usual."""
        text = "".join(texts)
        if self.script == "Latin" and len(text.encode("ascii", "ignore")) >= 0.9 * len(text):
            return False
        import regex

        own = regex.findall("|".join(rf"\p{{{name}}}" for name in self.script.split("|")), text)
        return len(own) < (0.5 if self.script == "Latin" else 0.1) * sum(map(str.isalpha, text))


class English(Language):
    """The Penn Treebank's tokens, as the papers have them."""

    def token_spans(self, text: str) -> list[Span]:
        return tokens.token_spans(text)

    def normalize(self, text: str) -> str:
        return normalize.normalize(text)

    def sentence_spans(self, text: str) -> Sequence[Span]:
        return sentences.sentence_spans(text)


ENGLISH = English("en", "English")
LANGUAGES = {
    language.code: language
    for language in [
        ENGLISH,
        Language("ar", "Arabic", "Arabic"),
        Language("de", "German"),
        Language("el", "Greek", "Greek"),
        Language("es", "Spanish"),
        Language("fr", "French"),
        Language("hi", "Hindi", "Devanagari"),
        Language("it", "Italian"),
        Language("ja", "Japanese", "Han|Hiragana|Katakana", "zh", "char"),
        Language("ko", "Korean", "Hangul", "xx"),
        Language("nl", "Dutch"),
        Language("pt", "Portuguese"),
        Language("ro", "Romanian"),
        Language("ru", "Russian", "Cyrillic"),
        Language("th", "Thai", "Thai", None, "char"),  # which has no full stop
        Language("tr", "Turkish"),
        Language("vi", "Vietnamese", pipeline="xx"),
        Language("zh", "Chinese", "Han", sacrebleu="zh"),
    ]
}


def language_of(code: str | None) -> Language:
    """A region, as in de-AT, makes no difference."""
    if (plain := re.split("[-_]", (code or "en").lower())[0]) not in LANGUAGES:
        raise unknown_name("language", str(code), LANGUAGES)
    return LANGUAGES[plain]


def script_warning(language: Language, what: str, texts: Sequence[str]) -> str | None:
    """It looks at a few hundred of the texts."""
    sample = [text[:500] for text in texts[:: len(texts) // 200 + 1]]
    if not language.is_foreign(sample):
        return None
    fitting = [code for code, other in LANGUAGES.items() if not other.is_foreign(sample)]
    return (
        f"The {what} aren't in the script of {language.name}, so their tokens are likely wrong. "
        f"Name their language with --language: {', '.join(fitting or LANGUAGES)}."
    )


@lru_cache(maxsize=1 << 17)
def _split(chunk: str) -> tuple[str, ...]:
    international, characters = _tokenizers()
    parts = international(f" {chunk} ").split()
    if len(parts) > 1:  # a part may split further once it stands alone, as on a second pass
        return tuple(token for part in parts for token in _split(part))
    pieces = characters(chunk)
    return tuple(token for piece in pieces for token in _split(piece)) if pieces[1:] else (chunk,)


@cache
def _tokenizers() -> tuple[Any, Any]:
    import regex
    from sacrebleu.tokenizers.tokenizer_intl import TokenizerV14International

    unspaced = regex.compile(rf"(?=[{_UNSPACED}])\X|[^{_UNSPACED}]+")
    return TokenizerV14International(), unspaced.findall  # type: ignore[no-untyped-call]


@lru_cache(maxsize=64)
def _sentence_spans(pipeline: str | None, text: str) -> tuple[Span, ...]:
    found = _sentencizer(pipeline)(text).sents if pipeline else ()
    spans = [(each.start_char, each.end_char) for each in found] or [(0, len(text))]
    chunks = (list(CHUNK.finditer(text, *span)) for span in spans)
    return tuple((each[0].start(), each[-1].end()) for each in chunks if each)


@cache
def _stop_words(language: Language) -> frozenset[str]:
    listed = import_module(f"spacy.lang.{language.code}.stop_words").STOP_WORDS
    return frozenset(map(language.fold, listed))


@cache
def _sentencizer(pipeline: str) -> Any:
    import spacy

    (made := spacy.blank(pipeline)).add_pipe("sentencizer")
    return made
