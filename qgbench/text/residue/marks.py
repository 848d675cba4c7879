"""Residue that tokenisers and chat templates leave: reasoning, special tokens and piece marks."""

import html
import re

_COLOUR_CODE = re.compile(r"\x1b\[[\d;]*m")

_THINK = "(?:think|thinking|thought|reasoning|scratchpad|seed:think)"
_REASONING_START = re.compile(
    rf"<{_THINK}>|\[think\]|◁think▷|<\|begin_of_thought\|>|<\|channel\|?>(?:analysis|thought)",
    re.IGNORECASE,
)
_REASONING_END = re.compile(
    rf"</{_THINK}>|\[/think\]|◁/think▷|<\|end_of_thought\|>|<channel\|>"
    r"|<\|channel\|>final<\|message\|>|(?<=[.!?])assistantfinal",
    re.IGNORECASE,
)

# Where the model's own turn starts, in text that was decoded together with its prompt.
_REPLY_START = re.compile(
    r"<\|im_start\|>assistant|<\|start_header_id\|>assistant<\|end_header_id\|>|<\|assistant\|>"
    r"|<｜Assistant｜>|<start_of_turn>model|\[/INST\]|(?m:^assistant\n)"
)
_SPECIAL_TOKEN = re.compile(
    r"<[|｜][\w.▁-]+[|｜]>|</?(?:s|pad|eos|bos|sep|hl|end_of_turn|extra_id_\d+)>"
    r"|\[(?:sep|cls|pad|eos|bos)\]",
    re.IGNORECASE,
)

_BPE_MARK = re.compile(r"(?<=\w)@@(?: |$)")
_MOSES_JOINER = re.compile(r" @([-.,])@ ")
_MOSES_ESCAPE = re.compile(r"(?<!\S)(?:&apos;(?=[a-z]{0,2}(?!\S))|&quot;(?!\S))")


def without_colour_codes(text: str) -> str:
    """Remove a terminal's colour codes."""
    return _COLOUR_CODE.sub("", text)


def without_prompt(text: str) -> str:
    """Keep the model's last turn of a chat that was decoded whole."""
    turns = [turn for turn in _REPLY_START.split(text) if turn.strip()]
    return turns[-1] if turns else ""


def without_reasoning(text: str) -> str:
    """Keep what follows the model's reasoning, which is nothing if that never ends.

    The opening tag may be missing, because some templates write it into the prompt.
    """
    after = _REASONING_END.split(text)[-1]
    if not after.strip():  # the question may stand before the reasoning
        start = _REASONING_START.search(text)
        return text[: start.start()] if start else after
    return _REASONING_START.split(after, maxsplit=1)[0]


def without_special_tokens(text: str) -> str:
    """Remove tokens such as </s>. An <unk> stays, because it is the model's own error."""
    parts = _SPECIAL_TOKEN.split(text)
    if len(parts) == 1:
        return text
    return " ".join(part.strip(" ") for part in parts if part.strip(" "))


def without_piece_marks(text: str) -> str:
    """Join SentencePiece's and BPE's pieces into words, and undo Moses's escapes."""
    if text.count("▁") > 1:
        text = text.replace(" ", "")
    text = text.replace("▁", " ")
    text = _BPE_MARK.sub("", text)
    text = _MOSES_JOINER.sub(r"\1", text)
    return _MOSES_ESCAPE.sub(lambda escape: html.unescape(escape[0]), text)
