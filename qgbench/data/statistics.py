"""The figures that describe a prepared data set."""

import logging
from collections import Counter
from collections.abc import Iterable
from itertools import chain, combinations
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

TOP_WORDS, QUESTION_WORDS = 10_000, 1000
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
        keywords, language = data.manifest.recipe.keyword_queries, data.language
        passages: set[int] = set()
        for row in data.rows(split, _COLUMNS):
            question = language.normalize(row["question"])
            if language.has_question_words:
                self.question_types[language.question_type(question, keywords)] += 1
            self.widened += row["answer_widened"]
            for name, lengths in self.lengths.items():
                lengths.append(len(row[f"{name}_tokens"]))
            self.texts["titles"] += [hash(row["title"])] * bool(row["title"])
            self.texts["paragraphs"].append(hash(row["paragraph"]))
            self.texts["questions"].append(hash((row["paragraph"], question)))
            if not language.is_english:
                continue
            asked, given = lower(row["question_roots"]), set(lower(row["passage_roots"]))
            self.question_roots.update(asked)
            self.uncopyable.append([root for root in asked if root not in given])
            # A sentence counts once, however many questions it has.
            for side in _SIDES[hash(row["passage"]) in passages :]:
                self.words.update(lower(row[f"{side}_tokens"]))
                self.roots.update(lower(row[f"{side}_roots"]))
                self.types.update(row[f"{side}_types"])
            passages.add(hash(row["passage"]))


def describe(data: Prepared, wordpieces: Path | None = None) -> dict[str, Any]:
    counts = {split: _Counts(data, split) for split in data.splits}
    train = next(iter(counts.values()))  # or the first split, where there is no train
    generated = {root for root, _ in train.question_roots.most_common(QUESTION_WORDS)}
    names = type_names(data.manifest.recipe.keyword_queries)
    return {
        "data": data.name,
        "splits": {
            split: {
                key: getattr(data.splits[split], key) for key in ("rows", "dropped", "fingerprint")
            }
            | _split_figures(counted, generated, names)
            for split, counted in counts.items()
        },
        "vocabulary": _vocabulary(next(iter(counts)), train, wordpieces) if train.words else None,
        "overlap": {
            f"{later} in {earlier}": {
                kind: sum(map(set(counts[earlier].texts[kind]).__contains__, hashes))
                for kind, hashes in counts[later].texts.items()
            }
            for earlier, later in combinations(counts, 2)
        },
    }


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
    """Outside English there are no figures for word transformation."""
    rows, tokens = len(counts.lengths["question"]), counts.types.total()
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
            "tokens": _percent(len(list(chain(*lacking))), sum(counts.lengths["question"])),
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
    if not (pieces := [line for line in read_lines(path) if line]):
        raise QGBenchError(f"{path} is empty. Give a vocabulary with one piece per line.")
    return {"name": name, **_inflected(pieces)}


def _inflected(words: list[str]) -> dict[str, Any]:
    inflected = sum(bool(split_untagged(word)[1]) for word in words)
    return {"size": len(words), "inflected": inflected, "share": _percent(inflected, len(words))}


def _percent(part: int, whole: int) -> float:
    return 100 * part / whole
