"""Attention maps as a picture."""

from collections.abc import Sequence
from pathlib import Path
from textwrap import fill, shorten
from typing import TYPE_CHECKING

import matplotlib
from matplotlib.figure import Figure

from qgbench.io.files import replacing
from qgbench.reports.tables import one_line

if TYPE_CHECKING:
    from qgbench.generation.attention import AttentionMap

_CELL = 0.24  # inches


# Dollar signs in a passage aren't mathematics.
@matplotlib.rc_context({"text.parse_math": False, "svg.hashsalt": "qgbench", "font.size": 9})
def plot_attention(maps: Sequence["AttentionMap"], path: Path) -> None:
    """Draw one map under another, since passages are longer than questions."""
    width = max(6.5, 2.2 + _CELL * max(len(each.source) for each in maps))
    heights = [1.5 + _CELL * len(each.generated) for each in maps]
    figure = Figure(figsize=(width, sum(heights)), layout="constrained")
    panels = figure.subplots(len(maps), squeeze=False, height_ratios=heights)[:, 0]
    for axes, each in zip(panels, maps, strict=True):
        image = axes.pcolormesh(each.weights, cmap="Blues", vmin=0, vmax=1)
        columns = [at + 0.5 for at in range(len(each.source))]
        rows = [at + 0.5 for at in range(len(each.generated))]
        axes.set_xticks(
            columns, _labels(each.source), rotation=50, ha="right", rotation_mode="anchor"
        )
        axes.set_yticks(rows, _labels(each.generated))
        axes.invert_yaxis()
        question = fill(one_line(each.question), int(11 * width))
        axes.set_title(f"Answer: {shorten(one_line(each.answer), 60)}\n{question}", loc="left")
    figure.colorbar(image, ax=panels, label="attention", shrink=0.5)
    kind = path.suffix.lower()[1:]
    with replacing(path) as temporary:
        unstamped = {"Date": None} if kind == "svg" else {"Software": None}
        figure.savefig(temporary, format=kind, dpi=130, metadata=unstamped)


def _labels(tokens: Sequence[str]) -> list[str]:
    return [one_line(token if len(token) <= 18 else f"{token[:17]}…") for token in tokens]
