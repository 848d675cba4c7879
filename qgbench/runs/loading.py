"""Whatever `--model` names, as a Generator: a run, a baseline, a checkpoint or a function."""

import json
import logging
import random
import re
from collections.abc import Iterable, Mapping
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

import torch

from qgbench.annotate.taggers import Annotation
from qgbench.base.errors import QGBenchError
from qgbench.base.user_code import file_of, is_in_a_file
from qgbench.base.validation import build
from qgbench.data.store import Prepared
from qgbench.decoding.function import Asker, FunctionGenerator
from qgbench.decoding.generator import Generator, reads_annotations
from qgbench.decoding.settings import UNTRAINED, Untrained
from qgbench.decoding.untrained import untrained_generator
from qgbench.io.files import StrPath, changed
from qgbench.io.hub import load_config
from qgbench.models.base import Row
from qgbench.models.changes.settings import Changes
from qgbench.models.hardware import Hardware
from qgbench.models.prompted.prompts import COLUMNS
from qgbench.models.prompted.weights import is_decoder_only
from qgbench.runs.code import function_code, model_code
from qgbench.runs.folder import RunFolder
from qgbench.runs.plan import as_options, own_code, require_same_weights
from qgbench.store.checkpoint import stored_checksum
from qgbench.store.run import FREE_SETTINGS, FinishedRun, RunRecord
from qgbench.text.language import Language
from qgbench.training.baselines import Baseline, baseline_names, load_baseline, with_files
from qgbench.training.checkpoints import load_checkpoint
from qgbench.training.settings import Settings, resolve
from qgbench.training.system import System, assemble, new_system
from qgbench.version import __version__

log = logging.getLogger(__name__)

# Two overrides that only the user may give, and never a run's folder.
KEY_VARIABLE = "key_variable"
MODEL_FILE = "model"


def default_preset(device: torch.device) -> str:
    return "paper" if device.type == "cuda" else "cpu"


def configure(model: str, values: Mapping[str, Any], origin: str) -> Settings | Untrained:
    """Check a flat table of settings, which came from `origin`, against a kind of model."""
    if KEY_VARIABLE in values:
        raise QGBenchError(
            f"{origin}: a file can't choose which key is sent. Take {KEY_VARIABLE} out of it, and "
            f"pass --set {KEY_VARIABLE}=NAME."
        )
    if model in UNTRAINED:
        return build(UNTRAINED[model], values, origin)
    return resolve(model, values, origin)


def take_key_variable(
    model: str, overrides: Mapping[str, Any]
) -> tuple[dict[str, Any], str | None]:
    """Part the user's overrides into settings, which are stored, and the name of a key."""
    settings = dict(overrides)
    variable = settings.pop(KEY_VARIABLE, None)
    if variable is not None and not (model == "server" and isinstance(variable, str)):
        raise QGBenchError(
            f"{KEY_VARIABLE} names the environment variable that holds a server's key. It goes "
            "with the baseline `server`."
        )
    return settings, variable


def load_generator(
    model: StrPath | Asker, overrides: Mapping[str, Any], hardware: Hardware, seed: int = 1
) -> Generator:
    if callable(model):
        if overrides:
            raise QGBenchError("A function has no settings. Leave them out.")
        return FunctionGenerator(model)
    path = Path(model)
    name = str(model)
    folder = RunFolder(path)
    if folder.record.exists() or folder.tables.exists():
        return _of_run(folder, overrides, hardware, seed)
    if name == "random" or (not path.exists() and path.parts[:1] == ("runs",)):
        raise QGBenchError(f"There is no run in {name}. Check the path.")
    if name.endswith(".toml") or (name in baseline_names() and not path.exists()):
        return _of_baseline(load_baseline(name), name, overrides, hardware, seed)
    if family := _family_of(name, overrides):
        return _of_baseline(family, name, {**overrides, "weights": name}, hardware, seed)
    return _highlighting(name, overrides).generator(hardware, seed=seed)


def require_readable(columns: Iterable[str], language: Language) -> None:
    """Refuse text in another language for a model that reads English annotations."""
    if not language.is_english and reads_annotations(columns):
        raise QGBenchError(
            f"This model reads English tokens and tags, and the text is in {language.name}. Choose "
            "t5 with multilingual weights, or a prompted model."
        )


def identity(
    model: StrPath | Asker, overrides: Mapping[str, Any], hardware: Hardware, seed: int
) -> str:
    """Describe all that decides the questions of the generator that these arguments load."""
    if callable(model):
        name = getattr(model, "__qualname__", type(model).__name__)
        made_of: Any = function_code(model)
    else:
        name = str(model)
        model_file = str(overrides.get(MODEL_FILE, "")).rpartition(":")[0]
        functions = [each for names in with_files(overrides).values() for each in names]
        files = [file_of(each) for each in functions if is_in_a_file(str(each))]
        paths = filter(None, [name, overrides.get("weights"), model_file, *files])
        made_of = [_stamps(Path(path)) for path in paths]
    free = (*FREE_SETTINGS, KEY_VARIABLE)
    settings = {key: value for key, value in overrides.items() if key not in free}
    preset = default_preset(hardware.device)
    return json.dumps([__version__, name, made_of, settings, preset, seed], sort_keys=True)


def _stamps(path: Path) -> list[tuple[str, int, float]]:
    files = [file for file in (path, *path.glob("[!.]*")) if file.is_file()]
    return sorted((file.name, file.stat().st_size, file.stat().st_mtime) for file in files)


