"""A data set's ranking as a picture."""

from collections.abc import Sequence
from pathlib import Path

from matplotlib.figure import Figure

from qgbench.io.files import replacing
from qgbench.leaderboard.board import System
from qgbench.scoring.protocols import PROTOCOLS

_COLOURS = ("#0072b2", "#009e73", "#d55e00", "#cc79a7")  # told apart with colour blindness too


def plot_ranking(systems: Sequence[System], path: Path) -> None:
    """Of a system with several seeds, the first is drawn."""
    entries = [system.first for system in systems]
    figure = Figure(figsize=(8, 1.5 + 0.42 * len(entries)), layout="constrained")
    axes = figure.subplots()
    for number, protocol in enumerate(PROTOCOLS):
        scores = [entry.figures.protocols[protocol] for entry in entries]
        places = [place + 0.16 * (number - 1.5) for place in range(len(entries))]
        low, high = zip(*((s.intervals or {})["bleu4"] for s in scores), strict=True)
        colour, values = _COLOURS[number], [s.bleu4 or 0 for s in scores]
        axes.hlines(places, low, high, colour)
        axes.plot(values, places, "osD^"[number], color=colour, markersize=4, label=protocol)
    axes.set_yticks(range(len(entries)), [system.label for system in systems])
    axes.set(
        xlabel=f"BLEU-4 on {entries[0].data}, with 95% intervals", ylim=(len(entries) - 0.5, -0.5)
    )
    axes.grid(axis="x", alpha=0.3)
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside upper center", ncols=len(PROTOCOLS), frameon=False)
    with replacing(path) as temporary:
        figure.savefig(temporary, format="png", dpi=130, metadata={"Software": None})
