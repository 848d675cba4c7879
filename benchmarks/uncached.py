"""UniLM's decoding without the cache: each step reads the source and the whole question again."""

import torch

from qgbench.models.copying import remember_copies
from qgbench.models.unilm.network import UniLM


class Uncached:
    def __init__(self, model: UniLM) -> None:
        self.model = model

    def start(self, batch):
        memory = remember_copies(batch) if self.model.transforms else {"source": batch["source"]}
        return memory, {"read": batch["source"][:, None, :0]}

    def step(self, memory, state, tokens):
        model, (rows, beam) = self.model, tokens.shape
        read = torch.cat([state["read"], model.pieces(memory, tokens)[..., None]], -1)
        question = read.flatten(0, 1)[:, 1:]  # the search's start token isn't a piece
        target = torch.nn.functional.pad(question, (0, 1), value=model.codec.mask)
        each = {name: tensor.repeat_interleave(beam, 0) for name, tensor in memory.items()}
        steps = torch.arange(target.size(1), device=tokens.device)
        h = model.states(each["source"], target, steps, steps[:, None] >= steps)
        log_p = model.distribution(each | {"states": h[:, : -len(steps)]}, h[:, -1:])
        return log_p.view(rows, beam, -1), {"read": read}
