"""The same float32 arithmetic, arranged for a CPU, in a network whose weights no longer change."""

from functools import partial

import torch
from torch import Tensor, nn

_MOST_PARAMETERS = 10**9  # for oneDNN, which holds a second copy of each weight


def arrange_for_cpu(network: nn.Module) -> None:
    """Replace a network's slowest operations by others that give the same."""
    is_small = sum(tensor.numel() for tensor in network.parameters()) <= _MOST_PARAMETERS
    uses_onednn = is_small and onednn_is_faster()
    for module in network.modules():
        if type(module) is nn.Linear and uses_onednn:
            weight = module.weight.detach().to_mkldnn()
            module.forward = partial(_linear, weight, module.bias)  # type: ignore[method-assign]
        elif type(module).__name__ == "NewGELUActivation":  # which takes eight passes for it
            module.forward = partial(nn.functional.gelu, approximate="tanh")


def onednn_is_faster() -> bool:
    """torch multiplies with MKL, which leaves the AVX-512 of AMD's processors unused."""
    processor = torch.cpu.get_capabilities()
    is_amd = "AMD" in str(processor.get("cpu_name"))
    return is_amd and bool(processor.get("avx512_f")) and torch.backends.mkldnn.is_available()


def _linear(weight: Tensor, bias: Tensor | None, inputs: Tensor) -> Tensor:
    rows = inputs.reshape(-1, inputs.size(-1)).to_mkldnn()
    products = nn.functional.linear(rows, weight).to_dense()
    products = products.view(*inputs.shape[:-1], -1)
    return products if bias is None else products + bias
