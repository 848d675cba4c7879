"""What the metrics that run a model share: loading it, and batches of like length."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import accumulate
from pathlib import Path
from typing import Any, TypeVar

import torch
from torch import Tensor

from qgbench.base.cpu import arrange_for_cpu, precision_on_cpu, prefers_bfloat16
from qgbench.base.progress import progress_bar
from qgbench.io import hub

# A CPU is fastest while a batch's activations fit its cache.
_PIECES_ON_A_CPU = 1024
_PIECES_ON_A_GPU = 16_384
_PADDING_ON_A_CPU = 32  # so many pieces cost about as much as starting another batch
_MODELS_KEPT = 4  # as many as `--metric all` uses

Item = TypeVar("Item")


@dataclass(frozen=True, eq=False)
class Loaded:
    """A network on its device, with its tokeniser."""

    name: str  # for a signature: with its weights' version, and any precision but float32
    network: Any
    tokenizer: Any
    untrained: list[str]  # the weights that its checkpoint lacks


def load(kind: Any, model: str, device: torch.device | None = None, **options: int) -> Loaded:
    """Load a model afresh as one of the Auto classes, in float32, on a GPU if there is one."""
    tokenizer = hub.load_tokenizer(model)
    network, missing, _ = hub.load_network(kind, model, None, "float32", **options)
    network.to(device or _usual_device())
    version = hub.weights_version(model)
    name = hub.short_name(model) + (f"@{version[:8]}" if version else "")
    return Loaded(name, network, tokenizer, missing)


def load_once(
    kind: Any, model: str, device: torch.device | None = None, exact: bool = False, **options: int
) -> Loaded:
    """Load a model that won't be trained, or give the copy that this process already has.

    Unless it must be `exact`, a CPU may run it in bfloat16.
    """
    device = device or _usual_device()
    folder = Path(model).resolve()
    files = sorted(folder.iterdir()) if folder.is_dir() else []
    saved = tuple((file, file.stat().st_mtime_ns) for file in files)
    return _kept(kind, model, saved, device, exact or not prefers_bfloat16(), **options)


def _usual_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


@lru_cache(maxsize=_MODELS_KEPT)
def _kept(
    kind: Any, model: str, saved: object, device: torch.device, exact: bool, **options: int
) -> Loaded:
    """`saved` only keys the cache, so that a folder that was saved again is read again."""
    loaded = load(kind, model, device, **options)
    if device.type != "cpu":
        return loaded
    precision = "float32" if exact else precision_on_cpu(loaded.network.config.model_type)
    arrange_for_cpu(loaded.network, precision)
    name = loaded.name if precision == "float32" else f"{loaded.name}/{precision}"
    return replace(loaded, name=name)


def by_length(lengths: Sequence[int], device: torch.device) -> Iterator[list[int]]:
    """Yield batches of indices, the longest first, so that little of a batch is padding."""
    on_cpu = device.type == "cpu"
    pieces_at_once = _PIECES_ON_A_CPU if on_cpu else _PIECES_ON_A_GPU
    order = sorted(range(len(lengths)), key=lambda at: -lengths[at])
    first = 0
    while first < len(order):
        width = lengths[order[first]]
        batch = order[first : first + max(1, pieces_at_once // width)]
        if on_cpu:
            padding = accumulate(width - lengths[at] for at in batch)
            batch = batch[: sum(total <= _PADDING_ON_A_CPU for total in padding)]
        yield batch
        first += len(batch)


def in_parts(label: str, items: Sequence[Item], size: int = 512) -> Iterator[Sequence[Item]]:
    """Yield parts that are large enough to batch well but bound the memory, showing progress."""
    with progress_bar(label, len(items), "question") as bar:
        for first in range(0, len(items), size):
            part = items[first : first + size]
            yield part
            bar.update(len(part))


def padded(rows: Sequence[Sequence[int]], pad: int, device: torch.device) -> tuple[Tensor, Tensor]:
    """Pad rows of ids into a tensor [B, T], and give the mask of their real places."""
    width = max(map(len, rows))
    ids = torch.tensor([[*row, *[pad] * (width - len(row))] for row in rows], device=device)
    lengths = torch.tensor(list(map(len, rows)), device=device)
    return ids, torch.arange(width, device=device) < lengths[:, None]
