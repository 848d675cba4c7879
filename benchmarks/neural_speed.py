"""BERTScore beside the `bert-score` package, or qa-consistency beside an earlier qgbench.

    python benchmarks/neural_speed.py bertscore [--model NAME] [--rows N]
    python benchmarks/neural_speed.py qa-consistency --earlier CHECKOUT [--rows N]

It needs `qgbench prepare squad`. The rows are those of the leaderboard's t5 entry. Each side first
scores one other row, so that loading isn't timed.
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path

from measure import importing_from, measure_work, report_work, show

import qgbench
from qgbench.metrics.metric import Segment


def bertscore(model):
    from qgbench.metrics.bertscore import BertScore

    metric = BertScore(bertscore_model=model)
    return lambda segments: metric.count(segments)[:, 2].tolist()


def package(model):
    import bert_score
    from transformers import AutoTokenizer

    from qgbench.metrics.embeddings import LAYERS

    # The package asks for RoBERTa's leading space in a way that only `transformers` 4 obeys.
    spaced = AutoTokenizer.from_pretrained(model, add_prefix_space=True)
    bert_score.scorer.get_tokenizer = lambda *_: spaced
    scorer = bert_score.BERTScorer(model_type=model, num_layers=LAYERS[Path(model).name])
    return lambda segments: scorer.score(
        [each.prediction for each in segments], [each.references[0] for each in segments]
    )[2].tolist()


def consistency(_):
    from qgbench.metrics.qa_consistency import QAConsistency

    metric = QAConsistency()
    return lambda segments: metric.count(segments)[:, 0].tolist()


SCORERS = {"bertscore": bertscore, "bert-score": package, "qa-consistency": consistency}


def work(name, model, file):
    first, *segments = [
        Segment(asked, (gold,), paragraph=paragraph, answer=answer)
        for asked, gold, paragraph, answer in json.loads(Path(file).read_text())
    ]
    scorer = SCORERS[name](model)
    scorer([first])
    report_work(lambda: scorer(segments))


def entry_rows(size):
    import pandas as pd

    from qgbench.io.files import bundled

    file = bundled("leaderboard") / "squad/t5.cpu.seed1/predictions.jsonl.gz"
    table = qgbench.load("squad", "test").merge(pd.read_json(file, lines=True), on="id")
    columns = ["prediction", "question", "paragraph", "answer"]
    return table.sample(size, random_state=0)[columns].to_numpy().tolist()


def main(metric, model, rows, earlier, tenfold):
    every = entry_rows(1 + 10 * rows)

    def run(name, size, **options):
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder, "rows.json")
            file.write_text(json.dumps(every[: 1 + size]))
            return measure_work(sys.executable, __file__, "--work", name, model, file, **options)

    if metric == "bertscore":
        sides = {"bert-score": run("bert-score", rows)}
    else:
        sides = {"the earlier qgbench": run(metric, rows, env=importing_from(earlier))}
    sides["qgbench"] = run(metric, rows)
    show(f"{metric} on {rows:,} rows", sides, tenfold and run(metric, 10 * rows))
    theirs, ours = (100 * sum(side.output) / rows for side in sides.values())
    print(f"  The score is {ours:.4f}, and the peer's {theirs:.4f}.")


if __name__ == "__main__":
    if sys.argv[1:2] == ["--work"]:
        work(*sys.argv[2:])
    else:
        parser = argparse.ArgumentParser(description=__doc__)
        parser.add_argument("metric", choices=["bertscore", "qa-consistency"])
        parser.add_argument("--model", default="FacebookAI/roberta-large")
        parser.add_argument("--rows", type=int, default=64)
        parser.add_argument("--earlier", type=Path)
        parser.add_argument("--tenfold", action=argparse.BooleanOptionalAction, default=True)
        options = parser.parse_args()
        if options.metric == "qa-consistency" and not options.earlier:
            parser.error("qa-consistency needs --earlier")
        main(**vars(options))
