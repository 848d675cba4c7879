"""A sentence's causes, purposes, methods and definitions, found by the words that open them."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from qgbench.generation.question import content_words

SHORTEST = 3  # in tokens, with the opening words
LONGEST = 20

# Patterns over a sentence that is written as "word/TAG word/TAG ". The group opens the clause.
_ANY = r"(?:\S+ )"
_ADVERB = r"(?:\S+/RB )?"
_NOUN = r"\S+/NN\S* "
_FINITE = r"\S+/(?:VB[DPZ]|MD) "
_NOUN_PHRASE = (
    rf"(?:(?:an?|the|no)/DT |\S+/PRP\$ )?(?:\S+/(?:NN\S*|JJ|VB[GN]|HYPH|``|'') ){{0,3}}{_NOUN}"
)
_AIMS = """allow avoid ensure prevent protect reduce save keep help improve increase make provide
    minimi[sz]e maximi[sz]e speed stop support enable escape fetch see get find
    ask look visit seek buy catch hide break force show obtain check test remove free""".split()
# After one of these, an infinitive completes it and gives no purpose.
_TAKES_INFINITIVE = re.compile(
    r"(?:ab(?:le|ility)|allow|enabl|permit|want|wish|need|tr[yi]|attempt|ask|t[eo]l[ld]|requir|caus"
    r"|forc|way|order(?:s|ed)|expect|possible|right|beg[aiu]|le[ad]+s?/|time|too/|enough|it/|not)"
)


def _words(*phrases: str) -> str:
    tagged = ("".join(rf"{word}/\S+ " for word in each.split()) for each in phrases)
    return f"(?:{'|'.join(tagged)})"


_OPENINGS = {
    "cause": [
        rf"({_words('because', 'due to', 'owing to', 'as a result of', 'thanks to')})",
        rf"(?:(?:^|\S+/CC )(?=since)|\S+/[,:] )((?:since|as|for)/(?:IN|CC) )"
        rf"(?=(?:\S+/(?:PRP|EX) |{_NOUN_PHRASE}){_ADVERB}{_FINITE})",
    ],
    "purpose": [
        rf"({_words('in order to', 'in order that', 'so that', 'so as to')})",
        rf"(?:^|:/: |{_words('(?:used|designed|intended|serves?)')})(to/TO )(?=\S+/VB )",
        rf"\S+/(?:NN\S*|RB|RP|VBN|,|-RRB-) (to/TO )(?=(?:{'|'.join(_AIMS)})/VB )",
    ],
    "method": [rf"(by/IN )(?={_ADVERB}\S+/VBG )", rf"({_words('by means of')})"],
    "definition": [
        rf"(?:^|:/: ){_NOUN_PHRASE}(?:\S+/'' )?(?:\S+/-LRB- {_ANY}{{1,5}}?\S+/-RRB- )?"
        rf"(?:{_words('(?:is|are) defined as', 'refers? to', 'means')}"
        rf"|{_words('is', 'are')}(?=(?:an?|the)/DT ))()"
    ],
}
_ENDS = frozenset({",", ":", ".", "-LRB-", "-RRB-"})  # as tags, of which ":" has ";" and dashes
_NEXT_CLAUSE = re.compile(
    rf"{_words('but', 'because', 'while', 'although', 'unless', 'so', 'since', 'such as')}"
    rf"|(?:and|or)/CC {_ADVERB}(?:\S+/PRP |(?:{_NOUN_PHRASE})?{_FINITE})"
)
_NEXT_ITEM = re.compile(r",/, (?:\S+/(?:NN\S*|JJ|DT) ){1,3}\S+/(?:,|CC) ")
# A finite verb that no word announced, which shows that a phrase ran on into its sentence's verb.
_MAIN_VERB = re.compile(rf"(?:(?!(?:that|if|as|until|before|after)/|\S+/W)\S+ )*?{_FINITE}")
_LAST_TAGS = ("NN", "JJ", "VB", "RB", "RP", "CD", "PRP", "FW", "''")


class Clause(NamedTuple):
    first: int
    last: int  # the token after it
    kind: str


def find_clauses(tokens: Sequence[str], tags: Sequence[str]) -> Iterator[Clause]:
    words = [
        f"{'_'.join(word.lower().split())}/{tag} " for word, tag in zip(tokens, tags, strict=True)
    ]
    sentence = "".join(words)

    def matches(pattern: str) -> Iterator[tuple[int, int]]:
        for found in re.finditer(rf"(?<!\S){pattern}", sentence):
            first = sentence.count(" ", 0, found.start(1))
            last = _end(words, tags, first + found[1].count(" "))
            is_whole = SHORTEST <= last - first <= LONGEST and tags[last - 1].startswith(_LAST_TAGS)
            lacks_subject = (
                words[first].endswith(("/TO ", "/VBG ", "/VB ")) or words[first] == "by/IN "
            )
            if lacks_subject and _MAIN_VERB.match("".join(words[first:last])):
                continue
            if is_whole and len(content_words(" ".join(tokens[first:last]))) > 1:
                yield first, last

    ends = set()
    for kind, patterns in _OPENINGS.items():
        for first, last in (span for pattern in patterns for span in matches(pattern)):
            before = "".join(words[max(0, first - 5) : first])
            completes = words[first] == "to/TO " and any(
                map(_TAKES_INFINITIVE.match, before.split())
            )
            if last not in ends and not completes:
                ends.add(last)
                yield Clause(first, last, kind)


def _end(words: Sequence[str], tags: Sequence[str], start: int) -> int:
    """Find where a clause ends: at punctuation outside a list, or where another one opens."""
    in_list = False
    for at in range(start + 1, min(len(words), start + LONGEST + 1)):
        rest = "".join(words[at : at + 8])
        if tags[at] == "," and not _NEXT_CLAUSE.match(rest, len(words[at])):
            in_list = bool(_NEXT_ITEM.match(rest)) or (in_list and tags[at + 1 : at + 2] == ["CC"])
            if in_list and start > 2:  # the comma after an opening clause ends it
                continue
        if tags[at] in _ENDS or _NEXT_CLAUSE.match(rest):
            return at
    return len(words)
