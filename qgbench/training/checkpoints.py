"""A model's weights and its optimiser's state, into a checkpoint and out of it."""

from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from qgbench.base.errors import QGBenchError
from qgbench.store.checkpoint import Checkpoint, read_checkpoint, write_checkpoint

_OPTIMIZER = "optimizer/"


def save_checkpoint(
    path: Path, model: nn.Module, facts: Any, optimizer: torch.optim.Optimizer | None = None
) -> None:
    tensors = _weights(model)
    if optimizer:
        for index, state in optimizer.state_dict()["state"].items():
            tensors |= {f"{_OPTIMIZER}{index}/{name}": value for name, value in state.items()}
    write_checkpoint(path, Checkpoint(tensors, facts))


def load_checkpoint(
    path: Path, model: nn.Module, optimizer: torch.optim.Optimizer | None = None
) -> Any:
    """Fill the model and the optimiser, and return the facts saved with them."""
    tensors, facts = read_checkpoint(path)
    states: dict[int, dict[str, Tensor]] = {}
    for key in [key for key in tensors if key.startswith(_OPTIMIZER)]:
        _, index, name = key.split("/")
        states.setdefault(int(index), {})[name] = tensors.pop(key)
    own = _weights(model)
    if _shapes(own) != _shapes(tensors):
        raise QGBenchError(
            f"The checkpoint {path} belongs to another model. Restore this run's own, or train "
            "again with another --out."
        )
    for name, tensor in own.items():
        tensor.copy_(tensors[name])
    if optimizer:
        optimizer.load_state_dict(optimizer.state_dict() | {"state": states})
    return facts


def _weights(model: nn.Module) -> dict[str, Tensor]:
    """List the model's own tensors. One that is tied to others appears once."""
    first: dict[int, tuple[str, Tensor]] = {}
    for name, tensor in model.state_dict(keep_vars=True).items():
        first.setdefault(id(tensor), (name, tensor.detach()))
    return dict(first.values())


def _shapes(tensors: dict[str, Tensor]) -> dict[str, torch.Size]:
    return {name: tensor.shape for name, tensor in tensors.items()}
