"""The leaderboard that ships with qgbench: its entries, and the figures that it quotes."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from qgbench.base.errors import QGBenchError, unknown_name
from qgbench.base.validation import build
from qgbench.io.files import bundled
from qgbench.io.toml import read_toml
from qgbench.scoring.gold import Gold
from qgbench.scoring.result import Published


@dataclass(frozen=True)
class _PublishedFile:
    figures: tuple[Published, ...] = ()


def read_published(board: Path) -> tuple[Published, ...]:
    file = board / "published.toml"
    return build(_PublishedFile, read_toml(file) if file.exists() else {}, str(file)).figures


def published_for(gold: Gold, protocols: Collection[str]) -> tuple[list[Published], str | None]:
    """Those of the same data and protocol, and a note on any others."""
    _require_standard(gold, "--published")
    every = [each for each in read_published(bundled("leaderboard")) if each.data == gold.data]
    shown = [each for each in every if each.protocol in protocols]
    if not every:
        return [], f"No published figures are bundled for {gold.data}."
    others = ", ".join(dict.fromkeys(f"'{e.protocol}'" for e in every if e not in shown))
    note = f"Published figures under other protocols are left out: {others}."
    return shown, note if others else None


def entries_for(gold: Gold, names: Sequence[str]) -> dict[str, list[Path]]:
    """Each system's folders, a seed each. It goes by an entry's name, with its seed or without."""
    _require_standard(gold, "--entry")
    folders = sorted(
        path.parent for path in bundled("leaderboard").glob(f"{gold.data}/*/entry.json")
    )
    if not folders:
        raise QGBenchError(f"No entries are bundled for {gold.data}. Leave out --entry.")
    systems: dict[str, list[Path]] = {}
    for folder in folders:
        systems.setdefault(folder.name.partition(".seed")[0], []).append(folder)
    known = systems | {folder.name: [folder] for folder in folders}
    if unknown := [name for name in names if name not in (*known, "all")]:
        raise unknown_name(f"entry for {gold.data}", unknown[0], [*systems, "all"])
    return systems if "all" in names else {name: known[name] for name in names}


def _require_standard(gold: Gold, option: str) -> None:
    if not gold.standard or gold.split != "test" or gold.subset:
        raise QGBenchError(
            f"{option} needs the same rows: the whole, standard test split of a bundled data set. "
            "Score on that, or leave the option out."
        )
