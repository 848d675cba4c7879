"""The columns of a prepared split. The manual describes each."""

import pyarrow as pa

_TEXT = pa.string()
_OFFSET = pa.int32()
_TOKENS = pa.list_(pa.string())
_ENTITY = pa.struct(
    [("placeholder", _TEXT), ("label", _TEXT), ("text", _TEXT), ("tokens", _TOKENS)]
)

SCHEMA = pa.schema(
    [
        ("id", _TEXT),
        ("title", _TEXT),
        ("paragraph", _TEXT),
        ("question", _TEXT),
        ("answer", _TEXT),
        ("answer_start", _OFFSET),
        ("passage", _TEXT),
        ("passage_start", _OFFSET),
        ("reference", _TEXT),
        ("passage_tokens", _TOKENS),
        ("passage_pos", _TOKENS),
        ("passage_ner", _TOKENS),
        ("answer_token_start", _OFFSET),
        ("answer_token_end", _OFFSET),
        ("answer_widened", pa.bool_()),
        ("answer_tokens", _TOKENS),
        ("question_tokens", _TOKENS),
        ("question_pos", _TOKENS),
        ("passage_roots", _TOKENS),
        ("passage_types", _TOKENS),
        ("question_roots", _TOKENS),
        ("question_types", _TOKENS),
        ("masked_tokens", _TOKENS),
        ("entities", pa.list_(_ENTITY)),
        ("passage_placeholders", _TOKENS),
        ("answer_placeholders", _TOKENS),
        ("question_placeholders", _TOKENS),
    ]
)
