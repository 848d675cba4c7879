"""The precision in which a model trains. Its weights and optimiser stay in float32 throughout."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Literal

import torch
from torch.nn.attention import SDPBackend, sdpa_kernel

from qgbench.base.cpu import Precision, prefers_bfloat16
from qgbench.models.hardware import Hardware


def choose_precision(asked: Precision | Literal["auto"], hardware: Hardware) -> Precision:
    """What was asked for, or with "auto" bfloat16 wherever the hardware has it."""
    if asked != "auto":
        return asked
    has_it = prefers_bfloat16() if hardware.device.type == "cpu" else hardware.bf16
    return "bfloat16" if has_it else "float32"


@contextmanager
def computing_in(precision: Precision, device: torch.device) -> Iterator[None]:
    """Run a forward pass in this precision."""
    halved = precision == "bfloat16"
    # On a CPU, fused attention's backward pass in bfloat16 takes as long as the rest of the step.
    plain_attention = halved and device.type == "cpu"
    with (
        torch.autocast(device.type, torch.bfloat16, enabled=halved),
        sdpa_kernel(SDPBackend.MATH) if plain_attention else nullcontext(),
    ):
        yield
