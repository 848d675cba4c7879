"""Weights and training state in safetensors, with a checksum so that damage is noticed."""

import json
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor, nn

from qgbench.base.errors import QGBenchError
from qgbench.base.stored import CHECKPOINT
from qgbench.io.files import write_bytes

_OPTIMIZER = "optimizer/"


def save_checkpoint(
    path: Path, model: nn.Module, facts: Any, optimizer: torch.optim.Optimizer | None = None
) -> None:
    tensors = _weights(model)
    for index, state in (optimizer.state_dict()["state"] if optimizer else {}).items():
        tensors |= {f"{_OPTIMIZER}{index}/{name}": value for name, value in state.items()}
    tensors = {name: tensor.cpu().contiguous() for name, tensor in tensors.items()}
    header = {"format_version": str(CHECKPOINT.version), "facts": json.dumps(facts)}
    header["checksum"] = _checksum(tensors, header["facts"])
    write_bytes(path, save(tensors, header))


def load_checkpoint(
    path: Path, model: nn.Module, optimizer: torch.optim.Optimizer | None = None
) -> Any:
    """Fill the model and the optimiser, and return the facts saved with them."""
    try:
        with safe_open(path, "pt") as file:
            header = file.metadata()
            CHECKPOINT.check(path, int(header["format_version"]))
            tensors = {name: file.get_tensor(name).clone() for name in file.keys()}  # noqa: SIM118
        if header["checksum"] != _checksum(tensors, header["facts"]):
            raise ValueError("its checksum doesn't match")
    except (SafetensorError, OSError, KeyError, TypeError, ValueError) as error:
        raise QGBenchError(
            f"The checkpoint {path} is damaged ({error}). Nothing was changed. {CHECKPOINT.remedy}"
        ) from None
    states: dict[int, dict[str, Tensor]] = {}
    for key in [key for key in tensors if key.startswith(_OPTIMIZER)]:
        _, index, name = key.split("/")
        states.setdefault(int(index), {})[name] = tensors.pop(key)
    own = _weights(model)
    if {k: v.shape for k, v in own.items()} != {k: v.shape for k, v in tensors.items()}:
        raise QGBenchError(
            f"The checkpoint {path} belongs to another model. Restore this run's own, or train "
            "again with another --out."
        )
    for name, tensor in own.items():
        tensor.copy_(tensors[name])
    if optimizer:
        optimizer.load_state_dict(optimizer.state_dict() | {"state": states})
    return json.loads(header["facts"])


def stored_checksum(path: Path) -> str:
    """Of a checkpoint that has loaded. Its bytes won't do: a header's keys come in any order."""
    with safe_open(path, "pt") as file:
        return str(file.metadata()["checksum"])


def _weights(model: nn.Module) -> dict[str, Tensor]:
    """The model's own tensors. One that is tied to others appears once."""
    first: dict[int, tuple[str, Tensor]] = {}
    for name, tensor in model.state_dict(keep_vars=True).items():
        first.setdefault(id(tensor), (name, tensor.detach()))
    return dict(first.values())


def _checksum(tensors: Mapping[str, Tensor], facts: str) -> str:
    checksum = zlib.crc32(facts.encode())
    for name in sorted(tensors):
        checksum = zlib.crc32(tensors[name].flatten().view(torch.uint8).numpy().data, checksum)
    return f"{checksum:08x}"
