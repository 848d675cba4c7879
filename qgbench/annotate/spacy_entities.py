"""spaCy's greedy entity decoding, with one array operation per token position for all texts.

This is the one place that relies on the inside of spaCy's recogniser, and the reason for the cap on
its version. `ner.pipe` takes six times as long, and a test holds the two equal.

A move tags one token: it Begins, is In or is the Last of an entity, is a Unit, or is Out.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from qgbench.annotate.entities import Mention

Floats = NDArray[np.float32]


class EntityDecoder:
    def __init__(self, ner: Any) -> None:
        self.lower = ner.model.get_ref("lower")
        self.upper = ner.model.get_ref("upper")
        names = [ner.moves.get_class_name(move) for move in range(ner.moves.n_moves)]
        kinds = np.array([name[0] for name in names])  # a name is like "B-ORG"
        self.labels = np.array([name[2:] for name in names])
        self.leaves_open = np.isin(kinds, ["B", "I"])
        self.closes = np.isin(kinds, ["L", "U"])
        self.out = names.index("O")
        starts = (np.isin(kinds, ["B", "U"]) & (self.labels != "")) | (kinds == "O")
        continues = np.isin(kinds, ["I", "L"]) & (self.labels == self.labels[:, None])
        self.allowed_after = np.where(self.leaves_open[:, None], continues, starts)
        self.allowed_after[:, list(ner.model.attrs["unseen_classes"])] = False

    def decode(self, vectors: Floats, sizes: NDArray[np.int64]) -> list[list[Mention]]:
        """Find each text's mentions. `vectors` has a row per token, text after text."""
        # Each token's share of the hidden layer in each of three roles. Row 0 is for "no token".
        shares = self.lower.predict(vectors)
        bias = self.lower.get_param("b")
        first_row = sizes.cumsum() - sizes + 1
        previous = np.full(len(sizes), self.out)  # each text's last move
        began = np.zeros(len(sizes), np.int64)  # where its open entity began
        mentions: list[list[Mention]] = [[] for _ in sizes]
        for position in range(sizes.max()):
            texts = np.flatnonzero(sizes > position)
            inside = self.leaves_open[previous[texts]]
            here = first_row[texts] + position
            entity_start = (first_row + began)[texts]
            hidden = shares[here, 0] + shares[np.where(inside, entity_start, 0), 1]
            hidden += shares[np.where(inside, here - 1, 0), 2]
            hidden += bias
            scores = self.upper.predict(np.maximum.reduce(np.moveaxis(hidden, -1, 0).copy()))
            at_end = (sizes[texts] == position + 1)[:, None]
            allowed = self.allowed_after[previous[texts]] & ~(at_end & self.leaves_open)
            moves = np.where(allowed, scores, -np.inf).argmax(1)
            previous[texts] = moves
            began[texts[~inside]] = position
            for text in texts[self.closes[moves]]:
                label = str(self.labels[previous[text]])
                mentions[text].append(Mention(int(began[text]), position + 1, label))
        return mentions
