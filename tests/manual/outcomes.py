"""What each command of an example must give, worked out from its input without qgbench's scorer."""

import gzip
import json
import os
import re
from collections import defaultdict
from itertools import pairwise, product, takewhile
from pathlib import Path
from statistics import mean

import pandas as pd
from pycocoevalcap.rouge.rouge import Rouge
from safetensors.numpy import load_file
from scipy.stats import pearsonr

from tests.helpers import read_lines
from tests.manual.miniature import ROOT, tokenised

SAMPLE = (ROOT / "recipes/sample.json").read_text()
FLAN_T5 = {"bleu4": 17.25}  # its entry on the bundled leaderboard


class Line:
    """The arguments and options that follow a command's name."""

    def __init__(self, words):
        self.words = words
        self.arguments = list(takewhile(lambda word: not word.startswith("--"), words))

    def values(self, option):
        return [value for name, value in pairwise(self.words) if name == option]

    def value(self, option, default=None):
        return next(iter(self.values(option)), default)


def tables(data):
    """The splits of prepared data, given by name or folder."""
    folder = Path(data)
    if not (folder / "manifest.json").exists():
        folder = Path(os.environ["QGBENCH_HOME"], "prepared", folder.stem)
    found = {path.stem: pd.read_parquet(path) for path in sorted(folder.glob("*.parquet"))}
    assert found, f"{data} isn't prepared"
    return found


def gold_questions(data):
    rows = pd.concat(tables(data).values())
    return dict(zip(rows.id, rows.question, strict=True))


def predictions(path):
    """A system's questions by id, from its file or its run."""
    file = Path(path, "predictions.jsonl") if Path(path).is_dir() else Path(path)
    return {row["id"]: row["prediction"] for row in read_lines(file)}


def rouge_l(prediction, reference):
    """coco-caption's ROUGE-L."""
    return 100 * Rouge().calc_score([tokenised(prediction)], [tokenised(reference)])


def system_score(line, path):
    if references := line.value("--references"):
        sides = [Path(name).read_text().splitlines() for name in (path, references)]
        return mean(map(rouge_l, *sides))
    runs = [run for word in line.arguments if (run := Path(word, "run.json")).exists()]
    data = json.loads(runs[0].read_text())["data"]["name"] if runs else "squad"
    gold = gold_questions(line.value("--data", data))
    return mean(rouge_l(text, gold[key]) for key, text in predictions(path).items())


def seeds_score(line, patterns):
    files = [path for pattern in patterns for path in Path().glob(pattern)]
    return mean(system_score(line, path) for path in files)


def assert_shows(printed, figure, digits=2):
    shown = [float(number) for number in re.findall(r"\d*\.\d+", printed)]
    assert any(abs(number - abs(figure)) <= 0.51 / 10**digits for number in shown), (
        figure,
        printed,
    )


def assert_scores(line, printed, systems):
    for metric in set(line.values("--metric")) - {"all"}:
        assert re.split("[-:]", metric)[-1] in printed.lower()
    if "rouge-l" in line.values("--metric") or not line.values("--metric"):
        for seeds in systems:
            assert_shows(printed, seeds_score(line, seeds))


def rows_of(name):
    if name.endswith(".xlsx"):
        return pd.read_excel(name, dtype=str, engine="openpyxl")
    return pd.read_json(name, lines=True, dtype=str)


def score_sets(line, printed):
    pairs = rows_of(line.arguments[0])
    texts = Path(line.value("--text")).read_text() if line.value("--text") else None
    paragraphs = len(texts.split("\n\n")) if texts else pairs.context.nunique()
    assert_shows(printed, len(pairs) / paragraphs)
    assert ("consistency" if texts else "QAAligned F1") in printed


def score(line, printed):
    if re.search("pairs|quiz", line.arguments[0]):
        return score_sets(line, printed)
    assert_scores(line, printed, [line.arguments])


