"""A checkpoint: tensors in a safetensors file, whose header has some facts and a checksum."""

import json
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save

from qgbench.base.errors import QGBenchError
from qgbench.io.files import write_bytes
from qgbench.store.format import Format

CHECKPOINT = Format("Restore it from a copy, or train again with another --out.")


class Checkpoint(NamedTuple):
    tensors: dict[str, torch.Tensor]
    facts: Any  # anything that JSON can hold


def write_checkpoint(path: Path, checkpoint: Checkpoint) -> None:
    tensors = {name: tensor.cpu().contiguous() for name, tensor in checkpoint.tensors.items()}
    facts = json.dumps(checkpoint.facts)
    header = CHECKPOINT.header({"facts": facts, "checksum": _checksum(tensors, facts)})
    write_bytes(path, save(tensors, header))


def read_checkpoint(path: Path) -> Checkpoint:
    try:
        with safe_open(path, "pt") as file:
            header = CHECKPOINT.upgrade(path, file.metadata())
            tensors = {name: file.get_tensor(name).clone() for name in file.keys()}  # noqa: SIM118
        if header["checksum"] != _checksum(tensors, header["facts"]):
            raise ValueError("its checksum doesn't match")
        return Checkpoint(tensors, json.loads(header["facts"]))
    except (SafetensorError, OSError, KeyError, TypeError, ValueError) as error:
        raise QGBenchError(
            f"The checkpoint {path} is damaged ({error}). Nothing was changed. {CHECKPOINT.remedy}"
        ) from None


def stored_checksum(path: Path) -> str:
    """Identify a checkpoint that has been read. Its bytes won't do: its header has no set order."""
    with safe_open(path, "pt") as file:
        return str(file.metadata()["checksum"])


def _checksum(tensors: Mapping[str, torch.Tensor], facts: str) -> str:
    checksum = zlib.crc32(facts.encode())
    for name in sorted(tensors):
        checksum = zlib.crc32(tensors[name].flatten().view(torch.uint8).numpy().data, checksum)
    return f"{checksum:08x}"
