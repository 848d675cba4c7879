"""spaCy's tagger and entity recogniser, run on our tokens.

It calls the model's layers directly, which gives `nlp.pipe`'s tags in under half its time: each
distinct word is embedded once, and entities are decoded for many texts at once.
"""

from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
import spacy
from spacy.tokens import Doc
from thinc.api import NumpyOps
from threadpoolctl import threadpool_limits

from qgbench.annotate.spacy_entities import EntityDecoder, Floats
from qgbench.annotate.tagger import Tags, Tokenized

_UNUSED = ["parser", "senter", "attribute_ruler", "lemmatizer"]
# spaCy remembers every word that it sees. Past this many, a fresh copy keeps memory bounded.
_MAX_WORDS = 300_000
_TOKENS_AT_ONCE = 1000  # few enough for the layers' arrays to stay in the processor's cache


class SpacyTagger:
    def __init__(self, model: Path) -> None:
        self.model = model
        self._load()

    def _load(self) -> None:
        self.nlp: Any = spacy.load(self.model, exclude=_UNUSED)
        # NumPy's matrix product is much faster than thinc's default, BLIS.
        for _, component in self.nlp.pipeline:
            for layer in component.model.walk():  # type: ignore[attr-defined]
                layer.ops = NumpyOps(use_blis=False)

    def tag(self, texts: Sequence[Tokenized], entities: bool) -> list[Tags]:
        if len(self.nlp.vocab) > _MAX_WORDS:
            self._load()
        words, rows = self._distinct_words(texts)
        tok2vec, tagger, ner = map(self.nlp.get_pipe, ("tok2vec", "tagger", "ner"))
        # One thread, since shards already fill the cores.
        with threadpool_limits(1):
            softmax = tagger.model.get_ref("softmax")
            labels = np.array(tagger.labels, object)
            encoded = _encode(tok2vec.model, words, rows)
            best = np.concatenate([softmax.predict(part).argmax(1) for part in encoded])
            sizes = np.array(list(map(len, rows)))
            pos = [tags.tolist() for tags in np.split(labels[best], sizes.cumsum()[:-1])]
            if not entities:
                return [Tags(tags, []) for tags in pos]
            own_tok2vec, _, projection = ner.model.get_ref("tok2vec").layers
            vectors = np.concatenate([*map(projection.predict, _encode(own_tok2vec, words, rows))])
            return list(map(Tags, pos, EntityDecoder(ner).decode(vectors, sizes)))

    def _distinct_words(self, texts: Sequence[Tokenized]) -> tuple[Doc, list[list[int]]]:
        """List the distinct words, and each text's words by their places in that list.

        An embedding depends only on the word and on whether a space follows it.
        """
        places: dict[tuple[str, bool], int] = {}
        rows = [
            [places.setdefault(key, len(places)) for key in zip(t.tokens, spaces(t), strict=True)]
            for t in texts
        ]
        return Doc(self.nlp.vocab, [word for word, _ in places], [gap for _, gap in places]), rows


def spaces(text: Tokenized) -> list[bool]:
    return [text.text[end : end + 1].isspace() for _, end in text.spans]


def _encode(tok2vec: Any, words: Doc, rows: list[list[int]]) -> Iterator[Floats]:
    """Give a vector per token in context, for a few texts at a time."""
    (embedded,) = tok2vec.get_ref("embed").predict([words])
    ends = np.cumsum(list(map(len, rows))) // _TOKENS_AT_ONCE
    for _, texts in groupby(range(len(rows)), ends.__getitem__):
        batch = [embedded[rows[at]] for at in texts]
        yield np.concatenate(tok2vec.get_ref("encode").predict(batch))
