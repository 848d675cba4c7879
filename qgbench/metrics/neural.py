"""What the metrics that run a model share: loading it, and batches of like length."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, TypeVar

import torch
from torch import Tensor

from qgbench.base.cpu import arrange_for_cpu
from qgbench.base.progress import progress_bar
from qgbench.io.hub import reading, revision, short_name

# A CPU is fastest while a batch's activations fit its cache.
_PIECES_ON_A_CPU = 1024
_PIECES_ON_A_GPU = 16_384

Item = TypeVar("Item")


class Loaded(NamedTuple):
    """A model that is ready to run."""

    name: str  # with its hub commit, for a signature
    network: Any
    tokenizer: Any
    untrained: list[str]  # the weights that its checkpoint lacks


def load(
    kind: Any, model: str, device: torch.device | None = None, learns: bool = False, **options: Any
) -> Loaded:
    """`kind` is one of the Auto classes. A GPU is used if there is one, in float32 all the same."""
    from transformers import AutoTokenizer

    with reading(model):
        tokenizer = AutoTokenizer.from_pretrained(model, trust_remote_code=False)
        network, found = kind.from_pretrained(
            model,
            dtype=torch.float32,
            weights_only=True,
            trust_remote_code=False,
            output_loading_info=True,
            **options,
        )
        commit = revision(model)
    network.to(device or ("cuda" if torch.cuda.is_available() else "cpu"))
    if network.device.type == "cpu" and not learns:
        arrange_for_cpu(network)
    name = short_name(model) + (f"@{commit[:8]}" if commit else "")
    return Loaded(name, network, tokenizer, sorted(found["missing_keys"]))


def by_length(lengths: Sequence[int], device: torch.device) -> Iterator[list[int]]:
    """Yield batches of indices, the longest first, so that little of a batch is padding."""
    pieces_at_once = _PIECES_ON_A_CPU if device.type == "cpu" else _PIECES_ON_A_GPU
    order = sorted(range(len(lengths)), key=lambda at: -lengths[at])
    first = 0
    while first < len(order):
        size = max(1, pieces_at_once // lengths[order[first]])
        yield order[first : first + size]
        first += size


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
