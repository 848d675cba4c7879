"""A row as a prompt, and a reply as a question."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Annotated, Any, Literal

from annotated_types import Ge

from qgbench.base.errors import QGBenchError
from qgbench.base.validation import Natural, require
from qgbench.text.excerpt import answer_place, excerpt
from qgbench.text.residue import clean_question, first_question
from qgbench.text.tokens import Span

FIELDS = ("passage", "answer", "before", "after")
COLUMNS = ("id", "paragraph", "passage", "passage_start", "answer", "answer_start")
_FIELD = re.compile(r"\{(\w+)\}")  # other braces, as in JSON, are plain text

Message = dict[str, str]
Messages = list[Message]


@dataclass(frozen=True, kw_only=True)
class PromptSettings:
    weights: str
    template: str
    system: str = ""
    input: Literal["sentence", "paragraph"] = "paragraph"
    examples: Natural = 0  # from the train split
    strip: str = ""  # what the model writes before its question
    max_source: Annotated[int, Ge(16)] = 512

    def __post_init__(self) -> None:
        used = set(_FIELD.findall(self.template))
        is_whole = "answer" in used and ("passage" in used or used >= {"before", "after"})
        unknown = ", ".join(f"{{{name}}}" for name in sorted(used - set(FIELDS)))
        require(
            (bool(self.weights), "weights must name a model."),
            (is_whole, "template needs {answer}, and {passage} or both {before} and {after}."),
            (not unknown, f"template has {unknown}, but its fields are {', '.join(FIELDS)}."),
        )

    def flat(self) -> dict[str, Any]:
        return asdict(self)


class Prompts:
    """Fills in the template. `measure` gives a prompt's length, in the unit of `max_source`."""

    def __init__(
        self,
        settings: PromptSettings,
        examples: Sequence[Mapping[str, Any]],
        measure: Callable[[Messages], int],
    ) -> None:
        self.settings = settings
        self._measure = measure
        self._opening = [_message("system", settings.system)] if settings.system else []
        for row in examples:
            text, place = self._text(row)
            reply = f"{settings.strip} {row['question'].strip()}".strip()
            self._opening.append(self._request(text, place, row["answer"], (0, len(text))))
            self._opening.append(_message("assistant", reply))

    def of(self, row: Mapping[str, Any]) -> tuple[Messages, bool]:
        """Give a row's prompt, and whether its passage had to be cut."""
        text, place = self._text(row)
        limit = self.settings.max_source

        def prompt(kept: Span) -> Messages:
            return [*self._opening, self._request(text, place, row["answer"], kept)]

        def fits(start: int, end: int) -> bool:
            return self._measure(prompt((start, end))) <= limit

        kept = excerpt(text, place, fits)
        if kept == place and not fits(*kept):
            raise QGBenchError(
                f"Row {row['id']}: with only its answer for a passage, the prompt's length is "
                f"{self._measure(prompt(kept)):,}, and {limit:,} fit. Raise max_source, or use "
                "fewer examples."
            )
        return prompt(kept), kept != (0, len(text))

    def _text(self, row: Mapping[str, Any]) -> tuple[str, Span]:
        """Give the text to show, and the answer's place in it.

        An answer that isn't a span has an empty place, after the sentence that is most like it.
        """
        whole = self.settings.input == "paragraph"
        text = row["paragraph"] if whole else row["passage"]
        if row["answer_start"] is None:
            _, end = answer_place(text, row["answer"])
            return text, (end, end)
        start = row["answer_start"] if whole else row["answer_start"] - row["passage_start"]
        return text, (start, start + len(row["answer"]))

    def _request(self, text: str, place: Span, answer: str, kept: Span) -> Message:
        start, end = place
        first, last = kept
        gap = " " if start == end else ""
        values = {
            "passage": text[first:last],
            "answer": answer,
            "before": text[first:start] + gap,
            "after": text[end:last],
        }
        return _message("user", _FIELD.sub(lambda found: values[found[1]], self.settings.template))

    def question(self, reply: str, runs_on: bool) -> str:
        """Take the question from a reply. A model that `runs_on` may write more after it."""
        clean = first_question if runs_on else clean_question
        return " ".join(self._without_prefix(clean(self._without_prefix(reply))).split())

    def _without_prefix(self, text: str) -> str:
        if not self.settings.strip.strip():
            return text
        prefix = r"\s+".join(map(re.escape, self.settings.strip.split()))
        return re.sub(rf"(?i)^\s*{prefix}", "", text)


def as_text(messages: Messages) -> str:
    """Join the messages for a model without a chat template."""
    gaps = {"system": "", "user": "\n\n", "assistant": " "}
    return "".join(gaps[each["role"]] + each["content"] for each in messages).lstrip("\n")


def _message(role: str, content: str) -> Message:
    return {"role": role, "content": content}
