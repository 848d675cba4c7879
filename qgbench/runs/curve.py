"""The learning-curve picture of a run."""

from collections.abc import Sequence
from pathlib import Path

from matplotlib.figure import Figure

from qgbench.io.files import replacing
from qgbench.training.loop import LogLine


def plot_curve(history: Sequence[LogLine], title: str, path: Path) -> None:
    figure = Figure(figsize=(9, 3.5), layout="constrained")
    figure.suptitle(title, parse_math=False)
    loss, dev = figure.subplots(1, 2, sharex=True)
    trained = [entry for entry in history if "loss" in entry]
    loss.plot([entry["step"] for entry in trained], [entry["loss"] for entry in trained])
    loss.set(xlabel="step", ylabel="training loss per token")
    evaluated = [entry for entry in history if "dev" in entry]
    dev.plot([e["step"] for e in evaluated], [e["dev"]["bleu4"] for e in evaluated], marker="o")
    dev.set(xlabel="step", ylabel="dev BLEU-4 (row)")
    with replacing(path) as temporary:
        figure.savefig(temporary, format="png", dpi=120)
