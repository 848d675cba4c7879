"""The settings that choose a model's changes and input features."""

from dataclasses import dataclass
from typing import Literal

TAGS = ("pos", "ner")  # the lexical features that the prepared data holds
SWITCHES = ("placeholders", "word_transformation", "changes", "mask_answer", "features")


def feature_key(feature: str) -> str:
    """Name a feature among a codec's tables and a batch's tensors."""
    return feature if feature in TAGS else f"feature {feature.rpartition(':')[2]}"


@dataclass(frozen=True, kw_only=True)
class Changes:
    placeholders: bool = False
    entity_unit: Literal["mention", "word"] = "word"  # what a placeholder stands for
    word_transformation: bool = False
    changes: tuple[str, ...] = ()  # the user's own, each as FILE.py:FUNCTION
    mask_answer: bool = False
    features: tuple[str, ...] = ()  # of TAGS, or the user's own

    @property
    def reads_paragraph(self) -> bool:
        return False

    @property
    def own_features(self) -> list[str]:
        return [feature for feature in self.features if feature not in TAGS]

    @property
    def needs_tags(self) -> bool:
        """Whether anything is asked for that works on tagged tokens. The mask doesn't."""
        return bool(self.placeholders or self.word_transformation or self.changes or self.features)
