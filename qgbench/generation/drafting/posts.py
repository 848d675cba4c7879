"""Questions about who holds a post, which need a name and its title, and no statement."""

import re
from collections.abc import Iterator, Sequence

from qgbench.generation.drafting.mentions import Mention
from qgbench.generation.drafting.rewording import Rewording
from qgbench.generation.drafting.sentences import head_of, is_name, whole
from qgbench.generation.drafting.statements import REPORTING, trimmed

_POST = re.compile(
    r".*(?:er|or|man|woman|person|ist|ent|ary|ian|ive)|chief|coach|captain|head|chair|ceo|king|queen"
    r"|envoy|general|judge|wife|husband|son"
)


def posts(mentions: Sequence[Mention]) -> Iterator[Rewording]:
    """Who holds a post, from "Ana Ruiz, the head of Aster" and from "Aster's head Ana Ruiz"."""
    for person in (each for each in mentions if each.kind == "PERSON"):
        head = person.head
        beside = [each for each in head.rights if each.dep_ == "appos"]
        beside += [head.head] if head.dep_ == "appos" else []
        titles = [[w for w in trimmed(whole(each), head) if w != head] for each in beside]
        for title in [*titles, list(person.words[: -len(person.answer)])]:
            names = [word for word in title if is_name(word)]
            is_plain = not any(word.pos_ in ("ADV", "VERB", "PUNCT") for word in title)
            if len(title) < 3 or not (names and is_plain) or title[0].lower_ in ("a", "an"):
                continue
            if not _POST.fullmatch(head_of(title).lower_) and not _POST.fullmatch(title[-1].lower_):
                continue
            is_determined = title[0].lower_ == "the" or any(w.tag_ == "POS" for w in title)
            root = next(iter(reversed(list(head.ancestors))), head)
            is_past = root.tag_ == "VBD" and root.lemma_ not in (*REPORTING, "tell")
            opening = f"who {'was' if is_past else 'is'}{'' if is_determined else ' the'}"
            is_unique = any(word.lower_ in ("of", "'s") for word in title)
            is_cut = title[-1].nbor().pos_ == "ADP"
            doubt = 0.5 - 0.3 * is_unique + 0.8 * is_cut
            yield Rewording([opening, *title], person.answer, "PERSON", doubt)
