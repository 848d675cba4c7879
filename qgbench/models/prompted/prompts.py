"""A row as a prompt, and a reply as a question."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import MISSING, asdict, dataclass, fields
from typing import Annotated, Any, Literal

from annotated_types import Ge

from qgbench.base.errors import QGBenchError
from qgbench.base.validation import Natural, require
from qgbench.text.excerpt import answer_place, excerpt

FIELDS = ("passage", "answer", "before", "after")
COLUMNS = ("id", "paragraph", "passage", "passage_start", "answer", "answer_start")
QUESTION_MARKS = "?？؟"
_FIELD = re.compile(r"\{(\w+)\}")  # other braces, as in JSON, are plain text

Messages = list[dict[str, str]]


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
        whole = "answer" in used and ("passage" in used or used >= {"before", "after"})
        unknown = ", ".join(f"{{{name}}}" for name in sorted(used - set(FIELDS)))
        require(
            (bool(self.weights), "weights must name a model."),
            (whole, "template needs {answer}, and {passage} or both {before} and {after}."),
            (not unknown, f"template has {unknown}, but its fields are {', '.join(FIELDS)}."),
        )

    def flat(self) -> dict[str, Any]:
        return asdict(self)

    def defaults(self) -> dict[str, Any]:
        return {each.name: each.default for each in fields(self) if each.default is not MISSING}


class Prompts:
    """`measure` gives a prompt's length, in the unit of `max_source`."""

    def __init__(
        self,
        settings: PromptSettings,
        examples: Sequence[Mapping[str, Any]],
        measure: Callable[[Messages], int],
    ) -> None:
        self.settings, self._measure = settings, measure
        self._opening = [_message("system", settings.system)] * bool(settings.system)
        for row in examples:
            reply = f"{settings.strip} {row['question'].strip()}".strip()
            self._opening += [self._asking(row), _message("assistant", reply)]

    def of(self, row: Mapping[str, Any]) -> tuple[Messages, bool]:
        """The prompt, and whether its passage had to be cut."""
        (text, place), limit = self._text(row), self.settings.max_source

        def prompt(*kept: int) -> Messages:
            return [*self._opening, self._asking(row, *kept)]

        kept = excerpt(text, place, lambda *span: self._measure(prompt(*span)) <= limit)
        if kept == place and (size := self._measure(prompt(*kept))) > limit:
            raise QGBenchError(
                f"Row {row['id']}: with only its answer for a passage, the prompt's length "
                f"is {size:,}, and {limit:,} fit. Raise max_source, or use fewer examples."
            )
        return prompt(*kept), kept != (0, len(text))

    def _text(self, row: Mapping[str, Any]) -> tuple[str, tuple[int, int]]:
        """An answer that isn't a span stands after the sentence that is most like it."""
        whole = self.settings.input == "paragraph"
        text, start = row["paragraph" if whole else "passage"], row["answer_start"]
        if start is None:
            return text, (answer_place(text, row["answer"])[1],) * 2
        start -= 0 if whole else row["passage_start"]
        return text, (start, start + len(row["answer"]))

    def _asking(
        self, row: Mapping[str, Any], first: int = 0, last: int | None = None
    ) -> dict[str, str]:
        text, (start, end) = self._text(row)
        before = text[first:start] + " " * (start == end)
        values = text[first:last], row["answer"], before, text[end:last]
        filled = dict(zip(FIELDS, values, strict=True))
        return _message("user", _FIELD.sub(lambda found: filled[found[1]], self.settings.template))

    def question(self, reply: str, runs_on: bool) -> str:
        """Of a model that `runs_on`, the first line with a question mark counts, up to that."""
        if runs_on:
            asked = re.search(rf"(?m)^.*?[{QUESTION_MARKS}]", reply)
            reply = asked[0] if asked else reply.strip().partition("\n")[0]
        text, prefix = " ".join(reply.split()), " ".join(self.settings.strip.split())
        return text[len(prefix) :].strip() if text.lower().startswith(prefix.lower()) else text


def as_text(messages: Messages) -> str:
    """For a model without a chat template."""
    gaps = {"system": "", "user": "\n\n", "assistant": " "}
    return "".join(gaps[each["role"]] + each["content"] for each in messages).lstrip("\n")


def _message(role: str, content: str) -> dict[str, str]:
    return {"role": role, "content": content}
