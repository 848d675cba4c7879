"""How likely an instruction-tuned encoder-decoder is to give a certain answer."""

from collections.abc import Sequence

import torch

from qgbench.metrics.neural import by_length, in_parts, load, padded
from qgbench.text.excerpt import answer_place, excerpt

PROMPT = "Answer from the passage.\n\nPassage: {}\n\nQuestion: {}"
WINDOW, LONGEST_ANSWER = 512, 64  # in pieces
_LONGEST_QUESTION = 400  # in characters
Triple = tuple[str, str, str]  # a question, a passage and an answer


class GenerativeReader:
    def __init__(self, model: str, device: torch.device | None = None) -> None:
        from transformers import AutoModelForSeq2SeqLM

        self.name, self.network, self.tokenizer, _ = load(AutoModelForSeq2SeqLM, model, device)

    def log_probabilities(self, triples: Sequence[Triple]) -> list[float]:
        """For each answer, the mean over its pieces and its ending there."""
        found: dict[Triple, float] = {}
        for part in in_parts("Weighing answers", list(dict.fromkeys(triples))):
            found |= zip(part, self._read(part), strict=True)
        return [found[triple] for triple in triples]

    def _prompt(self, question: str, passage: str, answer: str) -> list[int]:
        def encode(start: int, end: int) -> list[int]:
            text = PROMPT.format(passage[start:end], question[:_LONGEST_QUESTION])
            return list(self.tokenizer(text, verbose=False).input_ids)

        kept = excerpt(passage, answer_place(passage, answer), lambda *s: len(encode(*s)) <= WINDOW)
        return encode(*kept)[-WINDOW:]

    @torch.inference_mode()
    def _read(self, triples: Sequence[Triple]) -> list[float]:
        prompts, device = [self._prompt(*triple) for triple in triples], self.network.device
        answers = self.tokenizer(text_target=[a for *_, a in triples], verbose=False).input_ids
        found: dict[int, float] = {}
        for batch in by_length(list(map(len, prompts)), device):
            ids, real = padded([prompts[at] for at in batch], 0, device)
            target, counted = padded([answers[at][:LONGEST_ANSWER] for at in batch], 0, device)
            log_p = self.network(ids, real, labels=target, use_cache=False).logits.log_softmax(-1)
            given = log_p.gather(2, target[..., None])[..., 0]
            means = given.where(counted, 0).sum(1) / counted.sum(1)
            found |= zip(batch, means.tolist(), strict=True)
        return [found[at] for at in range(len(triples))]
