"""The leaderboard that ships with qgbench: its entries, and the figures that it quotes."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from qgbench.base.errors import QGBenchError, unknown_name
from qgbench.base.validation import build
from qgbench.io.files import bundled
from qgbench.io.toml import read_toml
from qgbench.scoring.gold import Gold
from qgbench.scoring.makers import without_seed
from qgbench.store.entry import RECORD_FILE


@dataclass(frozen=True)
class Published:
    """A figure that others report."""

    data: str
    system: str
    protocol: str
    source: str
    bleu4: float
    meteor: float | None = None
    rouge_l: float | None = None
    entry: str | None = None  # the entry that scores the same system here

    def values(self) -> dict[str, float | None]:
        return {"bleu4": self.bleu4, "meteor": self.meteor, "rouge_l": self.rouge_l}


@dataclass(frozen=True)
class _PublishedFile:
    figures: tuple[Published, ...] = ()


def read_published(board: Path) -> tuple[Published, ...]:
    """Read the figures that a leaderboard quotes. It needn't quote any."""
    file = board / "published.toml"
    return build(_PublishedFile, read_toml(file) if file.exists() else {}, str(file)).figures


def published_for(gold: Gold, protocols: Collection[str]) -> tuple[list[Published], Sequence[str]]:
    """List the published figures of the same data and protocols, with a note on any others."""
    every = [each for each in read_published(bundled("leaderboard")) if each.data == gold.data]
    if not every:
        return [], [f"No published figures are bundled for {gold.data}."]
    shown = [each for each in every if each.protocol in protocols]
    others = ", ".join(dict.fromkeys(f"'{each.protocol}'" for each in every if each not in shown))
    notes = [f"Published figures under other protocols are left out: {others}."] if others else []
    return shown, notes


def entry_folders() -> list[Path]:
    """List the bundled entries."""
    return sorted(record.parent for record in bundled("leaderboard").glob(f"*/*/{RECORD_FILE}"))


def entries_for(gold: Gold, names: Sequence[str]) -> dict[str, list[Path]]:
    """Find each named system's folders, a seed each. A name may have its seed or not."""
    if not names:
        return {}
    require_standard(gold, "--entry")
    return entries_in(gold.data or "", names)


def entries_in(task: str, names: Sequence[str]) -> dict[str, list[Path]]:
    """Find the named systems in one folder of the leaderboard."""
    folders = [folder for folder in entry_folders() if folder.parent.name == task]
    if not folders:
        raise QGBenchError(f"No entries are bundled for {task}. Leave out --entry.")
    systems: dict[str, list[Path]] = {}
    for folder in folders:
        systems.setdefault(without_seed(folder.name), []).append(folder)
    known = {folder.name: [folder] for folder in folders} | systems
    for name in names:
        if name not in (*known, "all"):
            raise unknown_name(f"entry for {task}", name, [*systems, "all"])
    return systems if "all" in names else {name: known[name] for name in names}


def require_standard(gold: Gold, option: str) -> None:
    """Refuse to set bundled figures beside those of other rows."""
    if not gold.standard or gold.split != "test" or gold.subset:
        raise QGBenchError(
            f"{option} needs the same rows: the whole, standard test split of a bundled data set. "
            "Score on that, or leave the option out."
        )
