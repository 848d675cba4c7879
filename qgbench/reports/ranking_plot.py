"""A data set's ranking as a picture."""

from collections.abc import Sequence
from pathlib import Path

from matplotlib.figure import Figure

from qgbench.io.files import replacing
from qgbench.leaderboard.board import RANKED_BY, System
from qgbench.scoring.protocols import PROTOCOLS

_COLOURS = ("#0072b2", "#009e73", "#d55e00", "#cc79a7")  # told apart with colour blindness too
_MARKERS = "osD^"


def plot_ranking(systems: Sequence[System], path: Path) -> None:
    """Draw each system's BLEU-4 under every protocol, with its interval."""
    figure = Figure(figsize=(8, 1.5 + 0.42 * len(systems)), layout="constrained")
    axes = figure.subplots()
    for at, protocol in enumerate(PROTOCOLS):
        scores = [system.scores.protocols[protocol] for system in systems]
        places = [place + 0.16 * (at - 1.5) for place in range(len(systems))]
        for place, each in zip(places, scores, strict=True):
            if each.intervals:
                low, high = each.intervals[RANKED_BY]
                axes.hlines(place, low, high, _COLOURS[at])
        means = [each.means[RANKED_BY] for each in scores]
        axes.plot(means, places, _MARKERS[at], color=_COLOURS[at], markersize=4, label=protocol)
    axes.set_yticks(range(len(systems)), [system.label for system in systems])
    axes.set_ylim(len(systems) - 0.5, -0.5)
    axes.set_xlabel(f"BLEU-4 on {systems[0].first.data}, with 95% intervals")
    axes.grid(axis="x", alpha=0.3)
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside upper center", ncols=len(PROTOCOLS), frameon=False)
    with replacing(path) as temporary:
        figure.savefig(temporary, format="png", dpi=130, metadata={"Software": None})
