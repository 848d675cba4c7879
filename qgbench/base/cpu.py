"""The same float32 arithmetic, arranged for a CPU, in a network whose weights no longer change."""

from functools import partial

import torch
from torch import Tensor, nn


def arrange_for_cpu(network: nn.Module) -> None:
    """Replace a network's slowest operations by others that give the same."""
    uses_onednn = onednn_is_faster()
    for module in network.modules():
        if type(module) is nn.Linear and uses_onednn:
            module.forward = partial(_linear, module)  # type: ignore[method-assign]
        elif type(module).__name__ == "NewGELUActivation":  # which takes eight passes for it
            module.forward = partial(nn.functional.gelu, approximate="tanh")


def onednn_is_faster() -> bool:
    """torch multiplies with MKL, which leaves the AVX-512 of AMD's processors unused."""
    processor = torch.cpu.get_capabilities()
    is_amd = "AMD" in str(processor.get("cpu_name"))
    return is_amd and bool(processor.get("avx512_f")) and torch.backends.mkldnn.is_available()


def _linear(layer: nn.Linear, inputs: Tensor) -> Tensor:
    """Multiply by oneDNN as torch's compiler does, which needs no second copy of the weights."""
    multiply = torch.ops.mkldnn._linear_pointwise
    products: Tensor = multiply(inputs, layer.weight, layer.bias, "none", [], "")
    return products
