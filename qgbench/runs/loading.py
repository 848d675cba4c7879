"""A finished run, or a checkpoint that was trained with highlights, as a Generator."""

import json
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from qgbench.base.errors import QGBenchError
from qgbench.decoding.beam_generator import BeamGenerator
from qgbench.io.files import StrPath, changed, require_unchanged
from qgbench.models.hardware import Hardware
from qgbench.runs.folder import RunFolder
from qgbench.runs.record import RunRecord
from qgbench.training.baselines import load_baseline
from qgbench.training.checkpoints import load_checkpoint, stored_checksum
from qgbench.training.settings import Settings, resolve
from qgbench.training.system import System, assemble, new_system


def load_generator(
    model: StrPath, overrides: Mapping[str, Any], hardware: Hardware
) -> BeamGenerator:
    folder = RunFolder(Path(model))
    if not (folder.record.exists() or folder.tables.exists()):
        return _from_hub(str(model), overrides).generator(hardware)
    record = folder.read_finished()
    values = record.settings | {"compile": False, **overrides}
    system = stored_system(
        resolve(record.model, values, f"The settings of {model}"), folder, record
    )
    chosen = load_checkpoint(folder.best, system.model)["length_penalty"]
    if record.checksums.get(folder.best.name) not in (None, stored_checksum(folder.best)):
        raise changed(folder.best)
    generator = system.generator(hardware, None if "length_penalties" in overrides else chosen)
    return replace(generator, annotation=record.data.annotation)


def stored_system(settings: Settings, folder: RunFolder, record: RunRecord) -> System:
    """With a run's own tables, but not yet its weights."""
    require_unchanged(folder.tables, record.checksums.get(folder.tables.name))
    try:
        return assemble(settings, json.loads(folder.tables.read_bytes()))
    except (QGBenchError, PermissionError, MemoryError, ImportError, RuntimeError):
        raise
    except Exception:  # the tokenisers and configurations inside have no error in common
        raise QGBenchError(f"{folder.tables} is missing or damaged. Restore it.") from None


def _from_hub(name: str, overrides: Mapping[str, Any]) -> System:
    baseline = load_baseline("t5")
    values = baseline.preset("paper") | {"length_penalties": [1], **overrides, "weights": name}
    if name == "random" or (not Path(name).exists() and Path(name).parts[:1] == ("runs",)):
        raise QGBenchError(f"There is no run in {name}. Check the path.")
    system = new_system(resolve(baseline.model, values, f"The settings of {name}"), [], 0)
    if system.model.initialize().missing:
        raise QGBenchError(
            f"{name} doesn't know the token {values['highlight']}, so it wasn't trained to ask "
            "about a highlighted answer. Name its own token with --set highlight=TOKEN, or train "
            f"it: qgbench run-baseline t5 --set weights={name}"
        )
    return system
