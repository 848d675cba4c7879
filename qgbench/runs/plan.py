"""What a run is asked to do, and whether a folder's earlier run was asked the same."""

import json
import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from qgbench.base.errors import QGBenchError, some
from qgbench.base.user_code import is_in_a_file
from qgbench.data.store import Prepared
from qgbench.io.hub import weights_version
from qgbench.store.run import DataUsed, Plan, RunRecord, SourceUsed, SplitUsed
from qgbench.training.baselines import with_files


def data_used(data: Prepared) -> DataUsed:
    manifest = data.manifest
    sources = {
        name: [SourceUsed(file.file, file.sha256, file.official) for file in files]
        for name, files in manifest.sources.items()
    }
    splits = {
        name: SplitUsed(split.rows, split.fingerprint, split.standard)
        for name, split in manifest.splits.items()
    }
    return DataUsed(
        name=manifest.name,
        key=manifest.key,
        sources=sources,
        tagger=manifest.tagger,
        versions=manifest.versions,
        entities=manifest.recipe.entities,
        splits=splits,
    )


def is_same(earlier: RunRecord, wanted: Plan) -> bool:
    """Tell whether a run had the same data, seed and settings."""
    facts = _changes(_facts(earlier), _facts(wanted))
    return not (facts or _changes(earlier.deciding_settings, wanted.deciding_settings))


def require_same(earlier: RunRecord, wanted: Plan, folder: Path) -> None:
    """Refuse to go on with a run that was asked to do something else."""
    elsewhere = "Give --out a new folder, or delete that one."
    facts = _changes(_facts(earlier), _facts(wanted))
    settings = _changes(earlier.deciding_settings, wanted.deciding_settings)
    if facts or settings:
        said = [f"{key} is {old}, not {new}" for key, (old, new) in (facts | settings).items()]
        message = f"{folder} holds a run with other settings or data: its {some(said)}. {elsewhere}"
        restoring = {key: old for key, (old, _) in settings.items()}
        if not facts and None not in restoring.values():
            options = f"--out {shlex.quote(str(folder))} {as_options(restoring)}"
            message += f" To go on with that run, use: {options}"
        raise QGBenchError(message)
    if earlier.code and earlier.code != wanted.code:
        raise QGBenchError(
            f"The code of {own_code(wanted)} has changed since the run in {folder} began. "
            f"{elsewhere}"
        )
    require_same_weights(earlier, folder)


def own_code(plan: Plan) -> str:
    """Name the user's code that a run's digest covers."""
    functions = [name for names in with_files(plan.settings).values() for name in names]
    own = list(filter(is_in_a_file, [plan.model, *functions]))
    return " or ".join(own) if functions else f"the model {plan.model}"


def require_same_weights(record: RunRecord, folder: Path) -> None:
    """Refuse weights on this disk that have been replaced since the run read them."""
    weights = record.settings.get("weights")
    if not (record.weights_version and isinstance(weights, str) and Path(weights).exists()):
        return
    if weights_version(weights) != record.weights_version:
        raise QGBenchError(
            f"The weights in {weights} have changed since the run in {folder} began. Restore "
            "them, or run again with --out a new folder."
        )


def as_options(settings: Mapping[str, Any]) -> str:
    """Write settings as the command line takes them."""
    options = []
    for key, value in settings.items():
        options += ["--set", f"{key}={value if isinstance(value, str) else json.dumps(value)}"]
    return shlex.join(options)


def _facts(plan: Plan) -> dict[str, Any]:
    """The data's key isn't one: it changes when a newer qgbench prepares the same rows again."""
    data = plan.data
    checksums = sorted(file.sha256[:8] for files in data.sources.values() for file in files)
    return {
        "baseline": plan.baseline,
        "model": plan.model,
        "preset": plan.preset,
        "seed": plan.seed,
        "data": data.name,
        "entities setting": data.entities,
        "tagger": data.tagger,
        **{f"{name} split": split.fingerprint for name, split in data.splits.items()},
        **{tool: version for tool, version in data.versions.items() if tool != "qgbench"},
        "source checksum": " ".join(checksums),
    }


def _changes(stored: Mapping[str, Any], wanted: Mapping[str, Any]) -> dict[str, tuple[Any, Any]]:
    """Give the old and the new value of each key that differs."""
    as_stored = json.loads(json.dumps(wanted))  # where a tuple is a list
    return {key: (stored.get(key), new) for key, new in as_stored.items() if stored.get(key) != new}
