"""Residue that tokenisers and chat templates leave: reasoning, special tokens and piece marks."""

import html
import re

from qgbench.text.question_marks import ends_as_question

_COLOUR_CODE = re.compile(r"\x1b\[[\d;]*m")

_THINK = "(?:think|thinking|thought|reasoning|analysis|scratchpad|seed:think)"
_REASONING_START = re.compile(
    rf"<{_THINK}>|\[think\]|◁think▷|<\|begin_of_thought\|>|<\|channel\|?>(?:analysis|thought)",
    re.IGNORECASE,
)
_REASONING_END = re.compile(
    rf"</{_THINK}>|\[/think\]|◁/think▷|<\|end_of_thought\|>|<channel\|>"
    r"|<\|channel\|>final<\|message\|>|(?<=[.!?])assistantfinal|\n\.\.\.done thinking\.",
    re.IGNORECASE,
)

# Where the model's own turn starts, in text that was decoded together with its prompt.
_REPLY_START = re.compile(
    r"<\|im_start\|>assistant|<\|start_header_id\|>assistant<\|end_header_id\|>|<\|assistant\|>"
    r"|<｜Assistant｜>|<start_of_turn>model|\[/INST\]|(?m:^assistant\n)"
)
_SPECIAL_TOKEN = re.compile(
    r"<[|｜][\w.▁-]+[|｜]>|</?(?:s|pad|eos|bos|sep|hl|end_of_turn|extra_id_\d+)>"
    r"|\[(?:sep|cls|pad|eos|bos|end)\]"
    # The code of its language, with which mBART, M2M-100 or NLLB opens a text.
    r"|\A(?-i:[a-z]{2}_XX|__[a-z]{2}__|[a-z]{3}_(?:Latn|Cyrl|Arab|Deva|Han[sgt]|Jpan))(?= )",
    re.IGNORECASE,
)
_SEPARATOR = re.compile(r"<sep>|\[sep\]|</s>", re.IGNORECASE)
# A sentence that goes on after its only token, as in "What does the <s> tag do?".
_ASKS_ABOUT_A_TOKEN = re.compile(
    r"[A-Z][^<\[?.:\n]*+(?<=[ `\"“'‘])(?!<hl>)(?:<[^<>\s]++>|\[\w++\])[`\"”'’]?(?: [a-z]|(?=\?))"
    r"[^<\[\n]*+"
)
_ESCAPED_BREAK = re.compile(r"(?:(?<=[?？:：])|(?<=[?？:：]\*\*)|(?<=\?\")) ?(?:\\n)++(?![a-z ?])")

_BPE_MARK = re.compile(r"(?<=\w)@@(?: |$)")
_HTML_ESCAPED = re.compile(r"(?<=\w)&(?:#0?39|#x27|apos);|&quot;(?=\w)|(?<=[\w?.!])&quot;")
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
    if _asks_about_a_token(text):
        return text
    after = _REASONING_END.split(text)[-1]
    if not after.strip():  # the question may stand before the reasoning
        start = _REASONING_START.search(text)
        return text[: start.start()] if start else after
    return _REASONING_START.split(after, maxsplit=1)[0]


def without_special_tokens(text: str) -> str:
    """Remove tokens such as </s>. An <unk> stays, because it is the model's own error."""
    if not _SPECIAL_TOKEN.search(text) or _asks_about_a_token(text):
        return text
    # A separator parts the question from an answer, a passage or further questions.
    fields = (_without_tokens(field) for field in _SEPARATOR.split(text))
    return next(filter(ends_as_question, fields), None) or _without_tokens(text)


def without_html_escapes(text: str) -> str:
    """Undo the escaping of apostrophes and of quotations for a web page."""
    return _HTML_ESCAPED.sub(lambda escaped: html.unescape(escaped[0]), text)


def without_escaped_breaks(text: str) -> str:
    r"""Restore the line breaks of a reply that was put on one line by writing them as \n."""
    if "\n" in text or not _ESCAPED_BREAK.search(text):
        return text
    return text.replace("\\n", "\n")


def without_piece_marks(text: str) -> str:
    """Join SentencePiece's and BPE's pieces into words, and undo Moses's escapes."""
    if text.count("▁") > 1:
        text = text.replace(" ", "")
    text = text.replace("▁", " ")
    text = _BPE_MARK.sub("", text)
    text = _MOSES_JOINER.sub(r"\1", text)
    return _MOSES_ESCAPE.sub(lambda escape: html.unescape(escape[0]), text)


def _asks_about_a_token(text: str) -> bool:
    return bool(_ASKS_ABOUT_A_TOKEN.fullmatch(text)) and ends_as_question(text)


def _without_tokens(text: str) -> str:
    parts = _SPECIAL_TOKEN.split(text)
    return " ".join(part.strip(" ") for part in parts if part.strip(" "))
