"""Prompts as a Hugging Face tokeniser's ids."""

from collections.abc import Sequence
from typing import Any

from qgbench.base.errors import QGBenchError
from qgbench.models.base import Example, Row, SearchCodec
from qgbench.models.prompted.prompts import COLUMNS, Messages, Prompts, PromptSettings, as_text


class PromptCodec(SearchCodec):
    banned, needs_spans = (), False

    def __init__(
        self, settings: PromptSettings, examples: Sequence[Row], tokenizer: Any, runs_on: bool
    ) -> None:
        self.settings, self.tokenizer, self._runs_on = settings, tokenizer, runs_on
        self.end = tokenizer.sep_token_id if tokenizer.eos_token is None else tokenizer.eos_token_id
        self.prompts = Prompts(settings, examples, lambda messages: len(self._ids(messages)))

    @classmethod
    def columns_for(cls, settings: Any) -> Sequence[str]:
        return COLUMNS

    def _ids(self, messages: Messages) -> list[int]:
        from jinja2 import TemplateError

        tokenizer = self.tokenizer
        if not tokenizer.chat_template:
            return list(tokenizer(as_text(messages), verbose=False).input_ids)
        try:
            text = tokenizer.apply_chat_template(
                messages, tokenize=False, add_generation_prompt=True, enable_thinking=False
            )
        except TemplateError as error:
            raise QGBenchError(
                f"The chat template of {self.settings.weights} refuses the prompt: {error}. "
                "Move the setting `system` into the template."
            ) from None
        return list(tokenizer(text, add_special_tokens=False, verbose=False).input_ids)

    def encode(self, row: Row) -> Example:
        messages, cut = self.prompts.of(row)
        ids = self._ids(messages)
        return {"source": ids, "real_source": [1] * len(ids), "cut": [cut]}

    def is_cut(self, row: Row, example: Example) -> bool:
        return bool(example["cut"][0])

    def decode(self, row: Row, ids: Sequence[int]) -> str:
        reply = self.tokenizer.decode(list(ids), skip_special_tokens=True)
        return self.prompts.question(reply, self._runs_on)
