"""Faster arithmetic on a CPU, for a network that isn't being trained."""

import ctypes
import mmap
import os
import sys
from collections import Counter
from collections.abc import Iterator
from copy import deepcopy
from functools import partial
from itertools import chain
from typing import Literal

import torch
from torch import Tensor, nn

from qgbench.base.errors import QGBenchError

Precision = Literal["float32", "bfloat16"]

PRECISION_VARIABLE = "QGBENCH_CPU_PRECISION"
# The kinds of model in which bfloat16's effect has been measured.
_MEASURED_IN_BFLOAT16 = ("t5", "bart", "roberta")
_USUAL_INPUTS = 256  # oneDNN lays weights out for so many at once, and then takes any number
# oneDNN and torch's wrapper of it each keep the kernels of 1,024 shapes, and nearly every batch
# brings new ones. In bfloat16 those would take gigabytes.
_KERNEL_CACHES = ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY")
_KERNELS = 64


def prefers_bfloat16() -> bool:
    """Whether the processor has bfloat16, and the user allows it. Emulating it is far slower."""
    asked = os.environ.get(PRECISION_VARIABLE) or "auto"
    if asked not in ("auto", "float32"):
        raise QGBenchError(f"{PRECISION_VARIABLE} is '{asked}'. Set it to auto or float32.")
    processor = torch.cpu.get_capabilities()
    return asked == "auto" and bool(processor.get("amx_bf16") or processor.get("avx512_bf16"))


def precision_on_cpu(model_type: str) -> Precision:
    """Choose the precision in which to run one of `transformers`' kinds of model."""
    suits = model_type in _MEASURED_IN_BFLOAT16 and torch.backends.mkldnn.is_available()
    return "bfloat16" if prefers_bfloat16() and suits else "float32"


def onednn_is_faster() -> bool:
    """torch multiplies with MKL, which leaves the AVX-512 of AMD's processors unused."""
    processor = torch.cpu.get_capabilities()
    is_amd = "AMD" in str(processor.get("cpu_name"))
    return is_amd and bool(processor.get("avx512_f")) and torch.backends.mkldnn.is_available()


def dense(inputs: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """Do what torch's `linear` does, by oneDNN where that is faster and no gradient can follow."""
    if torch.is_inference_mode_enabled() and inputs.is_cpu and onednn_is_faster():
        keep_few_kernels()
        return _linear(weight, bias, inputs)
    return nn.functional.linear(inputs, weight, bias)


def keep_few_kernels() -> None:
    """Bound oneDNN's caches, which are sized at a process's first product."""
    for variable in _KERNEL_CACHES:
        os.environ.setdefault(variable, str(_KERNELS))


def arrange_for_cpu(network: nn.Module, precision: Precision = "float32") -> None:
    """Replace a network's slowest operations by faster ones, which in float32 give the same."""
    uses = Counter(each.data_ptr() for _, each in network.named_parameters(remove_duplicate=False))
    for layer, rounded in _replace_operations(network, precision):
        if uses[layer.weight.data_ptr()] == 1:  # unlike an output layer that is also the embedding
            _release(layer.weight)
            layer.weight = nn.Parameter(rounded, requires_grad=False)


def arranged_copy(network: nn.Module, precision: Precision) -> nn.Module:
    """Do the same for a network that may be trained further, and leave it as it is."""
    shared = {id(weights): weights for weights in chain(network.parameters(), network.buffers())}
    copied = deepcopy(network, shared)
    for layer, rounded in _replace_operations(copied, precision):
        layer.weight = nn.Parameter(rounded, requires_grad=False)
    return copied


def _replace_operations(
    network: nn.Module, precision: Precision
) -> Iterator[tuple[nn.Linear, Tensor]]:
    """Yield each layer that now multiplies in bfloat16, with its rounded weights.

    Only linear layers do, so the sum that runs through the layers keeps float32.
    """
    keep_few_kernels()
    uses_onednn = onednn_is_faster()
    for module in network.modules():
        if type(module) is nn.Linear and precision == "bfloat16":
            weight = _packed(module.weight.detach().bfloat16())
            module.forward = partial(_linear, weight, module.bias)  # type: ignore[method-assign]
            yield module, weight
        elif type(module) is nn.Linear and uses_onednn:
            module.forward = partial(_linear, module.weight, module.bias)  # type: ignore[method-assign]
        elif type(module).__name__ == "NewGELUActivation":  # which takes eight passes for it
            module.forward = partial(nn.functional.gelu, approximate="tanh")


def _packed(weight: Tensor) -> Tensor:
    """Lay weights out as oneDNN would otherwise do at every call."""
    packed: Tensor = torch.ops.mkldnn._reorder_linear_weight(weight, _USUAL_INPUTS)
    return packed


def _release(weights: Tensor) -> None:
    """Give up the memory of weights that will never be read again.

    They are mapped from their checkpoint, and Linux would keep them for as long as any others are.
    """
    if sys.platform == "linux" and weights.is_contiguous():
        to_first_page = -weights.data_ptr() % mmap.PAGESIZE
        pages = max(0, weights.nbytes - to_first_page) // mmap.PAGESIZE
        start = ctypes.c_void_p(weights.data_ptr() + to_first_page)
        ctypes.CDLL(None).madvise(start, ctypes.c_size_t(pages * mmap.PAGESIZE), mmap.MADV_DONTNEED)


def _linear(weight: Tensor, bias: Tensor | None, inputs: Tensor) -> Tensor:
    """Multiply by oneDNN, as torch's compiler does."""
    multiply = torch.ops.mkldnn._linear_pointwise
    products: Tensor = multiply(inputs.to(weight.dtype), weight, bias, "none", [], "")
    return products
