"""Key phrases against named entities: how many of the crowdworkers' answers do five of each match?

Usage: python scripts/key_phrases.py [--fit], after `qgbench prepare squad`.
With --fit it prints the weights for `generation/phrases.py`, from paragraphs of the train split.
"""

import random
import sys
from collections import Counter

import numpy as np

import qgbench
from qgbench.annotate.taggers import load_tagger
from qgbench.generation.answers import entity_spans
from qgbench.generation.phrases import features, find_phrases, ranked
from qgbench.metrics.answerability import answer_scores


def paragraphs(split, size):
    rows = qgbench.load("squad", split, columns=["paragraph", "answer"])
    every = rows.groupby("paragraph", sort=False).answer.agg(set)
    return random.Random(0).sample(list(every.items()), size)


def key_phrases(text, tagger):
    return [phrase for phrase in find_phrases(text, tagger) if phrase.answer_kind == "fact"]


def fit(tagger):
    rows, hits = [], []
    for text, answers in paragraphs("train", 1500):
        phrases = key_phrases(text, tagger)
        times = Counter(phrase.key for phrase in phrases)
        rows += [features(text, phrase, times[phrase.key]) for phrase in phrases]
        hits += [answer_scores(phrase.text, answers)[0] / 100 for phrase in phrases]
    x = np.array([[*row.values(), 1] for row in rows], float)
    weights = np.zeros(x.shape[1])
    for _ in range(20):  # logistic regression, by Newton's method
        p = 1 / (1 + np.exp(-x @ weights))
        weights += np.linalg.solve(x.T * (p * (1 - p)) @ x, x.T @ (hits - p))
    print(dict(zip(rows[0], weights.round(1).tolist(), strict=False)))


def check(tagger):
    matched, total = Counter(), 0
    for text, answers in paragraphs("dev", 200):
        phrases = key_phrases(text, tagger)
        best = ranked(text, phrases, Counter(phrase.key for phrase in phrases))
        entities = dict.fromkeys(text[start:end] for start, end in entity_spans(text, tagger))
        total += len(answers)
        for name, found in [("key phrases", [p.text for p in best]), ("entities", [*entities])]:
            matched[name] += sum(answer_scores(a, found[:5] or ["?"])[0] > 0 for a in answers)
    for name, count in matched.items():
        print(f"Five {name} match {count} of {total} answers ({100 * count / total:.1f}%).")


if __name__ == "__main__":
    (fit if "--fit" in sys.argv else check)(load_tagger("spacy"))
