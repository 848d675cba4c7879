"""spaCy's tagger and entity recogniser, run on our tokens."""

from collections.abc import Sequence
from pathlib import Path

import spacy
from spacy.tokens import Doc
from thinc.api import NumpyOps
from threadpoolctl import threadpool_limits

from qgbench.annotate.entities import Mention
from qgbench.annotate.tagger import Tags, Tokenized

_UNUSED = ["parser", "senter", "attribute_ruler", "lemmatizer"]
# spaCy remembers every word that it sees. Past this many, a fresh copy keeps memory bounded.
_MAX_WORDS = 300_000


class SpacyTagger:
    def __init__(self, model: Path) -> None:
        self.model = model
        self._load()

    def _load(self) -> None:
        self.nlp = spacy.load(self.model, exclude=_UNUSED)
        # NumPy's matrix product is much faster than thinc's default, BLIS.
        for _, component in self.nlp.pipeline:
            for layer in component.model.walk():  # type: ignore[attr-defined]
                layer.ops = NumpyOps(use_blis=False)

    def tag(self, texts: Sequence[Tokenized], entities: bool) -> list[Tags]:
        if len(self.nlp.vocab) > _MAX_WORDS:
            self._load()
        docs = (self._doc(text) for text in texts)
        # One thread, since shards already fill the cores.
        with threadpool_limits(1):
            return [
                Tags(
                    [token.tag_ for token in doc],
                    [Mention(span.start, span.end, span.label_) for span in doc.ents],
                )
                for doc in self.nlp.pipe(docs, batch_size=128, disable=[] if entities else ["ner"])
            ]

    def _doc(self, text: Tokenized) -> Doc:
        spaces = [text.text[end : end + 1].isspace() for _, end in text.spans]
        return Doc(self.nlp.vocab, words=text.tokens, spaces=spaces)
