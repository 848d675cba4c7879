"""The learning-curve picture of a run."""

from collections.abc import Sequence
from pathlib import Path

from matplotlib.figure import Figure

from qgbench.io.files import replacing
from qgbench.training.loop import LogLine


def plot_curve(history: Sequence[LogLine], title: str, path: Path) -> None:
    losses = {line["step"]: line["loss"] for line in history if "loss" in line}
    scores = {line["step"]: line["dev"]["bleu4"] for line in history if "dev" in line}
    figure = Figure(figsize=(9, 3.5), layout="constrained")
    figure.suptitle(title, parse_math=False)
    left, right = figure.subplots(1, 2, sharex=True)
    left.plot(list(losses), list(losses.values()))
    left.set(xlabel="step", ylabel="training loss per token")
    right.plot(list(scores), list(scores.values()), marker="o")
    right.set(xlabel="step", ylabel="dev BLEU-4 (row)")
    with replacing(path) as temporary:
        figure.savefig(temporary, format="png", dpi=120)
