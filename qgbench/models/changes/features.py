"""Input features for a pretrained network, whose width is fixed."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn

from qgbench.models.base import Tensors


class AddedFeatures(nn.ParameterDict):
    """Embeddings to add to those of the source's pieces. At first they add nothing."""

    def __init__(self, sizes: Mapping[str, int], width: int) -> None:
        super().__init__({key: torch.zeros(size, width) for key, size in sizes.items()})

    def of(self, batch: Tensors) -> Tensor:
        """Give their sum, [B, S, H]."""
        each = [nn.functional.embedding(batch[key], table) for key, table in self.items()]
        return torch.stack(each).sum(0)
