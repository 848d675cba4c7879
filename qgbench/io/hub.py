"""The one place that loads pretrained models, by their Hugging Face name or by a path.

No code that comes with a model is ever run. Where a function takes a `commit`, it is the one to
load from the hub, and means nothing for a path.
"""

import hashlib
import os
import pickle
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from qgbench.base.errors import QGBenchError, some
from qgbench.io.files import sha256

if TYPE_CHECKING:
    from torch import Tensor


class Network(NamedTuple):
    network: Any
    missing: list[str]  # the network's weights that the checkpoint lacks
    left_over: list[str]  # the checkpoint's weights that the network doesn't use


def load_config(name: str, commit: str | None = None) -> Any:
    from transformers import AutoConfig

    with reading(name):
        return AutoConfig.from_pretrained(name, revision=commit, trust_remote_code=False)


def load_tokenizer(name: str, commit: str | None = None, kind: Any = None, **options: Any) -> Any:
    """Load a model's tokeniser, as the class `kind` if one is given."""
    from transformers import AutoTokenizer

    with reading(name):
        return (kind or AutoTokenizer).from_pretrained(
            name, revision=commit or "main", trust_remote_code=False, **options
        )


def load_network(
    kind: Any, name: str, commit: str | None = None, dtype: str = "float32", **options: Any
) -> Network:
    """Load a model as one of the Auto classes. The dtype "auto" is the checkpoint's own."""
    with reading(name):
        network, found = kind.from_pretrained(
            name,
            revision=commit or "main",
            dtype=dtype,
            weights_only=True,
            trust_remote_code=False,
            ignore_mismatched_sizes=True,  # to name them ourselves
            output_loading_info=True,
            **options,
        )
    if mismatched := sorted(found["mismatched_keys"]):
        problems = [f"{key} is {list(stored)}, not {list(own)}" for key, stored, own in mismatched]
        raise wrong_shape(name, problems)
    return Network(network, sorted(found["missing_keys"]), sorted(found["unexpected_keys"]))


def load_whole(kind: Any, name: str, commit: str | None = None, dtype: str = "float32") -> Network:
    """Load a model, and refuse a checkpoint that lacks any of its weights."""
    loaded = load_network(kind, name, commit, dtype)
    if loaded.missing:
        raise wrong_shape(name, [f"{key} is missing" for key in loaded.missing])
    return loaded


def load_tensors(file: Path, name: str) -> dict[str, "Tensor"]:
    """Read one file of weights, for a network that is our own."""
    import torch
    from safetensors.torch import load_file

    with reading(name):
        if file.suffix == ".safetensors":
            return load_file(file)
        # This reader knows tensors and plain containers, and refuses anything else.
        stored = torch.load(file, "cpu", weights_only=True)
        return {key: value for key, value in stored.items() if isinstance(value, torch.Tensor)}


def model_file(name: str, *files: str) -> Path:
    """Find the first of these files that a model has, and download it if need be."""
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import EntryNotFoundError

    with reading(name):
        failure: Exception = FileNotFoundError(f"it has no {' and no '.join(files)}")
        for file in files:
            if not Path(name).exists():
                try:
                    return Path(hf_hub_download(name, file))
                except EntryNotFoundError as error:
                    failure = error
            elif Path(name, file).is_file():
                return Path(name, file)
        raise failure


def wrong_shape(name: str, problems: Sequence[str]) -> QGBenchError:
    return QGBenchError(
        f"The weights of {name} don't fit its configuration: {some(problems)} "
        f"({len(problems)} in all). Check that its files belong to one model."
    )


@contextmanager
def reading(name: str) -> Iterator[None]:
    """Keep `transformers` quiet, and turn whatever it can't read into a clear error."""
    # Or a checkpoint without safetensors would start a conversion job on the hub.
    os.environ.setdefault("DISABLE_SAFETENSORS_CONVERSION", "1")
    if name.startswith((".", "/", "~")) and not Path(name).exists():
        raise QGBenchError(f"The model {name} doesn't exist. Check the path.")
    try:
        with _quietly():
            yield
    except QGBenchError:
        raise
    except pickle.UnpicklingError:
        raise QGBenchError(
            f"The weights of {name} are damaged, or hold more than tensors. qgbench never runs "
            "code from a checkpoint. Fetch the file again, or get a safetensors copy."
        ) from None
    except Exception as error:  # its formats and its network clients have no error in common
        reason = (str(error).strip() or type(error).__name__).splitlines()[0].rstrip(".")
        if Path(name).exists():
            raise QGBenchError(
                f"The model {name} can't be read: {reason}. A model's folder needs its "
                "config.json, its tokeniser and its weights, whole."
            ) from None
        raise QGBenchError(
            f"The model {name} can't be downloaded: {reason}. Check its name and the network, or "
            "give the path of a copy instead."
        ) from None


@contextmanager
def _quietly() -> Iterator[None]:
    from transformers.utils import logging

    verbosity = logging.get_verbosity()
    had_bars = logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if had_bars:
            logging.enable_progress_bar()


def short_name(name: str) -> str:
    """Give a hub name whole, and a path without the folders above it."""
    return Path(name).resolve().name if Path(name).exists() else name


def revision(name: str) -> str | None:
    """Give the hub commit that a model's cached files come from, or None for a path."""
    from huggingface_hub import try_to_load_from_cache

    if Path(name).exists():
        return None
    cached = try_to_load_from_cache(name, "config.json")
    return Path(cached).parent.name if isinstance(cached, str) else None


def weights_version(name: str) -> str | None:
    """Identify weights that have been loaded: by their hub commit, or on disk by their SHA-256."""
    path = Path(name)
    if not path.exists():
        return revision(name)
    if path.is_file():
        return sha256(path)
    files = sorted(path.glob("*.safetensors")) or sorted(path.glob("pytorch_model*.bin"))
    digests = [sha256(file) for file in files]
    return (
        digests[0] if len(digests) == 1 else hashlib.sha256("".join(digests).encode()).hexdigest()
    )
