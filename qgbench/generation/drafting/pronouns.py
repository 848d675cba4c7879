"""People's names in the place of what stands for them."""

from collections.abc import Sequence
from itertools import groupby
from operator import attrgetter

from qgbench.generation.drafting.cast import Cast, names
from qgbench.generation.drafting.sentences import Sentence
from qgbench.generation.drafting.statements import SUBJECTS

_OTHER_SEX = {"he": {"she", "her"}, "she": {"he", "his", "him"}}
_OBJECTS = ("pobj", "poss")


def name_the_people(sentences: Sequence[Sentence], cast: Cast) -> None:
    """Put a full name for a surname, and for a "he" or "she" that can mean only one person."""
    for passage, own in groupby(sentences, attrgetter("passage")):
        known = cast.person(str(passage.origin.get("section", "")))  # whom the last one was about
        last_pronouns: set[str] = set()
        for sentence in own:
            named = {name[-1]: cast.person(sentence.text_of(name)) for name in names(sentence)}
            people = {word: person for word, person in named.items() if person}
            for word, person in people.items():
                if word.left_edge == word and word.dep_ != "compound":
                    sentence.texts[word.i] = person
            subjects = (word for word in sentence.words if word.dep_ in SUBJECTS)
            subject = next((word for word in subjects if word.head.dep_ == "ROOT"), None)
            if subject is not None and subject.lower_ in _OTHER_SEX:
                earlier = [word for word in people if word.i < subject.i]
                is_sure = not earlier and not last_pronouns & _OTHER_SEX[subject.lower_]
                known = known if is_sure else None
                sentence.texts[subject.i] = known or subject.text
            else:
                known = people.get(subject)
            is_alone = all(
                person == known or word.dep_ in _OBJECTS for word, person in people.items()
            )
            known = known if is_alone else None
            last_pronouns = {word.lower_ for word in sentence.words if word.pos_ == "PRON"}
