"""A Hugging Face model as a judge, whose score weighs each verdict by its probability."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor

from qgbench.base.errors import QGBenchError
from qgbench.io.hub import load_config
from qgbench.metrics.judge.rubric import SCORES
from qgbench.metrics.neural import by_length, load_once, padded

_LONGEST_PROMPT = 2048  # pieces, for a model such as T5 that states no limit
_PROMPTS_AT_ONCE = 512


class LocalJudge:
    """Reads an instruction-tuned model's probabilities for the first piece of its reply."""

    def __init__(self, model: str) -> None:
        from transformers import AutoModelForCausalLM, AutoModelForSeq2SeqLM

        config = load_config(model)
        kind = AutoModelForSeq2SeqLM if config.is_encoder_decoder else AutoModelForCausalLM
        loaded = load_once(kind, model, exact=True)
        if loaded.untrained:
            raise QGBenchError(f"{model} can't write text. Give --judge-model a language model.")
        self.name = self.identity = loaded.name
        self.last_refusal: str | None = None
        self._network = loaded.network
        self._tokenizer = loaded.tokenizer
        self._longest = getattr(config, "max_position_embeddings", _LONGEST_PROMPT)
        self._verdict_ids = [self._first_pieces(word) for word in SCORES]

    def score(self, reply: str) -> float | None:
        """Read a saved reply, which is the score itself."""
        return float(reply)

    @torch.inference_mode()
    def ask(self, prompts: Sequence[str], save: Callable[[str, str], None]) -> None:
        """Save the score for each prompt that fits the model."""
        for first in range(0, len(prompts), _PROMPTS_AT_ONCE):
            rows = {text: self._ids(text) for text in prompts[first : first + _PROMPTS_AT_ONCE]}
            fitting = [text for text, ids in rows.items() if len(ids) <= self._longest]
            if len(fitting) < len(rows):
                self.last_refusal = f"reads at most {self._longest:,} pieces"
            for batch in by_length([len(rows[text]) for text in fitting], self._network.device):
                scores = self._scores([rows[fitting[at]] for at in batch])
                for at, score in zip(batch, scores, strict=True):
                    save(fitting[at], repr(score))

    def _ids(self, prompt: str) -> list[int]:
        tokenizer = self._tokenizer
        if not tokenizer.chat_template:
            return list(tokenizer(prompt, verbose=False).input_ids)
        chat = tokenizer.apply_chat_template(
            [{"role": "user", "content": prompt}],
            tokenize=False,
            add_generation_prompt=True,
            enable_thinking=False,
        )
        return list(tokenizer(chat, add_special_tokens=False, verbose=False).input_ids)

    def _first_pieces(self, word: str) -> list[int]:
        """List the pieces with which the model may start to write a word."""
        forms = [word, word.capitalize(), f" {word}", f" {word.capitalize()}"]
        encoded = self._tokenizer(forms, add_special_tokens=False).input_ids
        return sorted({ids[0] for ids in encoded if self._tokenizer.decode(ids[:1]).strip()})

    def _scores(self, rows: Sequence[list[int]]) -> list[float]:
        logits = self._next_logits(rows)  # [B, V]
        by_verdict = torch.stack([logits[:, ids].logsumexp(1) for ids in self._verdict_ids], 1)
        scores = by_verdict.softmax(1).cpu() @ torch.tensor(list(SCORES.values()))
        return list(scores.tolist())

    def _next_logits(self, rows: Sequence[list[int]]) -> Tensor:
        network = self._network
        ids, real = padded(rows, 0, network.device)
        if network.config.is_encoder_decoder:
            starts = torch.full_like(ids[:, :1], network.generation_config.decoder_start_token_id)
            output = network(ids, attention_mask=real, decoder_input_ids=starts, use_cache=False)
            first: Tensor = output.logits[:, 0]
            return first
        # Padding comes after each prompt, where a causal model doesn't look.
        ends, own_end = (real.sum(1) - 1).unique(return_inverse=True)
        logits: Tensor = network(ids, logits_to_keep=ends, use_cache=False).logits  # [B, ends, V]
        return logits[torch.arange(len(rows)), own_end]
