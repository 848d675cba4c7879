"""Pretrained models by their Hugging Face name, or by a path."""

import os
import pickle
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from qgbench.base.errors import QGBenchError


@contextmanager
def reading(name: str) -> Iterator[None]:
    """Keep `transformers` quiet, and turn whatever it can't read into a clear error."""
    from transformers.utils import logging as hub_logging

    # Or a checkpoint without safetensors would start a conversion job on the hub.
    os.environ.setdefault("DISABLE_SAFETENSORS_CONVERSION", "1")
    if name.startswith((".", "/", "~")) and not Path(name).exists():
        raise QGBenchError(f"The model {name} doesn't exist. Check the path.")
    level, bars = hub_logging.get_verbosity(), hub_logging.is_progress_bar_enabled()
    hub_logging.set_verbosity_error()
    hub_logging.disable_progress_bar()
    try:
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
    finally:
        hub_logging.set_verbosity(level)
        if bars:
            hub_logging.enable_progress_bar()


def short_name(name: str) -> str:
    """A hub name whole, and a path without the folders above it."""
    return Path(name).resolve().name if Path(name).exists() else name


def revision(name: str) -> str | None:
    """The hub commit that the cached files of a model come from."""
    from transformers.utils.hub import cached_file

    if Path(name).exists():
        return None
    return Path(cached_file(name, "config.json", local_files_only=True) or "").parent.name
