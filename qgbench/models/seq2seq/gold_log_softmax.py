"""The gold words' log-probabilities under a large softmax, with one buffer for all its stages.

Autograd would allocate four [tokens, vocabulary] matrices, which on a CPU costs about as much as
the products themselves.
"""

from typing import Any

import torch
from torch import Tensor
from torch.autograd import Function

from qgbench.models.deferred import for_product
from qgbench.models.layers import log_softmax


def gold_log_softmax(queries: Tensor, words: Tensor, gold: Tensor) -> Tensor:
    """`log_softmax(queries @ words.T)` at `gold`, for queries [N, D], words [V, D] and gold [N]."""
    if not queries.is_cpu:
        return log_softmax(queries @ words.T).gather(1, gold[:, None])[:, 0]
    log_p: Tensor = _GoldLogSoftmax.apply(for_product(queries), for_product(words), gold)  # type: ignore[no-untyped-call]
    return log_p


class _GoldLogSoftmax(Function):
    @staticmethod
    def forward(context: Any, queries: Tensor, words: Tensor, gold: Tensor) -> Tensor:
        scores = queries @ words.T  # [N, V]
        rows = torch.arange(len(gold))
        below_peak = scores[rows, gold].float() - scores.amax(1)
        p = torch.softmax(scores, 1, out=scores)
        # The likeliest word's probability can't underflow, so it gives the normaliser safely.
        log_p = below_peak + p.amax(1).float().log()
        p[rows, gold] -= 1
        context.save_for_backward(queries, words, p)
        return log_p

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, Tensor | None, None]:
        queries, words, error = context.saved_tensors
        weight = -gradient[:, None].to(error.dtype)
        of_words = error.T @ (weight * queries) if context.needs_input_grad[1] else None
        return weight * (error @ words), of_words, None
