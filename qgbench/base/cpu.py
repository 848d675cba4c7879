"""The same float32 arithmetic, arranged for a CPU, in a network whose weights no longer change."""

from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

_MOST_PARAMETERS = 10**9  # each weight is then held twice


def arrange_for_cpu(network: nn.Module) -> None:
    """Multiplies with oneDNN, which keeps weights laid out and, unlike MKL, uses AMD's AVX-512."""
    small = sum(tensor.numel() for tensor in network.parameters()) <= _MOST_PARAMETERS
    modules: list[Any] = list(network.modules())
    for module in modules:
        if type(module).__name__ == "Linear" and small and torch.backends.mkldnn.is_available():
            packed = torch.ops.mkldnn._reorder_linear_weight(module.weight.detach(), 64)
            module.forward = partial(_linear, packed, module.bias)
        elif type(module).__name__ == "NewGELUActivation":  # which takes eight passes for it
            module.forward = partial(nn.functional.gelu, approximate="tanh")


def _linear(packed: Tensor, bias: Tensor | None, inputs: Tensor) -> Any:
    return torch.ops.mkldnn._linear_pointwise(inputs, packed, bias, "none", [], "")