def draw_examples(data: Prepared, count: int, seed: int) -> list[Row]:
    """Draw training rows for a few-shot prompt."""
    if not count:
        return []
    size = data.splits["train"].rows if "train" in data.splits else 0
    if count > size:
        raise QGBenchError(
            f"{data.name} has {size:,} train rows to take {count:,} examples from. Set examples "
            "lower, or run on data with a train split and test this with --eval-data."
        )
    drawn = random.Random(seed).sample(range(size), count)
    return list(data.read("train", [*COLUMNS, "question"]).take(drawn).to_pylist())


def stored_system(settings: Settings, folder: RunFolder, record: RunRecord) -> System:
    """Build a run's model from its own tables, but not yet with its weights."""
    tables = folder.read_tables(record)
    try:
        return assemble(settings, tables)
    except (QGBenchError, PermissionError, MemoryError, ImportError, RuntimeError):
        raise
    except Exception:  # the tokenisers and configurations inside have no error in common
        raise folder.damaged_tables() from None


def _of_baseline(
    baseline: Baseline, name: str, overrides: Mapping[str, Any], hardware: Hardware, seed: int
) -> Generator:
    """Load a prompted baseline with the preset that `run-baseline` would choose."""
    overrides, key_variable = take_key_variable(baseline.model, overrides)
    if baseline.trains:
        raise QGBenchError(
            f"{name} must be trained first. Run `qgbench run-baseline {name}`, and give --model "
            "the folder that it reports."
        )
    values = baseline.preset(default_preset(hardware.device)) | overrides
    settings = configure(baseline.model, values, f"The settings of {name}")
    assert not isinstance(settings, Settings)
    examples = []
    if settings.examples:
        examples = draw_examples(Prepared.open("squad"), settings.examples, seed)
    return untrained_generator(settings, examples, hardware, seed, key_variable)


def _of_run(
    folder: RunFolder, overrides: Mapping[str, Any], hardware: Hardware, seed: int
) -> Generator:
    record = folder.read_finished()
    overrides, key_variable = take_key_variable(record.model, overrides)
    model = record.model
    if is_in_a_file(model):
        model = str(overrides.pop(MODEL_FILE, ""))
        if not is_in_a_file(model):
            raise QGBenchError(
                f"The model of {folder.path} is {record.model}, and a run's folder can't choose "
                f"which code is run. Name its file with --set {MODEL_FILE}=FILE.py:CLASS."
            )
    functions = with_files(record.settings)
    if unnamed := {key: names for key, names in functions.items() if key not in overrides}:
        raise QGBenchError(
            f"{folder.path} was trained with functions in a file, and a run's folder can't choose "
            f"which code is run. Name them, each with its path: {as_options(unnamed)}"
        )
    # A model decodes in the precision that it was trained in, and so gives its run's questions.
    for_use = {"compile": False, "precision": record.hardware.precision} if record.trains else {}
    values = record.settings | for_use | overrides
    settings = configure(model, values, f"The settings of {folder.path}")
    if isinstance(settings, Settings):
        _require_same_changes(record, settings, folder)
        own_penalty = "length_penalties" not in overrides
        return _of_trained_run(folder, record, settings, own_penalty, hardware, seed)
    examples = folder.read_tables(record).get("examples", [])
    if settings.examples > len(examples):
        raise QGBenchError(f"{folder.path} has {len(examples)} examples. Set no more.")
    version = None
    if "weights" not in overrides:
        require_same_weights(record, folder.path)
        version = record.weights_version
    examples = examples[: settings.examples]
    return untrained_generator(settings, examples, hardware, seed, key_variable, version)


def _require_same_changes(record: FinishedRun, settings: Settings, folder: RunFolder) -> None:
    if not isinstance(settings.model, Changes):
        return
    wanted = json.loads(json.dumps(settings.flat()))
    keys = [field.name for field in fields(Changes) if field.name in record.settings]
    if other := {key: record.settings[key] for key in keys if record.settings[key] != wanted[key]}:
        raise QGBenchError(
            f"{folder.path} was trained with {as_options(other)}, and can't read rows in another "
            "way. Keep that, or train again."
        )


def _of_trained_run(
    folder: RunFolder,
    record: FinishedRun,
    settings: Settings,
    own_penalty: bool,
    hardware: Hardware,
    seed: int,
) -> Generator:
    if record.code and record.code != model_code(settings.model_class, settings.function_files):
        log.warning(
            "The code of %s has changed since %s was trained, so these may not be that run's "
            "questions.",
            own_code(record),
            folder.path,
        )
    system = stored_system(settings, folder, record)
    selected = load_checkpoint(folder.best, system.model)
    if record.checksums.get(folder.best.name) not in (None, stored_checksum(folder.best)):
        raise changed(folder.best)
    penalty = selected["length_penalty"] if own_penalty else None
    annotation = Annotation(record.data.tagger, record.data.entities, record.data.versions)
    return replace(system.generator(hardware, penalty, seed), annotation=annotation)


def _family_of(name: str, overrides: Mapping[str, Any]) -> Baseline | None:
    """Find the baseline whose prompt suits a checkpoint, or None for one that reads highlights."""
    if "highlight" in overrides:
        return None
    for baseline in map(load_baseline, baseline_names()):
        if baseline.checkpoints and re.search(baseline.checkpoints, name):
            return baseline
    if "template" in overrides or is_decoder_only(load_config(name)):
        return load_baseline("prompted")
    return None


def _highlighting(name: str, overrides: Mapping[str, Any]) -> System:
    """Load a checkpoint that was trained to ask about the text between two highlights."""
    baseline = load_baseline("t5")
    values = baseline.preset("paper") | {"length_penalties": [1]}
    if getattr(load_config(name), "add_prefix", True) is False:  # as lmqg's BART models say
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
