"""What a whole document shows about its names: who is a person, and what a piece of code is."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

from qgbench.generation.drafting.sentences import STAND_IN, Sentence, Token, Words, is_name, lemmas
from qgbench.generation.drafting.statements import SUBJECTS
from qgbench.generation.question import names_in

CLASSES = frozenset(
    """type function method option directive parameter argument command module attribute property
    element flag variable file directory class statement clause keyword operator event field mode
    package header pragma constant setting hierarchy instruction driver exception utility tool
    library interface protocol format button key tag rule target level
    constraint affinity service""".split()
)
_NAMED_BY_WORDS = (
    "argument attribute element option property parameter pragma event mode level".split()
)
# Over a letter for each word: the, a class, code, a Title, a noun, and what else precedes one.
_CLASSED = re.compile(
    r"(?:t|(?<![tancTK]))(?P<rest>(?P<before>c|T{1,3}|(?<=t)n)(?:(?<=T)n)?K|[nK]?K(?P<after>c))(?![ncTK])"
)
_SHAPES = {
    "function": re.compile(r"[\w.]+\((?!\d\)).*\)"),
    "option": re.compile(r"--?\w.*"),
    "path": re.compile(r"[/~$].*/.*|/\w+"),
}
_PERSONAL = ("he", "his", "him", "she", "her")
ABOUT_PEOPLE = re.compile(r"(?i)\b(?:he|his|she|her|who|said|says|told|1\d{3}|20\d\d)\b")
_TITLE = re.compile(r"(?:Mrs?|Ms|Dr|Sir|Prof(?:essor)?|Senator|President|Minister|Premier)\.?")
_PARTICLES = ("de", "von", "van", "der", "la", "da", "bin", "y")


class Cast:
    def __init__(self, sentences: Sequence[Sentence]) -> None:
        text = " ".join(dict.fromkeys(each.passage.paragraph for each in sentences))
        self.counts = Counter(re.findall(r"\w+(?:-\w+)*", text))
        self._pairs = Counter(pairwise(re.findall(r"\w+", text.lower())))
        self._capitalised = set(names_in(text))
        self.members: dict[str, set[str]] = defaultdict(set)  # of each class
        votes: Counter[str] = Counter()
        classes: dict[str, Counter[str]] = defaultdict(Counter)
        for sentence in sentences:
            for words in names(sentence):
                votes[sentence.text_of(words)] += _personhood(words, sentence)
            for each in classed(sentence):
                name, noun = sentence.text_of(each.name), each.noun[-1].lower_
                self.members[noun].add(name)
                if (
                    not (each.name[0].is_upper or lemmas(name))
                    and len(each.name) == 1
                    and noun != "file"
                ):
                    classes[name][noun] += 1
        self._classes = {name: nouns.most_common(1)[0][0] for name, nouns in classes.items()}
        self._people = {name: name for name in votes if votes[name] > 0}
        families = defaultdict(list)
        for name in filter(lambda name: " " in name, self._people):
            families[name.split()[-1]].append(name)
        for surname, family in families.items():
            self._people[surname] = family[0] if len(family) == 1 else surname

    def person(self, name: str) -> str | None:
        """Give a person's full name, unless several share the surname."""
        return self._people.get(name)

    def class_of(self, code: str) -> str | None:
        shapes = (noun for noun, shape in _SHAPES.items() if shape.fullmatch(code))
        return self._classes.get(code) or next(shapes, None)

    def is_topic(self, word: Token) -> bool:
        """Tell whether the document has a word so often that it would be anyone's first guess."""
        times = sum(self.counts[each] for each in {word.text, word.lower_, word.text.title()})
        return times > max(5, self.counts.total() / 250)

    def repeats(self, phrase: str) -> bool:
        return all(self._pairs[pair] > 1 for pair in pairwise(re.findall(r"\w+", phrase)))

    def keeps_capital(self, word: Token) -> bool:
        """Tell whether a sentence's first word would have a capital within one."""
        text = word.text
        if text == STAND_IN or not (text[1:].islower() or text == "A"):
            return True
        if is_name(word) and (text in self._capitalised or is_name(word.nbor())):
            return True
        is_noun = word.pos_ in ("NOUN", "PROPN") and not self.counts[text.lower()]
        is_noun = is_noun and not self.counts[text.lower().removesuffix("s")]
        return is_noun and (text in self._capitalised or not lemmas(text))


