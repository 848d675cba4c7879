"""What a sentence states: its clauses that could be sentences, in the parts that a question has."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from qgbench.generation.drafting.sentences import Sentence, Token, Words, lower, whole

FINITE = ("VBZ", "VBP", "VBD", "MD")
SUBJECTS = ("nsubj", "nsubjpass")
# What these report is taken for a fact.
REPORTING = frozenset("say confirm find show reveal report announce note estimate".split())
_NEEDED = (*SUBJECTS, "dobj", "pobj", "pcomp", "attr", "acomp", "xcomp", "ccomp", "oprd", "neg")
# After a comma, these open a remark that the clause is true without.
_REMARK = re.compile(
    r"(?:which|who|whose|where|while|whereas|when|including|such as|like|especially|but|so|with"
    r"|although|though|as|since|because|for example|e\.g\.|i\.e\.|according to|then|thus|an?|the"
    r"|after|before|usually|typically|often|in order|(?:\w+ ){1,3}(?:which|whom))\b"
)
_LINK = re.compile(
    r"also|however|thus|therefore|hence|but|and|so|yet|indeed|actually|finally|furthermore|moreover"
    r"|additionally|(?:un)?fortunately|consequently|nevertheless|in (?:addition|fact|particular)"
    r"|conversely|in effect|in general|in simple terms|in other words"
    r"|of course|as a result|(?:in|by) contrast|on the other hand|please|meanwhile|that|then|later"
    r"|(?:al|even )?though .*|despite .*|as (?:you|we) .*"
    r"|yesterday|today|overnight|this (?:morning|afternoon)"
    r"|in any case|to date|(?:on |last )?(?:mon|tues|wednes|thurs|fri|satur|sun)day"
    r"|(?:last|this) (?:night|week|month|year)"
)


class Statement(NamedTuple):
    sentence: Sentence
    verb: Token
    openers: list[Words]  # the phrases before the subject, but for mere links
    subject: Words  # which a command lacks
    verbs: Words  # with the adverbs among them
    rest: Words  # up to where a remark or another clause begins
    tail: Words  # from there on
    is_main: bool

    @property
    def words(self) -> list[Token]:
        opening = [word for opener in self.openers for word in opener]
        return [*opening, *self.subject, *self.verbs, *self.rest]


def statements(sentence: Sentence) -> Iterator[Statement]:
    root = next((word for word in sentence.words if word.dep_ == "ROOT"), None)
    if root is None or not sentence.is_whole:
        return
    main = _statement(sentence, root, None)
    if main:
        yield main
    for word in sentence.words:
        other = None
        if word.dep_ == "ccomp" and word.head == root and root.lemma_ in REPORTING:
            other = _subject(word) and _statement(sentence, word, None)
        elif word.dep_ == "conj" and word.head == root and main and not main.openers:
            other = _statement(sentence, word, _subject(root))
        elif word.dep_ == "relcl" and (noun := _antecedent(word)):
            other = _statement(sentence, word, noun)
        if other and other.subject:
            yield other


def _subject(verb: Token) -> Token | None:
    return next((each for each in verb.lefts if each.dep_ in SUBJECTS), None)


def _antecedent(verb: Token) -> Token | None:
    """Give the noun of "the pump, which …", where no other noun could be meant."""
    noun, opening = verb.head, verb.left_edge
    is_beside = opening.i == noun.i + 2 and noun.nbor().text == "," and opening == _subject(verb)
    is_sure = opening.lower_ == "who" or (opening.lower_ == "which" and noun.dep_ in SUBJECTS)
    return noun if is_beside and is_sure else None


def _statement(sentence: Sentence, verb: Token, shared: Token | None) -> Statement | None:
    """Take a clause apart. `shared` is its subject, if it has none of its own."""
    lefts = [each for each in verb.lefts if not each.is_punct]
    own = [each for each in lefts if each.dep_ in (*SUBJECTS, "expl")]
    if verb.pos_ not in ("VERB", "AUX") or len(own) > 1:
        return None
    first = own[0].i if own else -1 if shared else verb.i
    verbs = [word for each in lefts if each.i > first for word in each.subtree] + [verb]
    head = own[0] if own and own[0].tag_ not in ("WP", "WDT") else shared
    finite = next(word for word in verbs if word.dep_.startswith("aux") or word == verb)
    if finite.tag_ not in (FINITE if head else ("VB",)):
        return None
    if head and not own and any(each.dep_.startswith("aux") for each in verb.head.lefts):
        return None  # "was built and opened" shares more than its subject
    openers = [whole(each) for each in lefts if each.i < first]
    after = [word for word in whole(verb) if word.i > verb.i]
    rest = trimmed(after, verb)
    phrases = [whole(each) for each in verb.children if each.dep_ not in (*SUBJECTS, "dobj")]
    links = [phrase for phrase in phrases if _LINK.fullmatch(lower(phrase))]
    linking = {word.i for link in links for word in link}
    said = Statement(
        sentence,
        verb,
        [each for each in openers if each not in links],
        trimmed([word for word in whole(head) if word.i < verbs[0].i], verb) if head else [],
        [word for word in verbs if word.i not in linking],
        [word for word in rest if word.i not in linking],
        after[len(rest) :],
        verb.dep_ == "ROOT",
    )
    if said.subject and said.subject[-1].text == ",":
        said = said._replace(subject=said.subject[:-1])
    is_sound = (not head or head in said.subject) and is_complete([*said.verbs, *said.rest])
    return said if is_sound and _agrees(head, finite) else None


def _agrees(subject: Token | None, verb: Token) -> bool:
    """A verb that doesn't agree with its subject shows that a noun was taken for one."""
    if subject is None or subject.conjuncts:
        return True
    return (subject.tag_, verb.tag_) not in (("NN", "VBP"), ("NNS", "VBZ"))


