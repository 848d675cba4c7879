"""A linear layer for recurrent loops, whose weight gradient is one product for all the steps.

Autograd would compute a thin product and add a whole weight matrix at every step.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor, nn
from torch.autograd import Function

Tape = list[tuple[Tensor, Tensor]]  # each step's input and output gradient


class StepLinear(nn.Linear):
    """Inside `unrolled` it defers the weight gradient. Elsewhere it is `nn.Linear`."""

    deferred: tuple[Tensor, Tape] | None = None

    def forward(self, input: Tensor) -> Tensor:
        if torch.compiler.is_compiling() or self.deferred is None:
            return super().forward(input)
        output: Tensor = _Step.apply(input, *self.deferred)  # type: ignore[no-untyped-call]
        return output if self.bias is None else output + self.bias


@contextmanager
def unrolled(model: nn.Module) -> Iterator[None]:
    layers = [layer for layer in model.modules() if isinstance(layer, StepLinear)]
    # On a GPU the cost is in launching kernels, and autocast needs the plain layer.
    if torch.is_grad_enabled() and layers[0].weight.is_cpu and not torch.is_autocast_enabled("cpu"):
        for layer in layers:
            tape: Tape = []
            layer.deferred = _Collect.apply(layer.weight, tape), tape  # type: ignore[no-untyped-call]
    try:
        yield
    finally:
        for layer in layers:
            layer.deferred = None


class _Step(Function):
    @staticmethod
    def forward(context: Any, input: Tensor, weight: Tensor, tape: Tape) -> Tensor:
        context.save_for_backward(input, weight)
        context.tape = tape
        return input @ weight.T

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        input, weight = context.saved_tensors
        context.tape.append((input.flatten(0, -2), gradient.flatten(0, -2)))
        return gradient @ weight, None, None


class _Collect(Function):
    """Every step depends on its output, so autograd calls its `backward` after theirs."""

    @staticmethod
    def forward(context: Any, weight: Tensor, tape: Tape) -> Tensor:
        context.tape = tape
        context.set_materialize_grads(False)
        return weight.view_as(weight)

    @staticmethod
    def backward(context: Any, _: None) -> tuple[Tensor, None]:
        inputs, gradients = map(torch.cat, zip(*context.tape, strict=True))
        context.tape.clear()
        return gradients.T @ inputs, None
