"""Where a decoder-only model's reply ends: at any of its end tokens, or with a question's line."""

import re
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

_MARK = r"[?？؟][\"'”’»)* ]*"  # with whatever may close around it


class Endings(nn.Module):
    """Turns each way of ending into the one end token that the search knows.

    Stopping with the question's line spares the rest of a model that would run on.
    """

    ends: Tensor
    marks: Tensor  # pieces that finish with a question mark
    breaks: Tensor  # pieces that start a new line
    marked_breaks: Tensor  # pieces that hold both

    def __init__(self, tokenizer: Any, end: int, others: int | Sequence[int] | None) -> None:
        super().__init__()
        self.end = end
        listed = [others] if isinstance(others, int) else list(others or ())
        self.register_buffer("ends", torch.tensor(sorted({end, *listed})), persistent=False)
        pieces = tokenizer.batch_decode([[index] for index in range(len(tokenizer))])
        reasons = "</think>" in pieces  # and may ask itself questions before the one that counts
        patterns = {"marks": rf"{_MARK}\Z", "breaks": r"\A *\n", "marked_breaks": rf"{_MARK}\n"}
        for name, pattern in patterns.items():
            search = re.compile(pattern).search
            ids = [] if reasons else [at for at, piece in enumerate(pieces) if search(piece)]
            self.register_buffer(name, torch.tensor(ids, dtype=torch.long), persistent=False)

    def merge(self, log_p: Tensor) -> Tensor:
        """In `log_p` [N, V] itself, let the likeliest of the model's end tokens stand for all."""
        return self._as_end(log_p, self.ends)

    def after(self, tokens: Tensor, log_p: Tensor) -> Tensor:
        """In `log_p` [N, V] itself, end the replies whose `tokens` [N] end a question's line."""
        asked = torch.isin(tokens, self.marks)
        log_p[asked] = self._as_end(log_p[asked], torch.cat([self.ends, self.breaks]))
        over = torch.isin(tokens, self.marked_breaks)
        log_p[over] = -torch.inf
        log_p[:, self.end].masked_fill_(over, 0)
        return log_p

    def _as_end(self, log_p: Tensor, ids: Tensor) -> Tensor:
        likeliest = log_p[:, ids].amax(1)
        log_p[:, ids] = -torch.inf
        log_p[:, self.end] = likeliest
        return log_p
