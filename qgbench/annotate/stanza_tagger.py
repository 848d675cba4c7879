"""Stanza's tagger and entity recogniser, run on our tokens."""

from collections.abc import Iterable, Sequence

import stanza

from qgbench.annotate.entities import Mention
from qgbench.annotate.tagger import Tags, Tokenized
from qgbench.base.errors import QGBenchError


class StanzaTagger:
    def __init__(self) -> None:
        try:
            self.pipeline = stanza.Pipeline(
                "en",
                processors="tokenize,pos,ner",
                tokenize_pretokenized=True,
                verbose=False,
                download_method="reuse_resources",  # fetch only what is missing
            )
        except Exception as error:  # from any of its download clients, or from torch
            raise QGBenchError(
                f"Stanza's English models couldn't be loaded: {error}\nFetch them with "
                "python -c \"import stanza; stanza.download('en')\", point STANZA_RESOURCES_DIR "
                "at a copy, or use --tagger spacy."
            ) from None

    def tag(self, texts: Sequence[Tokenized], entities: bool) -> list[Tags]:
        processors = "tokenize,pos,ner" if entities else "tokenize,pos"
        # Each text goes in as one sentence, so the sentences come back one for one.
        document = self.pipeline([text.tokens for text in texts], processors=processors)
        return [
            Tags(
                [word.xpos for word in sentence.words],
                mentions(token.ner for token in sentence.tokens) if entities else [],
            )
            for sentence in document.sentences
        ]


def mentions(tags: Iterable[str]) -> list[Mention]:
    """Read the mentions from BIOES tags such as "B-ORG"."""
    found: list[Mention] = []
    for place, tag in enumerate(tags):
        role, _, label = tag.partition("-")
        if role in ("I", "E") and found and found[-1][1:] == (place, label):
            found[-1] = found[-1]._replace(end=place + 1)
        elif label:
            found.append(Mention(place, place + 1, label))
    return found
