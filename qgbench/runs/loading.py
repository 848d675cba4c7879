"""Whatever `--model` names, as a Generator: a run, a baseline, a checkpoint or a function."""

import json
import logging
import random
import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from qgbench.base.errors import QGBenchError
from qgbench.base.validation import build
from qgbench.data.store import Prepared
from qgbench.decoding.function import Asker, FunctionGenerator
from qgbench.decoding.generator import Generator
from qgbench.decoding.untrained import UNTRAINED, Untrained, untrained_generator
from qgbench.io.files import StrPath, changed, require_unchanged
from qgbench.io.hub import revision
from qgbench.models.base import Row
from qgbench.models.hardware import Hardware
from qgbench.models.prompted.prompts import COLUMNS
from qgbench.models.prompted.weights import is_decoder_only, read_config
from qgbench.runs.folder import RunFolder
from qgbench.runs.record import FREE_SETTINGS, FinishedRun, RunRecord
from qgbench.text.language import Language
from qgbench.training.baselines import Baseline, baseline_names, load_baseline
from qgbench.training.checkpoints import load_checkpoint, stored_checksum
from qgbench.training.settings import Settings, resolve
from qgbench.training.system import System, assemble, new_system
from qgbench.version import __version__

log = logging.getLogger(__name__)


def configure(model: str, values: Mapping[str, Any], origin: str) -> Settings | Untrained:
    if model in UNTRAINED:
        return build(UNTRAINED[model], values, origin)
    return resolve(model, values, origin)


def load_generator(
    model: StrPath | Asker, overrides: Mapping[str, Any], hardware: Hardware, seed: int = 1
) -> Generator:
    if callable(model):
        if overrides:
            raise QGBenchError("A function has no settings. Leave them out.")
        return FunctionGenerator(model)
    folder, name = RunFolder(Path(model)), str(model)
    if folder.record.exists() or folder.tables.exists():
        return _of_run(folder, folder.read_finished(), overrides, hardware, seed)
    if name == "random" or (not Path(name).exists() and Path(name).parts[:1] == ("runs",)):
        raise QGBenchError(f"There is no run in {name}. Check the path.")
    if name.endswith(".toml") or (name in baseline_names() and not Path(name).exists()):
        baseline = load_baseline(name)
    elif family := _family_of(name, overrides):
        baseline, overrides = family, {**overrides, "weights": name}
    else:
        return _highlighting(name, overrides).generator(hardware, seed=seed)
    if baseline.trains:
        raise QGBenchError(
            f"{name} must be trained first. Run `qgbench run-baseline {name}`, and give --model "
            "the folder that it reports."
        )
    values = baseline.settings | dict(overrides)
    settings = build(UNTRAINED[baseline.model], values, f"The settings of {name}")
    count = settings.examples
    examples = draw_examples(Prepared.open("squad"), count, seed) if count else []
    return untrained_generator(settings, examples, hardware, seed)


def require_readable(columns: Iterable[str], language: Language) -> None:
    """For a model that reads those columns."""
    if not language.is_english and {*columns} - {*COLUMNS, "question"}:
        raise QGBenchError(
            f"This model reads English tokens and tags, and the text is in {language.name}. Choose "
            "t5 with multilingual weights, or a prompted model."
        )


def identity(model: StrPath | Asker, overrides: Mapping[str, Any]) -> str:
    """It changes with whatever would change the model's questions, but for a function's code."""
    name = getattr(model, "__qualname__", type(model).__name__) if callable(model) else str(model)
    files = [path for path in (Path(name), *Path(name).glob("[!.]*")) if path.is_file()]
    stamps = sorted((path.name, path.stat().st_size, path.stat().st_mtime) for path in files)
    settings = {key: value for key, value in overrides.items() if key not in FREE_SETTINGS}
    return json.dumps([__version__, name, stamps, settings], sort_keys=True)


def draw_examples(data: Prepared, count: int, seed: int) -> list[Row]:
    """For a few-shot prompt."""
    size = data.splits["train"].rows if "train" in data.splits else 0
    if count > size:
        raise QGBenchError(
            f"{data.name} has {size:,} train rows to take {count:,} examples from. Set examples "
            "lower, or run on data with a train split and test this with --eval-data."
        )
    drawn = random.Random(seed).sample(range(size), count)
    return list(data.read("train", [*COLUMNS, "question"]).take(drawn).to_pylist())


def _of_run(
    folder: RunFolder,
    record: FinishedRun,
    overrides: Mapping[str, Any],
    hardware: Hardware,
    seed: int,
) -> Generator:
    plain = {} if record.model in UNTRAINED else {"compile": False}
    values = record.settings | plain | dict(overrides)
    settings = configure(record.model, values, f"The settings of {folder.path}")
    if not isinstance(settings, Settings):
        examples = json.loads(folder.tables.read_bytes())["examples"]
        if settings.examples > len(examples):
            raise QGBenchError(f"{folder.path} has {len(examples)} examples. Set no more.")
        generator = untrained_generator(settings, examples[: settings.examples], hardware, seed)
        version = (record.checkpoint or {}).get("version")
        if version and "weights" not in overrides and version != revision(settings.weights):
            log.warning("%s has changed on the hub since this run.", settings.weights)
        return generator
    system = stored_system(settings, folder, record)
    chosen = load_checkpoint(folder.best, system.model)["length_penalty"]
    if record.checksums.get(folder.best.name) not in (None, stored_checksum(folder.best)):
        raise changed(folder.best)
    generator = system.generator(
        hardware, None if "length_penalties" in overrides else chosen, seed
    )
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


def _family_of(name: str, overrides: Mapping[str, Any]) -> Baseline | None:
    """The baseline whose prompt suits a checkpoint. None for one that reads highlights."""
    if "highlight" in overrides:
        return None
    for baseline in map(load_baseline, baseline_names()):
        if baseline.checkpoints and re.search(baseline.checkpoints, name):
            return baseline
    if "template" in overrides or is_decoder_only(read_config(name)):
        return load_baseline("prompted")
    return None


def _highlighting(name: str, overrides: Mapping[str, Any]) -> System:
    baseline = load_baseline("t5")
    values = baseline.preset("paper") | {"length_penalties": [1]}
    if getattr(read_config(name), "add_prefix", True) is False:  # as lmqg's BART models say
        values["prefix"] = ""
    values |= {**overrides, "weights": name}
    system = new_system(resolve(baseline.model, values, f"The settings of {name}"), [], 0)
    if system.model.initialize().missing:
        raise QGBenchError(
            f"{name} doesn't know the token {values['highlight']}, so it wasn't trained to ask "
            "about a highlighted answer. Name its own token with --set highlight=TOKEN, prompt it "
            f"with --set template=TEXT, or train it: qgbench run-baseline t5 --set weights={name}"
        )
    return system
