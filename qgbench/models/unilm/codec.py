"""Rows as UniLM sees them: [CLS] passage [SEP] answer [SEP], then question [SEP], in WordPieces.

With WT the words are roots, and the types have ids of their own after the last WordPiece. The
answer mask is [MASK].
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from functools import lru_cache
from itertools import chain, groupby
from typing import Annotated, Any, Literal

from annotated_types import Gt, Le

from qgbench.annotate.masking import MASK
from qgbench.annotate.transform import TAG_OF_TYPE
from qgbench.base.errors import QGBenchError
from qgbench.base.validation import Natural, Positive
from qgbench.models.base import PAD, UNK, Example, Row, Tables
from qgbench.models.changes.codec import Changer, ChangingCodec, fit_features, own_symbols
from qgbench.models.changes.switches import without_types
from qgbench.models.changes.words import Word, texts
from qgbench.models.copying import copy_slots
from qgbench.models.pretrained import RANDOM, PretrainedSettings, read_tokenizer
from qgbench.models.tiny import tiny_bert
from qgbench.models.unilm.bert import BertShape
from qgbench.models.unilm.weights import describe_bert
from qgbench.models.vocabulary import by_frequency, window
from qgbench.text.detokenize import detokenize
from qgbench.text.rejoin import rejoin

# Pieces that pretraining never saw, and that are free to mean "the answer starts" and "ends".
ANSWER_MARKS = "[unused1]", "[unused2]"

_NO_WORD = Word("")

# A type's embedding starts as the mean of these pieces'.
_TYPE_EXAMPLES = {
    "##ing": "##ing being", "##vs": "##s does", "##ed": "##ed did", "##edp": "##ed been",
    "##ns": "##s things", "##jer": "##er larger", "##jest": "##est largest",
    "##ver": "##er more", "##vest": "##est most",
}  # fmt: skip


@dataclass(frozen=True)
class UniLMSettings(PretrainedSettings):
    output_words: Positive
    layers: Natural  # the first so many; 0 is all
    mask_rate: Annotated[float, Gt(0), Le(1)]
    masking: Literal["in-place", "beside"]
    mark_answer: bool = False  # the answer stands between two marks in the passage


class UniLMCodec(ChangingCodec):
    def __init__(self, settings: UniLMSettings, tables: Tables) -> None:
        super().__init__(settings, tables)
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
            self.piece_counts = tables.get("piece_counts", {})
            self.end = self.separator
            self.unknown = ids["[UNK]"]
            bracketed = (index for index, piece in enumerate(pieces) if re.match(r"\[.+\]", piece))
            self.banned = [index for index in bracketed if index != self.end]

    @classmethod
    def fit(cls, settings: UniLMSettings, rows: Sequence[Row]) -> Tables:
        in_sentence = Changer(replace(settings, input="sentence")).unmasked
        if settings.weights == RANDOM:
            changed = map(in_sentence, rows)
            words = (texts([*each.passage, *each.question]) for each in changed)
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
        questions = (texts(without_types(in_sentence(row).question)) for row in rows)
        if settings.word_transformation:
            outputs: Tables = {"output_words": by_frequency(questions)[: settings.output_words]}
        else:
            outputs = {"piece_counts": _count_pieces(tokenizer, questions)}
        return {
            "shape": asdict(shape),
            "tokenizer": tokenizer,
            **outputs,
            **fit_features(settings, map(Changer(settings).unmasked, rows)),
            **own_symbols(settings, rows),
        }

    def encode(self, row: Row) -> Example:
        words = self.changed(row)
        parts = words.before, words.inside, words.after, words.answer
        before, inside, after, answer = map(self._with_owners, parts)
        first, separator, *marks = (
            (i, _NO_WORD) for i in (self.first, self.separator, *self.marks)
        )
        room = self.settings.max_source - 3  # less [CLS] and two [SEP]
        longest = (room - len(marks)) // 2
        passage = [*before, *marks[:1], *inside, *marks[1:], *after]
        answer = answer[:longest]
        end = len(before) + min(len(inside), longest) + len(marks)
        passage = passage[window(len(passage), len(before), end, room - len(answer))]
        ids, owners = zip(first, *passage, separator, *answer, separator, strict=True)
        source = list(ids)
        question = self._pieces(texts(words.question))
        question = [*question[: self.settings.max_target - 1], self.separator]
        example = {"source": source, "question": question, "target": question}
        if self.types:
            example |= self._as_outputs(source, len(passage), question)
        return example | self.encode_features(owners)

    def _as_outputs(self, source: list[int], passage: int, question: list[int]) -> Example:
        """Give the ids of the three-way decoder, which copies only the passage's own pieces."""
        slots = copy_slots(source[: passage + 1], self._generated)
        slots |= dict.fromkeys([*self.marks, self.mask], PAD)

        def output_ids(pieces: list[int]) -> list[int]:
            return [self._generated.get(piece, slots.get(piece, UNK)) for piece in pieces]

        copies = [PAD, *output_ids(source[1 : passage + 1]), *[PAD] * (len(source) - passage - 1)]
        return {"target": output_ids(question), "copies": copies}

    def decode(self, row: Row, ids: Sequence[int]) -> str:
        if self.types:
            pieces = self.outputs + self.example(row)["source"]
            ids = [pieces[index] for index in ids]
        return self.restore(row, ids)

    def restore(self, row: Row, pieces: Sequence[int]) -> str:
        """Natural text for WordPieces and types."""
        words = self.changer.unmasked(row)
        passage = (word for word in (*texts(words.passage), *self.symbols) if not word.isalnum())
        compounds = {self._parts(self._pieces([w])): w for w in passage if w not in self.type_ids}
        tokens: list[str] = []
        for are_types, run in groupby(pieces, lambda piece: piece >= self.shape.vocabulary):
            if are_types:
                tokens += [self.words[piece] for piece in run]
            else:
                tokens += rejoin(self._parts(run), compounds)
        return detokenize(self.undone(words, tokens))

    def type_examples(self) -> dict[int, list[int]]:
        """For each type's id, the pieces that its embedding starts from."""
        vocabulary = self.tokenizer.get_vocab()
        examples = {
            index: [vocabulary[p] for p in _TYPE_EXAMPLES[kind].split() if p in vocabulary]
            for kind, index in self.type_ids.items()
        }
        return {index: pieces for index, pieces in examples.items() if len(pieces) > 1}

    def _with_owners(self, words: Iterable[Word]) -> list[tuple[int, Word]]:
        return [(piece, word) for word in words for piece in self._word_pieces(word.text)]

    def _pieces(self, words: Iterable[str]) -> list[int]:
        return list(chain.from_iterable(map(self._word_pieces, words)))

    def _split(self, word: str) -> list[int]:
        if word == MASK:
            return [self.mask]
        if word in self.type_ids:
            return [self.type_ids[word]]
        return list(self.tokenizer.encode(word, add_special_tokens=False).ids)

    def _parts(self, pieces: Iterable[int]) -> tuple[str, ...]:
        """Join WordPieces into words. Punctuation stays apart, since its spacing is lost."""
        text = "".join(f" {self.words[piece]}" for piece in pieces)
        return tuple(text.replace(" ##", "").split())


def _count_pieces(tokenizer: dict[str, Any], questions: Iterable[list[str]]) -> dict[str, int]:
    encode = read_tokenizer(tokenizer).encode
    split = (encode(" ".join(words), add_special_tokens=False).tokens for words in questions)
    return dict(Counter(piece for pieces in split for piece in (*pieces, "[SEP]")))
