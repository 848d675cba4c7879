"""A question's type: its interrogative word."""

import re
from functools import cache

WORDS = ("what", "how", "when", "which", "where", "who", "why")
EMPTY = "empty"

# Patterns over normalised tokens. Of two that start at one place, the one listed first counts.
PATTERNS = {
    "en": {word: word for word in WORDS} | {"who": "who|whom|whose"},
    "de": {
        "why": "warum|wieso|weshalb|weswegen|wozu",
        "which": "welche[mnrs]?",
        "what": "was|wo(?:r(?:an|auf|aus|in|über|um|unter)|bei|durch|für|gegen|mit|nach|von|vor)",
        "how": r"wie|wieviel\w*|inwie(?:fern|weit)",
        "when": "wann",
        "where": "wo|woher|wohin",
        "who": "wer|wen|wem|wessen",
    },
    "es": {  # without its accent, such a word is a relative, unless it opens the question
        "why": "(?:por|para) qué|(?<=¿ )por ?qu[eé]",
        "what": "qué|(?<=¿ )que",
        "which": "cuál(?:es)?|(?<=¿ )cual(?:es)?",
        "how": "cómo|cuán|cuánt[ao]s?|(?<=¿ )(?:como|cuant[ao]s?)",
        "when": "cuándo|(?<=¿ )cuando",
        "where": "a?dónde|(?<=¿ )a?donde",
        "who": "quién(?:es)?|(?<=¿ )quien(?:es)?",
    },
    "ru": {
        "why": "почему|зачем|отчего",
        "how": r"как|сколь\w*|насколько|каким образом",
        "what": r"что|чего|чему|ч[её]м|каков[аоы]?",
        "which": "как(?:ой|ая|ое|ие|ого|ому|им|ими|ом|ую|их)",
        "when": "когда",
        "where": "где|куда|откуда",
        "who": "кто|кого|кому|кем|ком|чей|чь(?:я|[её]|и|ей|его|ему|их|ими?|ю)",
    },
    "zh": {
        "why": "[为為] (?:什 [么麼]|何)",
        "when": "什 [么麼] [时時] [候间間]|何 [时時]",
        "where": "哪 [里裡儿兒]|何 [处處地]|什 [么麼] 地 方|(?<=在 )哪(?= [?？]|$)",
        "what": "[什甚] [么麼]|(?<![任如几] )何",
        "which": "哪",
        "how": "如 何|怎|多 [少久大长長远遠高]|[几幾](?! [乎何])",
        "who": "[谁誰]",
    },
}


def type_names(keyword_queries: bool) -> tuple[str, ...]:
    """List the types. The last is for a question with no interrogative word."""
    return (*WORDS, "other" if keyword_queries else "yes/no")


def question_type(question: str, keyword_queries: bool, code: str = "en") -> str:
    """Give a normalised question's type: its earliest interrogative word, wherever it stands."""
    if not question:
        return EMPTY
    found = _pattern(code).search(question)
    return str(found.lastgroup) if found else type_names(keyword_queries)[-1]


@cache
def _pattern(code: str) -> re.Pattern[str]:
    kinds = "|".join(f"(?P<{kind}>{words})" for kind, words in PATTERNS[code].items())
    return re.compile(rf"(?<!\S)(?:{kinds})(?!\S)")
