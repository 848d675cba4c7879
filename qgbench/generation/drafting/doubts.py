"""Signs that a reworded sentence needs its page, or that the parse went wrong."""

import re
from collections.abc import Iterator

from qgbench.generation.drafting.cast import Cast
from qgbench.generation.drafting.rarity import rarity
from qgbench.generation.drafting.rewording import Rewording
from qgbench.generation.drafting.sentences import (
    STAND_IN,
    Sentence,
    Token,
    Words,
    head_of,
    is_name,
    lemmas,
    lower,
)
from qgbench.generation.drafting.statements import FINITE, SUBJECTS, Statement, is_in_list
from qgbench.generation.kinds import LONG_KINDS
from qgbench.generation.question import content_words

GRAVE = 2.0

# Words that point outside their sentence: to the text, to its writer, or to what was said before.
_POINTERS = frozenset(
    """this these those such here i me my we us our above below following former latter
    aforementioned example instance then instead otherwise similarly likewise
    again afterwards thereafter respectively else today yesterday tomorrow tonight
    alternatively nearby apparently""".split()
)
_RELATIVE = frozenset(
    """other others another same next previous last later earlier now still further additional
    second third remaining rest both either current recent recently currently similar too more
    one ones some several many various certain given corresponding resulting""".split()
)
_MAY_POINT = ("that", "there", "so")
_PARTS = ("section", "chapter", "figure", "table", "appendix", "page", "line", "lines", "step")
_EXPLAINING = {"compound", "prep", "relcl", "acl", "appos", "nmod"}
_NO_ENDINGS = ("ADP", "DET", "CCONJ", "SCONJ", "AUX", "PART", "PUNCT")
_LEAST_DETAIL = {"definition": 1.2, "phrase": 2.6}  # in words, of which a common one counts half
_PRONOUNS = frozenset("it its they them their he him his she her".split())
_NEWS = re.compile(r"\b(?:said|told)\b|[A-Z]\w+ says\b")
_UNSURE = ("may", "might", "could", "would", "will")
_SETS_A_SCENE = re.compile(r"\b(?:[Ee]xample|Suppose|If|When)\b")  # which what follows may be about
_LIST_GOES_ON = re.compile(r", (?!which|who|but)(?:\S+ ){1,2}(?:,|and|or) ")
_EXCEPTION = re.compile(r", (?:unless|except|provided|but|if|or|as long as)\b")


def doubt_of_statement(said: Statement) -> float:
    verb = said.verb
    subject = head_of(said.subject) if said.subject else None
    is_vague = subject is not None and subject.pos_ not in ("NOUN", "PROPN")
    is_known = subject is not None and (
        subject.lower_ in ("you", "there", STAND_IN.lower())
        or _is_resolved(subject, said.sentence.texts)
    )
    before = said.sentence.passage.paragraph[: said.sentence.span[0]][-200:]
    misparsed = [
        any(word.dep_ in ("dep", "parataxis", "intj", "meta") for word in said.words),
        any(each.dep_ in ("ccomp", "csubj", "dobj") for each in verb.lefts),
        any(len(each) == 1 and each[0].pos_ != "ADV" for each in said.openers),
        any(word.text in ("'s", "'d") for word in said.verbs),
        any(word.is_punct or word.pos_ in ("NOUN", "PROPN") for word in said.verbs),
        any(each.dep_ == "conj" and each in said.rest for each in verb.rights),
        any(word.dep_ == "ROOT" and word != verb for word in said.words),
        is_vague and not is_known,
        verb.lemma_ in ("say", "tell") and not any(word.dep_ == "ccomp" for word in said.rest),
        any(
            word.pos_ in ("ADP", "SCONJ", "CCONJ") and word.dep_ != "prt" for word in said.rest[-1:]
        ),
    ]
    return (
        GRAVE * any(misparsed)
        + 0.4 * bool(_EXCEPTION.match(lower(said.tail)))
        + 1.0 * bool(_LIST_GOES_ON.match(lower(said.tail)))
        + 0.3 * max(0, len(said.openers) - 1)
        + 0.15 * (not said.is_main)
        + 0.3 * (len(said.sentence.passage.framing) > 1)  # a list's item may need its lead-in
        + 0.3 * any(word.lower_ in _UNSURE for word in said.verbs)
        + 0.3 * bool(_SETS_A_SCENE.search(before))
    )


def sets_the_scene(sentence: Sentence, cast: Cast) -> bool:
    """Tell whether a sentence opens a story: it names what it is about, and leans on nothing."""
    words = [word for word in sentence.words if word.ent_type_ not in ("DATE", "TIME")]
    leaning = sum(_leaning(word, words, sentence.texts) for word in words)
    is_clear = leaning <= 0.7 and max(_unexplained(words, sentence, cast), default=0) <= 0.5
    is_event = any(word.dep_ == "ROOT" and word.tag_ in ("VBD", "VBN") for word in words)
    is_story = is_event or bool(_NEWS.search(sentence.passage.paragraph))
    return sentence.is_whole and is_story and is_clear and any(map(is_name, words))