def compare(line, printed):
    assert_scores(line, printed, [system.split(",") for system in line.arguments])
    assert all(name in printed for name in line.values("--name"))


def correlate(line, printed):
    name = line.arguments[0]
    rated = pd.read_csv(name) if name.endswith(".csv") else pd.read_json(name)
    assert "answer_consistency" in printed
    assert_scores(line, printed, [])
    if not line.values("--metric"):
        scores = list(map(rouge_l, rated.question, rated.reference))
        assert_shows(printed, pearsonr(scores, rated.answer_consistency).statistic)


def prepare(line, printed):
    for rows in tables(line.value("--out", line.arguments[0])).values():
        assert f"{len(rows):,}" in printed
        for row in rows.itertuples():
            assert row.question in SAMPLE
            assert row.paragraph[row.answer_start :].startswith(row.answer)


def stats(line, printed):
    assert all(f"{len(rows):,}" in printed for rows in tables(line.arguments[0]).values())


def show(line, printed):
    rows = tables(line.arguments[0])[line.value("--split", "train")].set_index("id")
    key = line.arguments[1] if line.arguments[1:] else rows.index[0]
    assert key in printed
    assert all(token in printed for token in rows.question_tokens[key])


def run_baseline(line, printed):
    if "--list" in line.words:
        assert all(path.stem in printed for path in (ROOT / "baselines").glob("*.toml"))
        return
    values = defaultdict(list)
    for key, value in (setting.split("=") for setting in line.values("--set")):
        values[key].append(value)
    for seed in line.values("--seed") or ["1"]:
        for chosen in product(*values.values()):
            assert_tested(line, find_run(line, int(seed), dict(zip(values, chosen, strict=True))))
    assert "BLEU-4" in printed


def find_run(line, seed, settings):
    """The folder of the run with this line's baseline, and this seed and these settings."""
    name = Path(line.arguments[0]).stem if line.arguments else "pointer-wt"
    start = f"runs/{line.value('--data', 'squad')}/{name}.{line.value('--preset', 'cpu')}"
    runs = Path().glob(line.value("--out", f"{start}*.seed{seed}"))
    for run in sorted(runs, key=lambda run: len(run.name)):  # with the fewest other settings
        record = json.loads((run / "run.json").read_text())
        if all(is_spelt(record["settings"][key], text) for key, text in settings.items()):
            assert (record["baseline"], record["seed"]) == (name, seed)
            return run
    raise AssertionError(f"No run of {name} has {settings}")


def is_spelt(value, text):
    if ".py:" in text:
        return value == [text]
    return value == (text if isinstance(value, str) else json.loads(text))


def assert_tested(line, run):
    splits = tables(line.value("--data", "squad"))
    if limit := line.value("--limit"):
        (trial,) = run.glob("trials/dev*")
        tried = predictions(trial)
        assert len(tried) == min(int(limit), len(splits["dev"]))
        assert set(tried) <= set(splits["dev"].id)
        return
    assert list(predictions(run)) == list(splits["test"].id)
    for other in line.values("--eval-data"):
        tested = predictions(run / "eval" / Path(other).stem)
        if other.endswith(".csv"):
            assert len(tested) == len(pd.read_csv(other))
        else:
            assert set(tested) >= set(tables(other)["test"].id)


def generate(line, printed):
    source = line.arguments[0]
    out = line.value("--out", "")
    written = Path(out).read_text(errors="replace") if out else printed
    text = Path(source).read_text() if Path(source).is_file() else SAMPLE
    if out.endswith(".gift"):
        answers = re.findall(r"[{\s]=(.*?)\s*(?:[~}]|$)", written, re.MULTILINE)
    elif out.endswith(".xlsx"):
        answers = list(rows_of(out).answer)
    elif out.endswith(".csv"):
        answers = list(pd.read_csv(out, dtype=str).answer)
    elif out.endswith(".json"):
        paragraphs = [p for article in json.loads(written)["data"] for p in article["paragraphs"]]
        answers = [qa["answers"][0]["text"] for p in paragraphs for qa in p["qas"]]
    else:
        answers = [json.loads(item)["answer"] for item in written.splitlines()]
    assert 0 < len(answers) <= float(line.value("--limit", "inf"))
    assert all(answer in text for answer in answers)


