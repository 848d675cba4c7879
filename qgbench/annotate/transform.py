"""Word transformation: an inflected word as its root and one of nine types."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

from qgbench.annotate.lexicon import lemminflect

TYPE_OF_TAG = {
    "VBG": "##ing", "VBZ": "##vs", "VBD": "##ed", "VBN": "##edp", "NNS": "##ns",
    "JJR": "##jer", "JJS": "##jest", "RBR": "##ver", "RBS": "##vest",
}  # fmt: skip
TAG_OF_TYPE = {kind: tag for tag, kind in TYPE_OF_TAG.items()}
_WORD_CLASS = {"VB": "VERB", "NN": "NOUN", "JJ": "ADJ", "RB": "ADV"}

# The lexicon lacks these or lists them as nouns, and would give "thes" and "ofed".
_UNINFLECTED = frozenset(
    """a an the of in on at to for from by with as into about than and or but if not that this these
    those what which who whom whose when where why how i you he she it we they me him her us them
    my your his its our their there is are was were am been has had does did many""".split()
)


@lru_cache(maxsize=1 << 17)
def split_word(token: str, tag: str) -> tuple[str, str]:
    """Split a token into a root and a type that give it back. Else the type is empty."""
    kind = TYPE_OF_TAG.get(tag)
    if kind and _is_word(token):
        for root in _possible_roots(token, _WORD_CLASS[tag[:2]]):
            if root and root != token and inflect(root, kind) == token:
                return root, kind
    return token, ""


@lru_cache(maxsize=1 << 17)
def inflect(root: str, kind: str) -> str:
    """Make the word for a root and a type. A root that can't take the type stays as it is."""
    if not kind or not _is_word(root) or root.lower() in _UNINFLECTED:
        return root
    _, lexicon = lemminflect()
    tag = TAG_OF_TYPE[kind]
    listed = lexicon.getAllInflections(root)
    # Rules may inflect a new word, but not make a verb of a known noun. They may give any word a
    # plural, since the lexicon has nouns such as "act" only as verbs.
    by_rule = not listed or tag == "NNS" or any(other[:2] == tag[:2] for other in listed)
    forms = lexicon.getInflection(root, tag, inflect_oov=by_rule)
    # A word that is its own root has no type, so a form that equals the root is never meant.
    return next((str(form) for form in forms if form != root), root)


@lru_cache(maxsize=1 << 17)
def split_untagged(word: str) -> tuple[str, str]:
    """Split a word that has no tag, by the first inflection that the lexicon lists."""
    lemmatizer, _ = lemminflect()
    classes = lemmatizer.getAllLemmas(word)
    splits = (split_word(word, tag) for tag in TYPE_OF_TAG if _WORD_CLASS[tag[:2]] in classes)
    return next((split for split in splits if split[1]), (word, ""))


def interleave(roots: Iterable[str], kinds: Iterable[str]) -> list[str]:
    """Make one sequence in which each type follows its root."""
    return [piece for pair in zip(roots, kinds, strict=True) for piece in pair if piece]


def restore_words(pieces: Sequence[str]) -> list[str]:
    """Undo `interleave`. A type that follows no root is dropped."""
    following = [*pieces[1:], ""]
    return [
        inflect(piece, after if after in TAG_OF_TYPE else "")
        for piece, after in zip(pieces, following, strict=False)
        if piece not in TAG_OF_TYPE
    ]


def _possible_roots(token: str, word_class: str) -> Iterator[str]:
    """Give the token's roots, those of its own word class first.

    The lexicon lists "later" as an adverb of its own, and from "late" only as an adjective.
    """
    lemmatizer, _ = lemminflect()
    yield from lemmatizer.getLemma(token, word_class)
    for roots in lemmatizer.getAllLemmas(token).values():
        yield from roots


def _is_word(token: str) -> bool:
    return token[-1].isalpha() and "'" not in token and "’" not in token
