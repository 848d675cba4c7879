"""How likely an instruction-tuned encoder-decoder is to give a certain answer."""

from collections.abc import Sequence

import torch

from qgbench.metrics.neural import by_length, in_parts, load_once, padded
from qgbench.text.excerpt import answer_place, excerpt

PROMPT = "Answer from the passage.\n\nPassage: {}\n\nQuestion: {}"
WINDOW = 512  # in pieces
LONGEST_ANSWER = 64  # in pieces
_LONGEST_QUESTION = 400  # in characters
Triple = tuple[str, str, str]  # a question, a passage and an answer


class GenerativeReader:
    """Reads a passage and a question, and weighs the answer that it is shown."""

    def __init__(self, model: str, device: torch.device | None = None) -> None:
        from transformers import AutoModelForSeq2SeqLM

        loaded = load_once(AutoModelForSeq2SeqLM, model, device)
        self.name = loaded.name
        self.network = loaded.network
        self.tokenizer = loaded.tokenizer

    def log_probabilities(self, triples: Sequence[Triple]) -> list[float]:
        """Give each answer's mean log-probability, over its pieces and the end token."""
        found: dict[Triple, float] = {}
        for part in in_parts("Weighing answers", list(dict.fromkeys(triples))):
            found.update(zip(part, self._read(part), strict=True))
        return [found[triple] for triple in triples]

    def _prompt(self, question: str, passage: str, answer: str) -> list[int]:
        def encode(start: int, end: int) -> list[int]:
            text = PROMPT.format(passage[start:end], question[:_LONGEST_QUESTION])
            return list(self.tokenizer(text, verbose=False).input_ids)

        def fits(start: int, end: int) -> bool:
            return len(encode(start, end)) <= WINDOW

        whole = encode(0, len(passage))
        if len(whole) <= WINDOW:
            return whole
        return encode(*excerpt(passage, answer_place(passage, answer), fits))[-WINDOW:]

    @torch.inference_mode()
    def _read(self, triples: Sequence[Triple]) -> list[float]:
        device = self.network.device
        prompts = [self._prompt(*triple) for triple in triples]
        answers = [answer for _, _, answer in triples]
        targets = self.tokenizer(text_target=answers, verbose=False).input_ids
        found: dict[int, float] = {}
        for batch in by_length(list(map(len, prompts)), device):
            ids, real = padded([prompts[at] for at in batch], 0, device)
            target, counted = padded([targets[at][:LONGEST_ANSWER] for at in batch], 0, device)
            logits = self.network(ids, real, labels=target, use_cache=False).logits  # [B, T, V]
            given = logits.float().log_softmax(-1).gather(2, target[..., None])[..., 0]
            means = given.where(counted, 0).sum(1) / counted.sum(1)
            found.update(zip(batch, means.tolist(), strict=True))
        return [found[at] for at in range(len(triples))]