def export(line, printed):
    answers = list(rows_of(line.arguments[0]).answer)
    out = line.value("--out")
    written = list(rows_of(out).answer) if out.endswith(".xlsx") else Path(out).read_text()
    assert answers and all(answer in written for answer in answers)


def table(line, printed):
    key = line.value("--score", "bleu4")
    if line.arguments:
        files = Path("runs/squad").glob("pointer-wt.*/scores.json")
        stored = [json.loads(path.read_text()) for path in files]
        figures = [scores["protocols"]["row"][key] for scores in stored]
    else:
        figures = [FLAN_T5[key]]
    assert figures
    for figure in figures:
        assert_shows(printed, figure)


def leaderboard(line, printed):
    board = Path(line.value("--board", "leaderboard"))
    entries = [path.parent for path in board.glob("*/*/entry.json")]
    if line.arguments[0] == "add":
        system = line.arguments[1]
        (entry,) = (e for e in entries if e.name == line.value("--name", Path(system).name))
        rows = gzip.decompress((entry / "predictions.jsonl.gz").read_bytes()).splitlines()
        assert [json.loads(row)["prediction"] for row in rows] == [*predictions(system).values()]
        assert_shows((board / "README.md").read_text(), system_score(line, system))
    elif line.arguments[0] == "check":
        assert printed.count(": ok") == len(entries) > 0
    else:
        assert "pointer-wt" in (board / "README.md").read_text()


def study(line, printed):
    sheet = pd.read_csv("sheet.csv", dtype=str)
    ours = set(map(letters, predictions("ours.jsonl").values()))
    side_a, side_b = sheet.filter(like="question").map(letters).isin(ours).T.to_numpy()
    assert (side_a != side_b).all()
    if line.arguments[0] == "export":
        assert len(sheet) == min(int(line.value("--size", 200)), len(predictions("ours.jsonl")))
    else:  # the raters always chose side A
        assert re.search(rf"fluency\D+{side_a.sum()}\D+0\D+{side_b.sum()}\b", printed), printed


def letters(text):
    return re.sub(r"\W", "", text.lower())


def attention(line, printed):
    assert Path(line.value("--out")).read_bytes().startswith(b"\x89PNG")


def trim_vectors(line, printed):
    (vectors,) = (table for table in load_file(line.arguments[1]).values() if table.ndim == 2)
    assert vectors.tolist() == [[0.5] * 48]


def reproduce(line, printed):
    """The paper's own figure for its model, and our mean over seeds from the same table."""
    theirs, ours = {
        "word-transformation": (16.41, "squad-zhou/pointer-wt.cpu"),
        "answer-separation": (16.20, "squad/ass2s.best"),
    }[line.arguments[0]]
    protocol = "row" if "zhou" in ours else "sentence-last"
    entries = (ROOT / "leaderboard").glob(f"{ours}.seed*/entry.json")
    seeds = [json.loads(path.read_text())["figures"]["protocols"][protocol] for path in entries]
    assert_shows(printed, theirs)
    assert_shows(printed, sum(seed["bleu4"] for seed in seeds) / len(seeds))


def demo(line, printed):
    assert all(part in printed for part in ("masked", "generated", "BLEU-4"))


CHECKS = {
    check.__name__.replace("_", "-"): check
    for check in (
        *(prepare, stats, show, trim_vectors, run_baseline, generate, export, attention, demo),
        *(score, compare, correlate, table, leaderboard, study, reproduce),
    )
}


def assert_outcome(words, printed):
    CHECKS[words[0]](Line(words[1:]), printed)
