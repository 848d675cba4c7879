"""A question's parts as text, under its heading."""

import re
from collections.abc import Sequence
from itertools import pairwise

from qgbench.generation.drafting.cast import Cast
from qgbench.generation.drafting.rewording import IN_FULL, Part
from qgbench.generation.drafting.sentences import Sentence
from qgbench.generation.sameness import stems

_NUMBERING = re.compile(r"^(?:Chapter |Appendix )?[\dA-Z]?[\d.]*[\d.] ")
_NO_TOPIC = re.compile(
    r"(?i)notes?|tip|warning|caution|important|(?:extended )?description|overview|introduction"
    r"|purpose|parameters|options"
    r"|summary|usage|requirements|rationale|background|(?:basic|what|when|how|why) .*"
    r"|.*example.*|.*\?|.{50,}"
)


def written(sentence: Sentence, parts: Sequence[Part], cast: Cast) -> str:
    text = ""
    for before, part in pairwise(["", *parts]):
        if isinstance(part, str):
            word = part if text else part[0].upper() + part[1:]
            is_joined = part == ","
        else:
            word = IN_FULL.get(part.text, sentence.texts[part.i])
            if not part.i and word == part.text and not cast.keeps_capital(part):
                word = word.lower()
            if not text and word.isalpha() and word.islower() and part.pos_ != "PROPN":
                word = word.capitalize()
            touches = (
                not isinstance(before, str) and before.i + 1 == part.i and not before.whitespace_
            )
            is_joined = word == "," or (touches and part.text not in IN_FULL)
        text += word if is_joined or not text else f" {word}"
    return text.replace(" can not ", " cannot ").rstrip(",") + "?"


def with_topic(question: str, answer: str, section: str) -> str:
    """Open with the nearest heading that names a topic, unless it would give the answer away."""
    for heading in (_NUMBERING.sub("", each) for each in reversed(section.split(" > "))):
        own = stems(heading)
        if not own or _NO_TOPIC.fullmatch(heading) or own & stems(answer):
            continue
        is_named = heading.istitle() and heading.split()[-1] in question
        is_known = is_named or 2 * len(own & stems(question)) > len(own)
        return question if is_known else f"{heading}: {question}"
    return question
