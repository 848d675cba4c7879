"""Rows as UniLM sees them: [CLS] passage [SEP] answer [SEP], then question [SEP], in WordPieces.

With WT the words are roots, and the types have ids of their own after the last WordPiece.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from functools import lru_cache
from itertools import chain, groupby
from typing import Annotated, Literal

from annotated_types import Gt, Le

from qgbench.annotate.transform import TAG_OF_TYPE, interleave, restore_words, split_untagged
from qgbench.base.errors import QGBenchError
from qgbench.base.validation import Natural, Positive
from qgbench.models.base import PAD, UNK, Codec, Example, Row, Tables
from qgbench.models.copying import copy_slots
from qgbench.models.pretrained import RANDOM, PretrainedSettings, read_tokenizer
from qgbench.models.tiny import tiny_bert
from qgbench.models.unilm.bert import BertShape
from qgbench.models.unilm.weights import describe_bert
from qgbench.models.vocabulary import by_frequency, window
from qgbench.text.detokenize import detokenize
from qgbench.text.rejoin import rejoin
from qgbench.text.tokens import tokenize

# Pieces that pretraining never saw, and that are free to mean "the answer starts" and "ends".
ANSWER_MARKS = "[unused1]", "[unused2]"

# A type's embedding starts as the mean of these pieces'.
_TYPE_EXAMPLES = {
    "##ing": "##ing being", "##vs": "##s does", "##ed": "##ed did", "##edp": "##ed been",
    "##ns": "##s things", "##jer": "##er larger", "##jest": "##est largest",
    "##ver": "##er more", "##vest": "##est most",
}  # fmt: skip


@dataclass(frozen=True)
class UniLMSettings(PretrainedSettings):
    word_transformation: bool
    output_words: Positive
    layers: Natural  # the first so many; 0 is all
    mask_rate: Annotated[float, Gt(0), Le(1)]
    masking: Literal["in-place", "beside"]
    mark_answer: bool = False  # the answer stands between two marks in the passage


class UniLMCodec(Codec):
    def __init__(self, settings: UniLMSettings, tables: Tables) -> None:
        self.settings = settings
        self.shape = BertShape(**tables["shape"])
        self.tokenizer = read_tokenizer(tables["tokenizer"])
        types = list(TAG_OF_TYPE) if settings.word_transformation else []
        self.types = len(types)
        size = self.shape.vocabulary
        pieces = [self.tokenizer.id_to_token(index) or "[UNK]" for index in range(size)]
        self.words = [*pieces, *types]
        self.type_ids = {kind: size + place for place, kind in enumerate(types)}
        ids = self.tokenizer.get_vocab()
        self.first = ids["[CLS]"]
        self.separator = ids["[SEP]"]
        self.mask = ids["[MASK]"]
        self.marks = [ids[mark] for mark in ANSWER_MARKS] if settings.mark_answer else []
        self._word_pieces = lru_cache(1 << 18)(self._split)
        if self.types:
            specials = [PAD, ids["[UNK]"], self.separator]  # at the output ids PAD, UNK and END
            generated = dict.fromkeys([*specials, *self._pieces(tables["output_words"])])
            self.outputs = [*generated, *self.type_ids.values()]
            self._generated = {piece: index for index, piece in enumerate(self.outputs)}
        else:
            self.end = self.separator
            self.unknown = ids["[UNK]"]
            bracketed = (index for index, piece in enumerate(pieces) if re.match(r"\[.+\]", piece))
            self.banned = [index for index in bracketed if index != self.end]

    @classmethod
    def columns_for(cls, settings: UniLMSettings) -> list[str]:
        kinds = ("roots", "types") if settings.word_transformation else ("tokens",)
        words = [f"{side}_{kind}" for side in ("passage", "question") for kind in kinds]
        around = ["paragraph", "passage", "passage_start"] if settings.input == "paragraph" else []
        return [*words, *around, "answer_token_start", "answer_token_end"]

    @classmethod
    def fit(cls, settings: UniLMSettings, rows: Sequence[Row]) -> Tables:
        if settings.weights == RANDOM:
            words = (_words(settings, row, s) for row in rows for s in ("passage", "question"))
            shape, tokenizer = tiny_bert(by_frequency(words))
        else:
            shape, tokenizer = describe_bert(settings.weights)
        if settings.layers > shape.layers:
            raise QGBenchError(f"{settings.weights} has only {shape.layers} layers. Lower layers.")
        if settings.max_source + settings.max_target > shape.positions:
            raise QGBenchError(
                f"{settings.weights} has only {shape.positions} positions. Lower max_source, so "
                "that it fits together with max_target."
            )
        if settings.mark_answer and not set(ANSWER_MARKS) <= tokenizer["model"]["vocab"].keys():
            raise QGBenchError(
                f"{settings.weights} lacks the pieces {' and '.join(ANSWER_MARKS)}, which mark "
                "the answer. Pass --set mark_answer=false."
            )
        asked = []
        if settings.word_transformation:
            asked = by_frequency(row["question_roots"] for row in rows)[: settings.output_words]
        return {"shape": asdict(shape), "tokenizer": tokenizer, "output_words": asked}

    def encode(self, row: Row) -> Example:
        before, answer, after = map(self._pieces, self._context(row))
        room = self.settings.max_source - 3  # less [CLS] and two [SEP]
        marked = [*self.marks[:1], *answer, *self.marks[1:]]
        passage = before + marked + after
        answer = answer[: (room - len(self.marks)) // 2]
        answer_end = len(before) + len(answer) + len(self.marks)
        passage = passage[window(len(passage), len(before), answer_end, room - len(answer))]
        source = [self.first, *passage, self.separator, *answer, self.separator]
        question = self._pieces(_words(self.settings, row, "question"))
        question = [*question[: self.settings.max_target - 1], self.separator]
        if not self.types:
            return {"source": source, "question": question, "target": question}
        slots = copy_slots(source, self._generated) | dict.fromkeys(self.marks, PAD)

        def output_ids(pieces: list[int]) -> list[int]:
            return [self._generated.get(piece, slots.get(piece, UNK)) for piece in pieces]

        copies = [PAD, *output_ids(passage), *[PAD] * (len(answer) + 2)]
        target = output_ids(question)
        return {"source": source, "question": question, "target": target, "copies": copies}

    def decode(self, row: Row, ids: Sequence[int]) -> str:
        if self.types:
            pieces = self.outputs + self.example(row)["source"]
            ids = [pieces[index] for index in ids]
        return self.restore(row, ids)

    def restore(self, row: Row, pieces: Sequence[int]) -> str:
        """Natural text for WordPieces and types."""
        passage = (word for word in chain(*self._context(row)) if not word.isalnum())
        compounds = {self._parts(self._pieces([w])): w for w in passage if w not in self.type_ids}
        tokens: list[str] = []
        for are_types, run in groupby(pieces, lambda piece: piece >= self.shape.vocabulary):
            if are_types:
                tokens += [self.words[piece] for piece in run]
            else:
                tokens += rejoin(self._parts(run), compounds)
        return detokenize(restore_words(tokens))

    def type_examples(self) -> dict[int, list[int]]:
        """For each type's id, the pieces that its embedding starts from."""
        vocabulary = self.tokenizer.get_vocab()
        examples = {
            index: [vocabulary[p] for p in _TYPE_EXAMPLES[kind].split() if p in vocabulary]
            for kind, index in self.type_ids.items()
        }
        return {index: pieces for index, pieces in examples.items() if len(pieces) > 1}

    def _context(self, row: Row) -> tuple[list[str], list[str], list[str]]:
        """The words before, in and after the answer."""
        start, end = row["answer_token_start"], row["answer_token_end"]
        parts = slice(start), slice(start, end), slice(end, None)
        before, answer, after = (_words(self.settings, row, "passage", part) for part in parts)
        if self.settings.input == "paragraph":
            paragraph = row["paragraph"]
            first = row["passage_start"]
            before = self._untagged(paragraph[:first]) + before
            after = after + self._untagged(paragraph[first + len(row["passage"]) :])
        return before, answer, after

    def _untagged(self, text: str) -> list[str]:
        if not self.types:
            return tokenize(text)
        return [part for token in tokenize(text) for part in split_untagged(token) if part]

    def _pieces(self, words: Iterable[str]) -> list[int]:
        return list(chain.from_iterable(map(self._word_pieces, words)))

    def _split(self, word: str) -> list[int]:
        if word in self.type_ids:
            return [self.type_ids[word]]
        return list(self.tokenizer.encode(word, add_special_tokens=False).ids)

    def _parts(self, pieces: Iterable[int]) -> tuple[str, ...]:
        """Join WordPieces into words. Punctuation stays apart, since its spacing is lost."""
        text = "".join(f" {self.words[piece]}" for piece in pieces)
        return tuple(text.replace(" ##", "").split())


def _words(settings: UniLMSettings, row: Row, side: str, part: slice = slice(None)) -> list[str]:
    if settings.word_transformation:
        return interleave(row[f"{side}_roots"][part], row[f"{side}_types"][part])
    return list(row[f"{side}_tokens"][part])