def is_complete(words: Words) -> bool:
    """Tell whether a cut has left each word with all that it needs."""
    needs = {(each.head.i, each.dep_) for w in words for each in w.rights if each.dep_ in _NEEDED}
    strays = sum(word.head.i > words[-1].i for word in words if not word.is_punct)
    return not strays and needs <= {(word.head.i, word.dep_) for word in words}


def trimmed(words: Words, verb: Token) -> list[Token]:
    """Give the words before a remark, or before the next verb of the verb's subject."""
    for at, word in enumerate(words):
        following = words[at + 1 : at + 6]
        if word.dep_ == "cc" and word.head == verb:
            return list(words[:at])
        if word.text != "," or not following or is_in_list(word):
            continue
        opening = following[0]
        is_apposed = any(
            each.dep_ == "appos" and each.left_edge == opening
            for each in (opening, *opening.ancestors)
        )
        joins = opening.lower_ in ("and", "yet") and opening.head.pos_ in ("VERB", "AUX")
        if is_apposed or joins or opening.tag_ in ("VBG", "VBN") or _REMARK.match(lower(following)):
            return list(words[:at])
    return list(words)


def is_in_list(comma: Token) -> bool:
    """Tell whether a comma parts a list's items, two adjectives, or a day from its year."""
    if not 0 < comma.i < len(comma.doc) - 1:
        return False
    before, after = comma.nbor(-1), comma.nbor()
    if before.ent_type_ == after.ent_type_ in ("DATE", "GPE"):
        return True
    if after.dep_ == "cc":
        return bool(after.head.dep_ == "conj" and after.head.pos_ not in ("VERB", "AUX"))
    items = (each for each in (after, *after.ancestors) if each.left_edge == after)
    is_item = any(each.dep_ == "conj" and each.pos_ not in ("VERB", "AUX") for each in items)
    return bool(is_item or before.dep_ == after.dep_ == "amod")