def doubt_of_wording(each: Rewording, sentence: Sentence, cast: Cast, lead: Words = ()) -> float:
    """Weigh a question, which follows the sentence `lead` if there is one."""
    texts = sentence.texts
    asked = [part for part in each.parts if not isinstance(part, str)]
    answer = each.answer if each.kind in LONG_KINDS else []
    has_name = bool(lead) or any(is_name(word) or _is_resolved(word, texts) for word in asked)
    substance = {word.lemma_ for word in asked if not word.is_stop and not word.is_punct}
    detail = sum(0.5 + rarity(lemma) for lemma in substance) + 0.5 * has_name
    helpers = {part for part in each.parts if isinstance(part, str)} & {"was", "were", "did"}
    is_story = bool(helpers or _NEWS.search(sentence.passage.paragraph))
    is_story = is_story or any(word.tag_ == "VBD" for word in asked)
    unexplained = sorted(_unexplained(asked, sentence, cast, lead), reverse=True)
    signs = [
        each.doubt,
        0.3 * bool(lead),
        sum(_leaning(word, asked, texts) for word in asked),
        0.5 * sum(_leaning(word, [*asked, *answer], texts) for word in answer),
        sum(unexplained[:2]) * (0.5 if lead else 1 if is_story else 0.7),
        (not has_name and each.kind != "definition") * (0.6 if is_story else 0.1),
        0.4 * max(0, _LEAST_DETAIL.get(each.kind, 3.6) - detail),
        0.07 * max(0, len(asked) - 20),
        0.3 * max(0, sum(word.tag_ in FINITE for word in asked) - 2),
        0.08 * max(0, len(answer) - 16),
        0.8 * _has_stray_comma(asked) + 0.2 * _has_stray_comma(answer),
        GRAVE * any(word.pos_ in _NO_ENDINGS for word in answer[-1:]),
        GRAVE * any(word.dep_ == "dep" for word in answer),
    ]
    return float(sum(signs))


def _has_stray_comma(words: Words) -> bool:
    return any(word.text == "," and not is_in_list(word) for word in words)


def _is_resolved(word: Token, texts: list[str]) -> bool:
    return word.lower_ in ("he", "she") and texts[word.i].lower() != word.lower_


def _leaning(word: Token, asked: Words, texts: list[str]) -> float:
    """Weigh how much a word leans on what stands outside its question."""
    text = word.lower_
    if text == "such" and word.nbor().lower_ == "as":
        return 0
    is_reference = text in _PARTS and (word.nbor().like_num or word.is_title)
    if is_reference or text in _POINTERS or (text in _MAY_POINT and word.tag_ in ("DT", "RB")):
        return GRAVE
    if text in _PRONOUNS and not _is_resolved(word, texts):
        owners = (each for each in asked if each.i < word.i and each.dep_ in (*SUBJECTS, "dobj"))
        has_owner = any(
            (each.pos_ in ("NOUN", "PROPN") or _is_resolved(each, texts))
            and each.tag_.endswith("S") == text.startswith("the")
            for each in owners
        )
        return 0.2 if has_owner else 1.2 if word.tag_ == "PRP$" else GRAVE
    return 0.5 * (text in _RELATIVE)


def _is_capitalised(word: Token) -> bool:
    """Tell whether a name is only a common noun, as in "the Commission"."""
    return word.pos_ == "PROPN" and word.is_title and "NOUN" in lemmas(word.text)


def _unexplained(asked: Words, sentence: Sentence, cast: Cast, lead: Words = ()) -> Iterator[float]:
    """Weigh each noun that has "the", and nothing that says which is meant."""
    headings = content_words(str(sentence.passage.origin.get("section", "")))
    seen = {word.lemma_ for word in lead}
    for word in (each for each in asked if each.pos_ == "NOUN" or _is_capitalised(each)):
        roles = {each.dep_ for each in word.children if each in asked}
        is_definite = any(each.lower_ in ("the", "each") for each in word.lefts)
        if is_definite and not roles & _EXPLAINING and word.lemma_ not in seen:
            is_subject = word.dep_ in SUBJECTS and word.head.dep_ in ("ROOT", "ccomp")
            is_known = word.lemma_ in headings or cast.is_topic(word)
            yield (1.1 if is_subject else 0.5) * (0.35 if is_known else 1 - rarity(word.lemma_) / 2)
        seen.add(word.lemma_)
