"""Word vectors trimmed to a vocabulary: a safetensors table, with the words in its header."""

import json
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from qgbench.io.files import write_bytes
from qgbench.store.format import Format

VECTORS = Format("Write it again with `qgbench trim-vectors`.")


class Vectors(NamedTuple):
    origin: str
    rows: dict[str, NDArray[np.float32]]


def write_trimmed(vectors: Vectors, path: Path) -> None:
    table = np.stack(list(vectors.rows.values())).astype(np.float16)
    header = {
        "origin": f"{vectors.origin}, trimmed to float16",
        "words": json.dumps(list(vectors.rows)),
    }
    write_bytes(path, save({"vectors": table}, VECTORS.header(header)))


def read_trimmed(path: Path) -> Vectors:
    try:
        with safe_open(path, "numpy") as file:
            header = VECTORS.upgrade(path, file.metadata())
            table = file.get_tensor("vectors").astype(np.float32)
        return Vectors(header["origin"], dict(zip(json.loads(header["words"]), table, strict=True)))
    except (SafetensorError, KeyError, TypeError, ValueError):
        raise VECTORS.damaged(path) from None
