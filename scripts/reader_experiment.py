"""Table 4 of the answer-separation paper: a reader trained on generated questions alone.

    python scripts/reader_experiment.py dev-v1.1.json --model runs/squad/pointer-wt.cpu.seed1
    python scripts/reader_experiment.py dev-v1.1.json    # on as many real questions

It reports SQuAD's EM and F1 on all of dev, and on the questions whose answer is a named entity.
"""

import argparse
import json
import random
import time
from functools import cache
from pathlib import Path
from statistics import fmean

import torch
from torch.nn.functional import cross_entropy

import qgbench
from qgbench.annotate.taggers import load_tagger
from qgbench.data.recipes import load_recipe
from qgbench.data.rows import Row
from qgbench.data.sources.dispatch import read_rows
from qgbench.data.store import Prepared
from qgbench.generation.answers import entity_spans
from qgbench.metrics.answerability import answer_scores
from qgbench.metrics.extractive_qa import Reader
from qgbench.training.batches import training_order

# It has seen MS MARCO, and not SQuAD. Most small sentence encoders have seen SQuAD.
ENCODER = "cross-encoder/ms-marco-MiniLM-L6-v2"


def training_rows(data: str, model: str | None, size: int, seed: int) -> list[Row]:
    """Real or generated questions, about the same random paragraphs of the train split."""
    columns = ["id", "title", "paragraph", "question", "answer", "answer_start"]
    real, chance = list(Prepared.open(data).rows("train", columns)), random.Random(seed)
    paragraphs = list(dict.fromkeys(row["paragraph"] for row in real))
    chosen = set(chance.sample(paragraphs, min(len(paragraphs), size // 3)))
    rows = [row for row in real if row["paragraph"] in chosen]
    if model:
        made = qgbench.generate(rows, model, answers="new-entities")
        rows = [question | {"paragraph": question["context"]} for question in made]
    if len(rows) < size:
        raise SystemExit(f"{len(chosen):,} paragraphs of {data} gave only {len(rows):,} questions.")
    return [Row(*(row[name] for name in columns)) for row in chance.sample(rows, size)]


def labelled_windows(reader: Reader, rows: list[Row]) -> list[tuple]:
    """For each row, the first window that holds its answer, and the answer's pieces in it."""
    found = {}
    for window in reader.windows([r.question for r in rows], [r.paragraph for r in rows]):
        row = rows[window.pair]
        start, end = row.answer_start, row.answer_start + len(row.answer.rstrip())
        inside = [at for at, o in enumerate(window.offsets) if o and o[0] < end and start < o[1]]
        if inside and window.offsets[inside[-1]][1] >= end:
            found.setdefault(window.pair, (window, inside[0], inside[-1]))
    return list(found.values())


def train(reader: Reader, rows: list[Row], batch_size: int, rate: float, seed: int) -> None:
    """One epoch, with a warm-up over its first tenth and then a linear decay."""
    examples = labelled_windows(reader, rows)
    lengths = [{"source": window.offsets, "target": []} for window, *_ in examples]
    order, steps = training_order(lengths, batch_size, seed), -(-len(examples) // batch_size)
    optimizer = torch.optim.AdamW(reader.network.parameters(), rate, fused=True)
    reader.network.eval()  # one epoch needs no dropout
    for step in range(1, steps + 1):
        windows, *places = zip(*(examples[index] for index in next(order)), strict=True)
        gold = torch.tensor(places, device=reader.network.device)
        sum(map(cross_entropy, reader.logits(windows)[:2], gold)).backward()
        torch.nn.utils.clip_grad_norm_(reader.network.parameters(), 1.0)
        optimizer.param_groups[0]["lr"] = rate * min(10 * step / steps, (1 - step / steps) / 0.9)
        optimizer.step()
        optimizer.zero_grad()


def evaluate(reader: Reader, dev: list[Row]) -> dict:
    by_id: dict[str, list[Row]] = {}
    for row in dev:
        by_id.setdefault(row.id, []).append(row)
    groups, tagger = list(by_id.values()), load_tagger("spacy")
    found = reader.answer([g[0].question for g in groups], [g[0].paragraph for g in groups])

    @cache
    def entities(paragraph: str) -> set[str]:
        return {paragraph[start:end] for start, end in entity_spans(paragraph, tagger)}

    named = [at for at, g in enumerate(groups) if any(r.answer in entities(r.paragraph) for r in g)]
    results = {}
    for name, chosen in (("all", range(len(groups))), ("entities", named)):
        scores = [answer_scores(found[at], [row.answer for row in groups[at]]) for at in chosen]
        exact, f1 = map(fmean, zip(*scores, strict=True))
        results[name] = {"questions": len(chosen), "exact_match": exact, "f1": f1}
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dev", type=Path, help="SQuAD JSON, with all of each question's answers")
    parser.add_argument("--model", help="the run that generates the questions")
    parser.add_argument("--data", default="squad")
    parser.add_argument("--examples", type=int, default=3000)
    parser.add_argument("--encoder", default=ENCODER)
    parser.add_argument("--batch-size", type=int, default=8)
    parser.add_argument("--learning-rate", type=float, default=1e-4)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    every = read_rows([options.dev], load_recipe(options.dev), every_answer=True)
    dev = list(every)
    if dropped := [row for row in dev if not isinstance(row, Row)]:
        raise SystemExit(f"{options.dev}, id {dropped[0].id}: {dropped[0].reason}. Give SQuAD 1.1.")
    rows = training_rows(options.data, options.model, options.examples, options.seed)
    torch.manual_seed(options.seed)
    reader, began = Reader.load(options.encoder), time.process_time()
    train(reader, rows, options.batch_size, options.learning_rate, options.seed)
    facts = {"encoder": reader.name, "examples": len(rows), "generated_by": options.model}
    facts["training_core_minutes"] = round((time.process_time() - began) / 60, 1)
    print(json.dumps(facts | evaluate(reader, dev), indent=2))


if __name__ == "__main__":
    try:
        main()
    except qgbench.QGBenchError as error:
        raise SystemExit(error) from None
