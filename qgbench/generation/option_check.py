"""Whether a wrong option is wrong: neither the answer by another name, nor another right answer."""

import math
import re
from collections.abc import Sequence
from functools import cached_property

import torch

from qgbench.generation.evidence import Evidence, answer_sentence
from qgbench.generation.meanings import Meanings
from qgbench.generation.numbers import pattern_of
from qgbench.generation.question import Question
from qgbench.generation.sameness import is_same, stems
from qgbench.metrics.extractive_qa import Belief, Reader
from qgbench.metrics.generative_qa import GenerativeReader
from qgbench.metrics.qa_consistency import EXTRACTIVE, GENERATIVE

# Chosen with `scripts/wrong_options.py --tuning`.
SUPPORTED = 0.02  # the reader's belief in an option, above which it may be right
SUPPORTED_ELSEWHERE = 0.2  # outside the question's paragraph, where few right answers stand
SYNONYMOUS = 0.85  # the cosine with the answer
APPROVED = 0.2  # Flan-T5's probability of "yes" for an option that may reword the text

_SHORTEST_REWORDING = 3  # in words
_LONGEST_PASSAGE = 1500  # in characters, so that the question stays within Flan-T5's window
_IS_IT_RIGHT = "{}\n\nQuestion: {}\nAnswer: {}\n\nIs this answer correct? Yes or no?"


def is_plainly_right(question: Question, option: str) -> bool:
    """Tell whether an option is spelt like the answer, or stands in its sentence, as in a list."""
    return is_same(option, question["answer"]) or stems(option) <= stems(answer_sentence(question))


class OptionCheck:
    """Its models are loaded when an option first needs them."""

    def __init__(self, device: torch.device) -> None:
        self._device = device

    @cached_property
    def meanings(self) -> Meanings:
        return Meanings(self._device)

    @cached_property
    def _reader(self) -> Reader:
        return Reader.trained(EXTRACTIVE, self._device)

    def wrong(
        self, question: Question, options: Sequence[str], evidence: Evidence, are_keys: bool = False
    ) -> list[str]:
        """Keep the options that nothing shows to be right.

        Those that `are_keys`, a table's cells or names in code, differ however alike they look.
        """
        options = [option for option in options if not is_plainly_right(question, option)]
        if not are_keys:
            options = self._unlike(question["answer"], options)
        # Each sentence is read alone, or the answer would outshine a second right one.
        readings = [
            (option, mention)
            for option in options
            for mention in evidence.about(_telling(option, question), question, are_keys)
        ]
        sentences = [mention.sentence for _, mention in readings]
        asked = [question["question"]] * len(sentences)
        beliefs = self._reader.beliefs(asked, sentences) if readings else []
        supported = {
            option
            for (option, mention), belief in zip(readings, beliefs, strict=True)
            if support(_telling(option, question), belief)
            > (SUPPORTED if mention.is_near else SUPPORTED_ELSEWHERE)
        }
        return [
            option
            for option in options
            if option not in supported
            and not (_may_reword(option, question, evidence) and self._approves(question, option))
        ]

    @torch.inference_mode()
    def _approves(self, question: Question, option: str) -> bool:
        """Ask Flan-T5, since the reader finds only an answer that has the text's own words."""
        judge = GenerativeReader(GENERATIVE, self._device)
        start = max(0, (question["answer_start"] or 0) - _LONGEST_PASSAGE // 2)
        passage = question["context"][start : start + _LONGEST_PASSAGE]
        prompt = _IS_IT_RIGHT.format(passage, question["question"], option)
        ids = judge.tokenizer(prompt, return_tensors="pt", verbose=False).input_ids.to(self._device)
        logits = judge.network(ids, decoder_input_ids=ids.new_zeros(1, 1)).logits[0, 0]
        replies = [judge.tokenizer(word).input_ids[0] for word in ("yes", "Yes", "no", "No")]
        return bool(logits[replies].softmax(0)[:2].sum() >= APPROVED)

    def _unlike(self, answer: str, options: Sequence[str]) -> list[str]:
        """Leave out synonyms. Numbers that differ are near in meaning, and yet not the same."""
        cosines = self.meanings.cosines(answer, options) if options else []
        return [
            option
            for option, cosine in zip(options, cosines, strict=True)
            if cosine < SYNONYMOUS or _numbers(option) != _numbers(answer)
        ]


def _may_reword(option: str, question: Question, evidence: Evidence) -> bool:
    """Tell whether an option is neither the document's, nor the answer with another number."""
    is_made = pattern_of(option) == pattern_of(question["answer"])
    return len(option.split()) >= _SHORTEST_REWORDING and not (is_made or evidence.quotes(option))


def _numbers(text: str) -> set[str]:
    return {stem for stem in stems(text) if re.match(r"\d", stem)}


def _telling(option: str, question: Question) -> frozenset[str]:
    """Give the stems that set an option apart from the answer and the question."""
    own = stems(option) - stems(question["answer"])
    return own - stems(question["question"]) or own


def support(ours: frozenset[str], belief: Belief) -> float:
    """Weigh the reader's spans by how far each lies within these stems, or they within it."""
    found = sum(
        share * len(ours & stems(span)) / max(1, min(len(ours), len(stems(span))))
        for span, share in belief.spans
    )
    return found * (1 + math.tanh(belief.log_odds / 8)) / 2  # as qa-consistency tempers the odds
