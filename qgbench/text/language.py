"""What a language decides: its tokens, sentences, case and question words."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from qgbench.base.errors import unknown_name
from qgbench.text import international, normalize, question_words, sentences, tokens
from qgbench.text.tokens import Span


@dataclass(frozen=True)
class Language:
    """A language whose tokens are sacreBLEU's international ones, and its sentences spaCy's."""

    code: str
    name: str
    script: str = "Latin"  # Unicode's name for it; several have | between them
    pipeline: str | None = ""  # spaCy's, if not `code`. With None, a paragraph is one sentence
    sacrebleu: str = "13a"  # the tokeniser for that package's own BLEU

    @property
    def is_english(self) -> bool:
        return self.code == "en"

    @property
    def is_spaced(self) -> bool:
        """Whether spaces part its words. If not, a token is one character."""
        return self.sacrebleu == "13a"

    @property
    def tokens_name(self) -> str:
        """The name of its normal form in a signature. Scores of two forms don't compare."""
        if self.is_english:
            return "ptb-lower"
        return "intl-fold" if self.is_spaced else "char-fold"

    @property
    def has_question_words(self) -> bool:
        return self.code in question_words.PATTERNS

    @cached_property
    def stop_words(self) -> frozenset[str]:
        """spaCy's stop words, folded. An unlisted language has none."""
        listed = set() if self == OTHER else international.stop_words(self.code)
        return frozenset(map(self.fold, listed))

    def token_spans(self, text: str) -> list[Span]:
        """Find where each token starts and ends."""
        return international.token_spans(text)

    def tokenize(self, text: str) -> list[str]:
        """Split a text into tokens, each a slice of it."""
        return [text[start:end] for start, end in self.token_spans(text)]

    def fold(self, text: str, form: Literal["NFC", "NFKC"] = "NFKC") -> str:
        """Remove the differences of case and of Unicode form, by default full-width marks too."""
        text = unicodedata.normalize(form, text)
        if self.code == "tr":
            text = text.replace("I", "ı").replace("İ", "i")
        return unicodedata.normalize(form, text.casefold())

    def normalize(self, text: str) -> str:
        """Give the form in which questions are scored. Normalising twice changes nothing."""
        return " ".join(self.tokenize(self.fold(text)))

    def normalize_as_written(self, text: str) -> str:
        """Give the scored form of a text in which nothing that a tokeniser did is undone."""
        return " ".join(self.tokenize(self.fold(text, "NFC")))

    def sentence_spans(self, text: str) -> Sequence[Span]:
        """Find where each sentence starts and ends."""
        pipeline = self.code if self.pipeline == "" else self.pipeline
        return international.sentence_spans(pipeline, text)

    def passage_span(self, paragraph: str, start: int, end: int) -> Span:
        """Find the run of sentences that covers `paragraph[start:end]`."""
        touched = [s for s in self.sentence_spans(paragraph) if s[0] < end and start < s[1]]
        return min(start, touched[0][0]), max(end, touched[-1][1])

    def question_type(self, question: str, keyword_queries: bool) -> str:
        """Give the type of a normalised question, by its English name."""
        return question_words.question_type(question, keyword_queries, self.code)

    def is_foreign(self, texts: Sequence[str]) -> bool:
        """Whether the texts are plainly in another script. Names in Latin letters are usual."""
        import regex

        text = "".join(texts)
        own_letter = "|".join(rf"\p{{{name}}}" for name in self.script.split("|"))
        least_share = 0.5 if self.script == "Latin" else 0.1
        return len(regex.findall(own_letter, text)) < least_share * sum(map(str.isalpha, text))


class English(Language):
    """English, with the Penn Treebank's tokens, as the papers have them."""

    def token_spans(self, text: str) -> list[Span]:
        return tokens.token_spans(text)

    def normalize(self, text: str) -> str:
        return normalize.normalize(text)

    def normalize_as_written(self, text: str) -> str:
        return normalize.normalize_as_written(text)

    def sentence_spans(self, text: str) -> Sequence[Span]:
        return sentences.sentence_spans(text)


ENGLISH = English("en", "English")
OTHER = Language("other", "an unlisted language", pipeline="xx")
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
        Language("ja", "Japanese", "Han|Hiragana|Katakana", pipeline="zh", sacrebleu="char"),
        Language("ko", "Korean", "Hangul", pipeline="xx"),
        Language("nl", "Dutch"),
        Language("pt", "Portuguese"),
        Language("ro", "Romanian"),
        Language("ru", "Russian", "Cyrillic"),
        Language("th", "Thai", "Thai", pipeline=None, sacrebleu="char"),  # which has no full stop
        Language("tr", "Turkish"),
        Language("vi", "Vietnamese", pipeline="xx"),
        Language("zh", "Chinese", "Han", sacrebleu="zh"),
        OTHER,
    ]
}


def language_of(code: str | None) -> Language:
    """Look a language up by its code. None is English, and a region, as in de-AT, is ignored."""
    plain = re.split("[-_]", (code or "en").lower())[0]
    if plain not in LANGUAGES:
        raise unknown_name("language", str(code), LANGUAGES)
    return LANGUAGES[plain]