def names(sentence: Sentence) -> Iterator[Words]:
    """Yield each run of proper nouns. A person's title is a run of its own."""

    def is_part(word: Token) -> bool:
        if word.text == STAND_IN or _TITLE.fullmatch(word.text) or word.tag_ == "POS":
            return False
        is_personal = word.ent_type_ == "PERSON" and (word.is_title or word.text in _PARTICLES)
        return is_personal or is_name(word)

    for run in (list(run) for is_run, run in groupby(sentence.words, is_part) if is_run):
        starts = (at for at, word in enumerate(run[:-1]) if word.ent_type_ == "PERSON")
        at = next(starts, 0) if run[-1].ent_type_ == "PERSON" else 0
        yield from filter(None, (run[:at], run[at:]))


def _personhood(name: Words, sentence: Sentence) -> int:
    """Weigh the signs that a name is a person's. The tagger takes many a product for one."""
    last = name[-1]
    before = name[0].nbor(-1).text if name[0].i else ""
    if _TITLE.fullmatch(before):
        return 3
    if before.lower() in ("the", "a", "an", "in", "at", "near") or last.text.isupper():
        return -2
    if last.ent_type_ == "PERSON" and len(name) > 1:
        is_plain = all(lemmas(word.text) for word in name) and last.head.lemma_ != "say"
        return 0 if is_plain or not ABOUT_PEOPLE.search(sentence.passage.paragraph) else 2
    later = (word for word in sentence.words[last.i + 1 :] if word.pos_ in ("PROPN", "PRON"))
    is_he = last.dep_ in SUBJECTS and next(later, last).lower_ in _PERSONAL
    speaks = last.ent_type_ == "PERSON" and last.dep_ == "nsubj" and last.head.tag_ == "VBD"
    return int(2 * (is_he and last.head.dep_ == "ROOT") + speaks)


class Classed(NamedTuple):
    """A name with the noun that says what it is, as in "the --force option"."""

    words: Words
    name: Words
    noun: Words
    is_code: bool  # and so a name for sure, unlike "quote" in "the quote option"


def classed(sentence: Sentence) -> Iterator[Classed]:
    words = sentence.words
    letters = "".join(map(_letter, words))
    for found in _CLASSED.finditer(letters):
        name = words[slice(*found.span("before" if found["before"] else "after"))]
        noun = [word for word in words[slice(*found.span("rest"))] if word not in name]
        is_acronym = name[0].is_upper and noun[-1].text in ("type", "file", "format", "library")
        is_quoted = sentence.texts[name[0].i][0] in "\"“'‘"
        is_odd = letters[name[0].i] == "c" and not is_quoted
        is_code = is_odd and not name[0].is_lower
        if not is_acronym and (is_odd or noun[-1].text in _NAMED_BY_WORDS):
            yield Classed(words[slice(*found.span())], name, noun, is_code)


def _letter(word: Token) -> str:
    text = word.text
    if word.lower_ == "the" or word.lower_ in CLASSES:
        return "t" if word.lower_ == "the" else "K"
    is_unknown = word.is_alpha and word.is_lower and not word.is_stop and not lemmas(text)
    if is_unknown or re.fullmatch(rf"{STAND_IN}|(?:[A-Z][a-z]+){{2,}}|[A-Z]{{3,}}", text):
        return "c"
    if word.is_title and word.i:
        return "T"
    if word.pos_ in ("NOUN", "PROPN"):
        return "n"
    return "a" if word.pos_ in ("ADJ", "DET", "NUM") or word.tag_ in ("POS", "PRP$") else "-"
