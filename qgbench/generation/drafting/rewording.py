"""Questions made of a statement's own words, so that they can't say what it doesn't."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from qgbench.generation.drafting.mentions import Mention
from qgbench.generation.drafting.rarity import rarity
from qgbench.generation.drafting.sentences import Token, Words, head_of, is_name, lower, whole
from qgbench.generation.drafting.statements import (
    FINITE,
    Statement,
    is_complete,
    trimmed,
)
from qgbench.generation.numbers import YEAR

Part = str | Token  # words of ours, or one of the sentence's


class Rewording(NamedTuple):
    parts: list[Part]
    answer: Words
    kind: str
    doubt: float = 0  # that a question of this form is worth asking


_CAUSE = re.compile(r"(?:because|due to|owing to|as a result of) ")
_PURPOSE = re.compile(r"(?:in order (?:to|that)|so that|so as to) ")
_AIM = re.compile(r"to (?:avoid|ensure|prevent|protect|reduce|save|keep|improve|m..imi[sz]e) ")
_MEANS = re.compile(r"(?:means?|refers? to|stands? for) (?!that )")
_CALLED = re.compile(r"\b(?:called|termed|known as|referred to as)$")
IN_FULL = {"n't": "not", "ca": "can", "wo": "will", "'ll": "will", "'re": "are", "'ve": "have"}
_DOERS = re.compile(r"(?:(?:er|or|ist|ian)s|government|police|team|court|people|authorities)$")
_DENIALS = ("not", "n't", "no", "never", "cannot", "without")
_MODALS = ("can", "may", "might", "could", "should", "would")
_BOUND = {
    tuple(each.split("+"))
    for each in """consist+of compose+of make+of depend+on rely+on base+on result+in result+from
    lead+to convert+to convert+into divide+into derive+from default+to name+after serve+as
    act+as""".split()
}
# With these verbs, a question about the object has one right answer.
_TELLING = frozenset(
    """return specify indicate control define determine represent measure store hold cause produce
    contain consist compose default denote affect monitor""".split()
)
# With these verbs, a question about the object has many right answers.
_LOOSE = frozenset(
    """have do make take get give include provide support allow offer need see find show become
    involve add keep put want try say tell bring follow receive feature let mean use""".split()
)


def rewordings(said: Statement, mentions: Sequence[Mention]) -> Iterator[Rewording]:
    if not said.subject:
        yield from _of_a_command(said, mentions)
        return
    if said.subject[0].dep_ == "expl":  # "there are"
        is_placed = any(map(is_name, said.words))
        mentions = [each for each in mentions if each.asking == "how many" and is_placed]
    else:
        yield from _reasons(said)
        yield from _conditions(said)
        yield from _definitions(said, mentions)
        yield from _complements(said, mentions)
    places = {word.i for word in said.words}
    for mention in mentions:
        is_inside = all(word.i in places for word in mention.words)
        if is_inside and not _has_rivals(mention) and (asked := _about(said, mention)):
            yield asked


def _has_rivals(mention: Mention) -> bool:
    """Tell whether a phrase is one of a list or an example, so that others are just as right."""
    for word in (mention.head, *mention.head.ancestors):
        if word.pos_ in ("VERB", "AUX") and word.lower_ != "including":
            break
        if (
            word.conjuncts
            or word.dep_ == "appos"
            or word.lower_ in ("including", "like", "between")
        ):
            return True
    return False


def _about(said: Statement, mention: Mention) -> Rewording | None:
    """Move the question word to the front where the parse is plain. Else it stays in place."""
    head, verb, asking = mention.head, said.verb, mention.asking
    is_open = asking in ("what", "who", "whom", "where")
    is_whole = len(trimmed(whole(head), verb)) == len(mention.words)
    is_denied = any(word.lower_ in _DENIALS for word in said.words)
    doubt = mention.doubt + 1.0 * (is_denied and is_open) + 0.3 * is_denied
    others = [word for word in said.rest if word not in mention.words]
    is_called = bool(_CALLED.search(lower(said.sentence.words[: mention.words[0].i])))
    if is_open and not is_whole:
        return None
    if mention.words[0] == said.subject[0] and head == head_of(said.subject):
        if asking == "where" or (not is_whole and asking.startswith("which")):
            return None
        roles = [each.dep_ for each in verb.rights]
        is_plural = any(word.tag_ == "VBP" or word.lower_ == "were" for word in said.verbs)
        is_past = any(word.tag_ == "VBD" for word in said.verbs)
        doubt += 0.5 * (is_plural and is_open and "attr" not in roles)
        doubt += 0.8 * (is_open and verb.lemma_ == "be" and len(said.verbs) > 1)
        doubt += 0.8 * (asking == "what" and "ccomp" in roles)  # whoever says it is no thing
        is_active = not any(word.dep_ == "auxpass" for word in said.verbs)
        may_be_people = _DOERS.search(head.text) or (is_past and (is_active or is_name(head)))
        doubt += 1.0 * bool(asking == "what" and may_be_people and "code" not in mention.kind)
        doubt += 0.4 * (is_open and verb.lemma_ in _LOOSE and mention.kind != "PERSON")
        parts = _in_place(said, mention._replace(asking=asking.replace("whom", "who")))
    elif asking == "where":
        is_event = verb.tag_ in ("VBD", "VBN") and head.head.head == verb
        doubt += 1.0 * any(
            word.ent_type_ in ("GPE", "LOC") or word.lower_ == "in"
            for word in others
            if word != head.head
        )
        if not (is_event and head.head.lower_ in ("in", "at") and head.head in said.rest):
            return None
        parts = _inverted(said, ["where"], [word for word in others if word != head.head])
    elif head.dep_ == "pobj" and head.head.head == verb and _is_fronted(head.head, mention):
        opener = next((each for each in said.openers if head in each), ())
        if not is_whole or (opener and opener[0] != head.head):
            return None
        rest = [word for word in others if word != head.head]
        doubt += 1.0 * any(each.dep_ == "attr" for each in verb.rights)
        doubt += 0.8 * any(YEAR.fullmatch(word.text) for word in rest)
        is_plain = asking in ("what date", "what month and year") and head.head.lower_ in (
            "in",
            "on",
        )
        parts = _inverted(said, ["when"] if is_plain else [head.head.lower_, asking], rest, opener)
    elif head not in said.rest:
        return None
    elif is_called:
        is_main = head.head == verb or head.head.head == verb
        parts = _inverted(said, ["what"], others) if is_main else _in_place(said, mention)
        doubt = 0.1 + 1.0 * is_denied + 0.2 * (not is_main)
    elif head.head == verb and head.dep_ in ("dobj", "attr") and mention.words[0] == said.rest[0]:
        phrase = [word for word in trimmed(whole(head), verb) if word not in mention.words]
        is_short = len(phrase) < 5 and not any(word.pos_ == "VERB" for word in phrase)
        fronted = [asking.replace("whom", "who"), *phrase]
        rest = [word for word in others if word not in phrase]
        parts = _inverted(said, fronted, rest) if is_short else _in_place(said, mention)
        doubt += 0.5 * (is_open and verb.lemma_ in _LOOSE)
        if head.dep_ == "attr" and is_open and mention.kind != "CARDINAL":
            doubt += 0.8 * (not _is_property(said.subject) or head.tag_ == "NNS") - 0.1
    else:
        parts = _in_place(said, mention)
        following = len(said.rest) - said.rest.index(head) - 1
        depth = len([each for each in head.ancestors if each.pos_ == "VERB" and each.i > verb.i])
        doubt += 0.2 + 0.6 * is_open + 0.06 * following + 0.4 * depth
    return Rewording(parts, mention.answer, mention.kind, doubt)


def _is_fronted(preposition: Token, mention: Mention) -> bool:
    if mention.kind == "DATE":
        return preposition.lower_ in ("in", "on", "since", "until", "by", "during")
    return bool(preposition.dep_ == "agent" and mention.kind == "PERSON")


def _reasons(said: Statement) -> Iterator[Rewording]:
    """Why, what for, and how."""
    verb = said.verb
    if any(_reason(each, after_comma=True) for each in said.openers[1:]):
        return
    for opener in said.openers:
        if kind := _reason(opener, after_comma=True):
            yield Rewording(_inverted(said, ["why"], said.rest, opener), opener, kind, 0.2)
    after = [*said.rest, *said.tail]
    for at, word in enumerate(after[: len(said.rest) + 2]):
        before, answer = said.rest[:at], trimmed(after[at:], verb)
        if any(each.tag_ in FINITE for each in before):
            return  # the reason may be that clause's
        if not answer or not is_complete(answer):
            continue
        is_used = verb.lower_ in ("used", "designed", "intended") and len(said.verbs) > 1
        if not at and word.tag_ == "TO" and is_used and answer[1].lemma_ != "be":
            yield Rewording([*_inverted(said, ["what"], []), "to do"], answer, "purpose", 0.2)
        elif kind := _reason(answer, after_comma=at > len(said.rest)):
            if _AIM.match(lower(answer)) and not (word.head.dep_ == "advcl" and before):
                continue
            is_hedged = bool(at) and after[at - 1].pos_ in ("ADV", "PART", "CCONJ")
            is_predicate = not before and verb.lemma_ == "be"
            doubt = 0.2 + 1.5 * (is_hedged or is_predicate)
            yield Rewording(_inverted(said, ["why"], before), answer, kind, doubt)
            return
        elif word.lower_ == "by" and word.head == verb and word.nbor().tag_ == "VBG":
            if before and before[-1].pos_ == "ADV":
                before = before[:-1]
            yield Rewording(_inverted(said, ["how"], before), answer, "method", 0.2)


def _reason(words: Words, after_comma: bool) -> str | None:
    text = lower(words)
    is_since = after_comma and text.startswith("since ") and words[0].dep_ == "mark"
    if is_since or _CAUSE.match(text):
        return "cause"
    return "purpose" if _PURPOSE.match(text) or _AIM.match(text) else None


def _definitions(said: Statement, mentions: Sequence[Mention]) -> Iterator[Rewording]:
    """What a term is or means, and the term for it."""
    verb, rest = said.verb, said.rest
    term = next((each for each in mentions if list(each.words) == list(said.subject)), None)
    if len(said.verbs) > 1 or not rest or verb.tag_ == "VBD":
        return
    if term and (found := _MEANS.match(lower([verb, *rest]))):
        kept = found[0].count(" ") - 1
        yield Rewording(_inverted(said, ["what"], rest[:kept]), rest[kept:], "definition", 0.3)
    what = head_of(rest)
    if verb.lemma_ != "be" or what.dep_ != "attr" or what.left_edge != rest[0]:
        return
    is_defined = any(each.dep_ in ("relcl", "acl") and each in rest for each in what.subtree)
    is_phrase = len(rest) > 4 and (rest[0].pos_ == "DET" or what.tag_ == "NNS")
    if term and term.kind != "PERSON" and is_phrase:
        is_one = said.subject[0].lower_ == "the" and term.kind == "term"
        doubt = 0.2 + 0.7 * (not is_defined) + 0.5 * is_one
        yield Rewording(_inverted(said, ["what"], []), rest, "definition", doubt)
        is_bare = len(said.subject) == 1
        if term.kind == "term" or (rest[0].lower_ == "the" and term.asking == "what"):
            asking = (
                "what is the term for"
                if term.kind == "term" and (is_defined or is_bare)
                else "what is"
            )
            doubt = 0.4 * term.doubt + 0.9 * (not is_defined and rest[0].lower_ != "the")
            if verb.tag_ == "VBZ" or is_defined:
                yield Rewording([*_leads(said), asking, *rest], term.answer, term.kind, doubt)
    elif _is_property(said.subject) and not term:
        yield Rewording(_inverted(said, ["what"], []), rest, "phrase", 0.4)


def _is_property(subject: Words) -> bool:
    """Tell whether a subject is like "the size of a page", of which there is only one."""
    head = head_of(subject)
    has_owner = any(each.dep_ in ("prep", "relcl", "acl", "poss") for each in head.children)
    return has_owner and (subject[0].lower_ == "the" or subject[0].dep_ == "poss")


def _conditions(said: Statement) -> Iterator[Rewording]:
    """What happens in a case, and in which case something happens."""
    verb, rest = said.verb, said.rest
    is_advice = any(word.lower_ in _MODALS for word in said.verbs)
    is_advice = is_advice or any(word.lower_ == "only" for word in said.verbs)
    if verb.tag_ == "VBD" or verb.lemma_ in ("be", "have") or said.subject[0].lower_ == "you":
        return
    case = said.openers[0] if len(said.openers) == 1 else ()
    is_clause = any(word.tag_ in FINITE for word in case)
    if is_clause and case[0].lower_ in ("if", "when") and not is_advice:
        outcome = [*said.subject, *said.verbs, *rest]
        yield Rewording(["what happens", case[0].lower_, *case[1:]], outcome, "outcome", 0.3)
    for case in (whole(each) for each in verb.rights if each.dep_ == "advcl"):
        if case[0].lower_ in ("if", "when") and case[0] in rest and not is_advice:
            at = rest.index(case[0])
            if len(rest) - at > 4 and any(word.tag_ in FINITE for word in rest[at:]):
                before = [word for word in rest[:at] if word.text != ","]
                doubt = 0.35 + 2.0 * bool(before and before[-1].pos_ in ("ADV", "CCONJ", "ADP"))
                yield Rewording(_inverted(said, ["when"], before), rest[at:], "condition", doubt)


def _complements(said: Statement, mentions: Sequence[Mention]) -> Iterator[Rewording]:
    """What a verb acts on, where that is a longer phrase or a list, and ends the clause."""
    verb, rest = said.verb, said.rest
    own = [each for each in verb.rights if each in rest and not each.is_punct]
    if len(own) != 1 or verb.lemma_ == "be" or any(w.lower_ in _DENIALS for w in said.words):
        return
    is_bound = own[0].dep_ == "agent" or (verb.lemma_, own[0].lower_) in _BOUND
    if not (own[0].dep_ == "dobj" or is_bound) or (is_bound and own[0] != rest[0]):
        return
    if verb.lemma_ in ("think", "believe", "consider", "know", "expect", "say"):
        return  # "is thought by many to be" has more than its agent
    kept, answer = (rest[:1], rest[1:]) if is_bound else ([], rest)
    if len(answer) < 3 or any(list(each.words) == answer for each in mentions):
        return
    head = head_of(answer)
    if head.pos_ not in ("NOUN", "PROPN") or head.ent_type_ in ("PERSON", "DATE"):
        return
    doubt = (
        0.45
        + 0.6 * (said.verb.tag_ == "VBN" and own[0].dep_ == "dobj")
        + 0.9 * (verb.lemma_ in _LOOSE)
        + 0.5 * any(word.lower_ in _MODALS or word.tag_ == "VBD" for word in said.verbs)
        + 0.6 * (1 - max(rarity(word.lemma_) for word in answer if not word.is_punct))
        + 0.6 * (own[0].dep_ == "agent" and is_name(head))
        - 0.2 * (verb.lemma_ in _TELLING)
    )
    yield Rewording(_inverted(said, ["what"], kept), answer, "phrase", doubt)


def _of_a_command(said: Statement, mentions: Sequence[Mention]) -> Iterator[Rewording]:
    """How to reach an aim, from "To open it, press A" and from "Use A to open it"."""
    rest = said.rest
    tool = next((each for each in mentions if rest and each.words[0] == rest[0]), None)
    if tool and (said.verb.lemma_ != "use" or not tool.kind.startswith("code")):
        tool = None
    aim = next((each for each in said.openers if each[0].tag_ == "TO" and len(each) > 3), ())
    if tool:
        purpose = [*rest[len(tool.words) :], *aim]
        if purpose and purpose[0].tag_ == "TO":
            parts = [*_leads(said, aim), f"{tool.asking} do you use", *purpose]
            yield Rewording(parts, tool.answer, tool.kind, 0.1)
    elif aim and len(rest) > 1 and said.verb.lemma_ not in ("see", "refer", "read", "consider"):
        parts = [*_leads(said, aim), "how do you", *aim[1:]]
        yield Rewording(parts, [*said.verbs, *rest], "method", 0.3)


def _in_place(said: Statement, mention: Mention) -> list[Part]:
    clause: list[Part] = []
    for word in [*said.subject, *said.verbs, *said.rest]:
        if word == mention.words[0]:
            clause.append(mention.asking)
        elif word not in mention.words:
            clause.append(word)
    return [*_leads(said), *clause]


def _inverted(said: Statement, asking: list[Part], rest: Words, answer: Words = ()) -> list[Part]:
    """Put an auxiliary before the subject. An opener that holds the `answer` is left out."""
    verb = said.verb
    first = next((word for word in said.verbs if word.dep_.startswith("aux")), None)
    first = first or (verb if verb.lemma_ == "be" else None)
    verbs: list[Part] = [word for word in said.verbs if word != first]
    if first is None:
        verbs[-1] = verb.lemma_
    does = {"VBZ": "does", "VBD": "did"}.get(verb.tag_, "do")
    helper = does if first is None else IN_FULL.get(first.lower_, first.lower_)
    return [*_leads(said, answer), *asking, helper, *said.subject, *verbs, *rest]


def _leads(said: Statement, answer: Words = ()) -> list[Part]:
    """Keep the openers that limit the statement. It is as true without its reason."""
    kept = (each for each in said.openers if each != answer and not _reason(each, after_comma=True))
    return [part for opener in kept for part in (*opener, ",")]
