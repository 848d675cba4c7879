"""Linear layers in recurrent loops, with one weight-gradient product for all the steps.

Autograd would compute a thin product and add a whole weight matrix at every step.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn
from torch.autograd import Function

Linear = Callable[[nn.Linear, Tensor], Tensor]  # a way to apply a layer
Tape = list[tuple[Tensor, Tensor]]  # each step's input and output gradient


def plain(layer: nn.Linear, input: Tensor) -> Tensor:
    output: Tensor = layer(input)
    return output


def for_product(factor: Tensor) -> Tensor:
    """Round a factor as a CPU's autocast would, which it doesn't do for a backward of our own."""
    return factor.bfloat16() if torch.is_autocast_enabled("cpu") else factor


def for_one_loop(like: Tensor) -> Linear:
    """Make a stand-in for `plain` that serves one loop, with the same outputs and gradients."""
    if not (torch.is_grad_enabled() and like.is_cpu):  # on a GPU it gains nothing
        return plain
    taped: dict[nn.Linear, tuple[Tensor, Tape]] = {}

    def deferring(layer: nn.Linear, input: Tensor) -> Tensor:
        if layer not in taped:
            tape: Tape = []
            taped[layer] = _Collect.apply(for_product(layer.weight), tape), tape  # type: ignore[no-untyped-call]
        output: Tensor = _Step.apply(for_product(input), *taped[layer])  # type: ignore[no-untyped-call]
        return output if layer.bias is None else output + layer.bias

    return deferring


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
    """Computes a weight's gradient from the tape, which autograd reaches after every step."""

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
