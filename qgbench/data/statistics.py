"""The figures that describe a prepared data set."""

import logging
from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np

from qgbench.annotate.transform import TAG_OF_TYPE, split_untagged
from qgbench.base.errors import QGBenchError
from qgbench.data.store import Prepared
from qgbench.io.download import DownloadError, download
from qgbench.io.files import home
from qgbench.io.streams import read_lines
from qgbench.text.question_words import type_names
from qgbench.text.tokens import lower

log = logging.getLogger(__name__)

TOP_WORDS = 10_000
QUESTION_WORDS = 1000  # the roots that word transformation can write without copying
WORDPIECES = "google-bert/bert-base-cased"
WORDPIECES_URL = f"https://huggingface.co/{WORDPIECES}/resolve/main/vocab.txt"
WORDPIECES_SHA256 = "eeaa9875b23b04b4c54ef759d03db9d1ba1554838f8fb26c5d96fa551df93d02"

_SIDES = ("passage", "question")
_COLUMNS = ["title", "paragraph", "passage", "question", "answer_tokens", "answer_widened"]
_COLUMNS += [f"{side}_{kind}" for side in _SIDES for kind in ("tokens", "roots", "types")]


class _Counts:
    """What one pass over a split adds up. Texts are kept only as hashes."""

    def __init__(self, data: Prepared, split: str) -> None:
        self.lengths: dict[str, list[int]] = {"passage": [], "question": [], "answer": []}
        self.texts: dict[str, list[int]] = {"titles": [], "paragraphs": [], "questions": []}
        self.question_types: Counter[str] = Counter()
        self.types: Counter[str] = Counter()
        self.words: Counter[str] = Counter()
        self.roots: Counter[str] = Counter()
        self.question_roots: Counter[str] = Counter()
        self.uncopyable: list[list[str]] = []  # each question's roots that its passage lacks
        self.widened = 0
        self._language = data.language
        self._keyword_queries = data.manifest.recipe.keyword_queries
        self._passages_seen: set[int] = set()
        for row in data.rows(split, _COLUMNS):
            self._add_texts(row)
            if data.language.is_english:
                self._add_words(row)

    def _add_texts(self, row: Mapping[str, Any]) -> None:
        question = self._language.normalize(row["question"])
        if self._language.has_question_words:
            self.question_types[self._language.question_type(question, self._keyword_queries)] += 1
        self.widened += row["answer_widened"]
        for name, lengths in self.lengths.items():
            lengths.append(len(row[f"{name}_tokens"]))
        if row["title"]:
            self.texts["titles"].append(hash(row["title"]))
        self.texts["paragraphs"].append(hash(row["paragraph"]))
        self.texts["questions"].append(hash((row["paragraph"], question)))

    def _add_words(self, row: Mapping[str, Any]) -> None:
        asked = lower(row["question_roots"])
        given = set(lower(row["passage_roots"]))
        self.question_roots.update(asked)
        self.uncopyable.append([root for root in asked if root not in given])
        # A sentence counts once, however many questions it has.
        passage = hash(row["passage"])
        for side in ["question"] if passage in self._passages_seen else _SIDES:
            self.words.update(lower(row[f"{side}_tokens"]))
            self.roots.update(lower(row[f"{side}_roots"]))
            self.types.update(row[f"{side}_types"])
        self._passages_seen.add(passage)


def describe(data: Prepared, wordpieces: Path | None = None) -> dict[str, Any]:
    """Gather the figures of `qgbench stats`."""
    counts = {split: _Counts(data, split) for split in data.splits}
    first_split, train = next(iter(counts.items()))  # it is train, if there is one
    generated = {root for root, _ in train.question_roots.most_common(QUESTION_WORDS)}
    names = type_names(data.manifest.recipe.keyword_queries)
    splits = {
        name: {
            "rows": summary.rows,
            "dropped": summary.dropped,
            "fingerprint": summary.fingerprint,
            **_split_figures(counts[name], generated, names),
        }
        for name, summary in data.splits.items()
    }
    return {
        "data": data.name,
        "splits": splits,
        "vocabulary": _vocabulary(first_split, train, wordpieces) if train.words else None,
        "overlap": {
            f"{later} in {earlier}": _overlap(counts[earlier], counts[later])
            for earlier, later in combinations(counts, 2)
        },
    }


def _overlap(earlier: _Counts, later: _Counts) -> dict[str, int]:
    """Count the later split's rows whose title, paragraph or question the earlier one has."""
    shared = {}
    for kind, hashes in later.texts.items():
        known = set(earlier.texts[kind])
        shared[kind] = sum(text in known for text in hashes)
    return shared


def _vocabulary(split: str, counts: _Counts, wordpieces: Path | None) -> dict[str, Any]:
    return {
        "split": split,
        "words": len(counts.words),
        "roots": len(counts.roots),
        "saved_by_roots": _percent(len(counts.words) - len(counts.roots), len(counts.words)),
        "top_words": _inflected([word for word, _ in counts.words.most_common(TOP_WORDS)]),
        "wordpieces": _wordpieces(wordpieces),
    }


def _split_figures(counts: _Counts, generated: set[str], names: Iterable[str]) -> dict[str, Any]:
    """Give one split's figures. Those for word transformation exist only in English."""
    rows = len(counts.lengths["question"])
    tokens = counts.types.total()
    lacking = [[root for root in roots if root not in generated] for roots in counts.uncopyable]
    asked = names if counts.question_types else ()
    figures = {
        "articles": len(set(counts.texts["titles"])),
        "paragraphs": len(set(counts.texts["paragraphs"])),
        "answers_widened": counts.widened,
        "lengths": {
            name: {"mean": float(np.mean(v)), "median": float(np.median(v)), "max": max(v)}
            for name, v in counts.lengths.items()
        },
        "question_types": {name: _percent(counts.question_types[name], rows) for name in asked},
    }
    if not tokens:
        return figures
    return figures | {
        "transformation_types": {k: _percent(counts.types[k], tokens) for k in TAG_OF_TYPE},
        "unproducible": {
            "tokens": _percent(sum(map(len, lacking)), sum(counts.lengths["question"])),
            "questions": _percent(sum(map(bool, lacking)), rows),
        },
    }


def _wordpieces(path: Path | None) -> dict[str, Any] | None:
    name = path.name if path else WORDPIECES
    try:
        cached = home() / "downloads" / "bert-base-cased-vocab.txt"
        if not (path or cached.exists()):
            log.info("The WordPiece figure needs %s's vocabulary (0.2 MB), or --wordpieces.", name)
        path = path or download(WORDPIECES_URL, cached, WORDPIECES_SHA256)
    except DownloadError as error:
        log.warning("%s For the WordPiece figure, pass a vocab.txt with --wordpieces.", error)
        return None
    pieces = [line for line in read_lines(path) if line]
    if not pieces:
        raise QGBenchError(f"{path} is empty. Give a vocabulary with one piece per line.")
    return {"name": name, **_inflected(pieces)}


def _inflected(words: list[str]) -> dict[str, Any]:
    inflected = sum(bool(split_untagged(word)[1]) for word in words)
    return {"size": len(words), "inflected": inflected, "share": _percent(inflected, len(words))}


def _percent(part: int, whole: int) -> float:
    return 100 * part / whole
