"""Prompts as a Hugging Face tokeniser's ids."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from qgbench.base.errors import QGBenchError
from qgbench.models.base import Example, Row, SearchCodec
from qgbench.models.pretrained import end_id
from qgbench.models.prompted.prompts import COLUMNS, Messages, Prompts, PromptSettings, as_text

# Some chat templates put today's date into the prompt. They get this day, which is the one that
# Llama 3's assume without a clock, so that a run has the same prompts whenever it is made.
PROMPT_DATE = datetime(2024, 7, 26)
_DATE_FILTERS = "".join(
    f" | replace('%{code}', '{PROMPT_DATE.strftime(f'%{code}')}')" for code in "aAbBdeFHImMpSTyY"
)
# A template can be given no function of ours, but a macro hides the one that reads the clock.
_STOPPED_CLOCK = (
    "{% macro strftime_now(format) %}{{ format | replace('%-', '%')"
    + _DATE_FILTERS
    + " }}{% endmacro %}"
)


class PromptCodec(SearchCodec):
    banned = ()
    needs_spans = False

    def __init__(
        self, settings: PromptSettings, examples: Sequence[Row], tokenizer: Any, runs_on: bool
    ) -> None:
        self.settings = settings
        self.tokenizer = tokenizer
        self._runs_on = runs_on
        end = end_id(tokenizer)
        if end is None:
            raise QGBenchError(
                f"The tokeniser of {settings.weights} has no end token. Choose another model."
            )
        self.end = end
        self.prompts = Prompts(settings, examples, lambda messages: len(self._ids(messages)))

    @classmethod
    def columns_for(cls, settings: Any) -> Sequence[str]:
        return COLUMNS

    def _ids(self, messages: Messages) -> list[int]:
        if not self.tokenizer.chat_template:
            return list(self.tokenizer(as_text(messages), verbose=False).input_ids)
        try:
            encoded = self.tokenizer.apply_chat_template(
                messages,
                chat_template=_STOPPED_CLOCK + self.tokenizer.get_chat_template(),
                add_generation_prompt=True,
                return_dict=True,
                tokenizer_kwargs={"verbose": False},
                enable_thinking=False,
            )
        except Exception as error:  # a template is a program, and may fail in any way
            raise QGBenchError(
                f"The chat template of {self.settings.weights} refuses the prompt: {error}. If it "
                "takes no system message, move the setting `system` into the template."
            ) from None
        return list(encoded["input_ids"])

    def encode(self, row: Row) -> Example:
        messages, cut = self.prompts.of(row)
        ids = self._ids(messages)
        return {"source": ids, "real_source": [1] * len(ids), "cut": [cut]}

    def is_cut(self, row: Row, example: Example) -> bool:
        return bool(example["cut"][0])

    def decode(self, row: Row, ids: Sequence[int]) -> str:
        reply = self.tokenizer.decode(list(ids), skip_special_tokens=True)
        return self.prompts.question(reply, self._runs_on)
