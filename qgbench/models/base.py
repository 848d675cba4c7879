"""What the training loop and the beam search need from a model and its codec."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from copy import copy
from dataclasses import replace
from typing import Any, ClassVar, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from qgbench.base.cpu import Precision

# Padding is also the token that a question starts from.
PAD, UNK, END = 0, 1, 2
SPECIALS = ("<pad>", "<unk>", "</s>")
SHARED = "shared "  # starts the name of a tensor that all rows of a batch have in common
CPU_PIECES = 1024  # a CPU reads so many at once, which then need little padding and fit its cache

Row = Mapping[str, Any]  # the prepared columns of one row
Example = dict[str, list[int]]  # always with "source" and "target"; padded with 0 into a batch
Tensors = dict[str, Tensor]
Tables = dict[str, Any]  # all that a codec knows, as JSON


def collate(examples: Sequence[Example], device: torch.device) -> Tensors:
    batch = {}
    for name in examples[0]:
        padded = np.zeros((len(examples), max(len(e[name]) for e in examples)), np.int64)
        for row, example in zip(padded, examples, strict=True):
            row[: len(example[name])] = example[name]
        batch[name] = torch.from_numpy(padded).to(device, non_blocking=True)
    return batch


def closing_up(kept: Tensor) -> Tensor:
    """List the rows that are kept, with the last ones moved into the places of those dropped."""
    size = int(kept.sum())
    order = torch.arange(len(kept), device=kept.device)
    return order[:size].masked_scatter(~kept[:size], order[size:][kept[size:]])


def of_rows(tensors: Tensors, rows: Tensor) -> Tensors:
    """Keep the rows that `closing_up` listed, overwriting `tensors` themselves.

    Keys and values are large, so only the rows that move are copied.
    """
    holes = (rows >= len(rows)).nonzero()[:, 0]

    def taken(tensor: Tensor) -> Tensor:
        if not tensor.is_floating_point() or 0 in tensor.stride():  # the batch's own, or a view
            return tensor[rows]
        tensor[holes] = tensor[rows[holes]]
        return tensor[: len(rows)]

    return {
        name: each if name.startswith(SHARED) else taken(each) for name, each in tensors.items()
    }


class InitialWeights(NamedTuple):
    label: str = "random"
    version: str | None = None  # a hub commit, or a file's SHA-256
    missing: Sequence[str] = ()  # the model's weights that the checkpoint lacks
    left_over: Sequence[str] = ()  # the checkpoint's weights that the model doesn't use


class Likelihood(NamedTuple):
    log_p: Tensor  # [N], of the gold token at each position
    counted: Tensor  # [N], false at positions that are there only to keep the shape


class Positions:
    """The N target positions at which a model computes its loss.

    Those that are `wanted` [B, T] are the least work. With `fixed_shape` it is all of them, since a
    CUDA graph can't hold a tensor whose size depends on the data.
    """

    def __init__(self, wanted: Tensor, fixed_shape: bool) -> None:
        self._shape = wanted.shape
        self._index = None if fixed_shape else wanted.nonzero(as_tuple=True)
        self.counted = self(wanted)

    def __call__(self, tensor: Tensor) -> Tensor:
        """From [B, T, …], or [B, 1, …] for what a row's positions share, to [N, …]."""
        tensor = tensor.expand(*self._shape, *tensor.shape[2:])
        return tensor.flatten(0, 1) if self._index is None else tensor[self._index]


class SearchCodec(ABC):
    """Turns rows into examples, and generated ids into natural text."""

    settings: Any
    end: int = END
    banned: Sequence[int] = (PAD, UNK)  # never generated
    needs_spans = True
    dropped_placeholders = 0  # how many `decode` has left out, for want of an entity

    @classmethod
    @abstractmethod
    def columns_for(cls, settings: Any) -> Sequence[str]: ...

    @abstractmethod
    def encode(self, row: Row) -> Example: ...

    def example(self, row: Row) -> Example:
        """Encode a row, unless it already holds its encoding under "example"."""
        return row.get("example") or self.encode(row)

    def is_cut(self, row: Row, example: Example) -> bool:
        """Whether the row's passage was cut to fit `max_source`."""
        size = len(example["source"])
        if not 0 < getattr(self.settings, "max_source", 0) <= size:
            return False
        roomier = copy(self)
        roomier.settings = replace(self.settings, max_source=size + 1)
        return len(roomier.encode(row)["source"]) > size

    @abstractmethod
    def decode(self, row: Row, ids: Sequence[int]) -> str: ...


class Codec(SearchCodec):
    """The codec of a trainable model, which learns its tables from the training rows."""

    words: Sequence[str]  # the vocabulary, in the order of the embedding's rows
    unknown: int = UNK

    @abstractmethod
    def __init__(self, settings: Any, tables: Tables) -> None: ...

    @classmethod
    @abstractmethod
    def fit(cls, settings: Any, rows: Sequence[Row]) -> Tables:
        """Learn the tables that the constructor takes from the training rows."""


class Searchable(nn.Module, ABC):
    """A network that the beam search can drive.

    Shapes: B rows, K hypotheses, S source tokens, T target tokens, V output ids, H hidden.
    """

    gpu_decode_rows: ClassVar[int] = 512  # how many a GPU searches at once, by default
    model_type = ""  # `transformers`' name for its kind, if it can be searched in bfloat16 on a CPU

    def on_cpu(self, precision: Precision) -> "Searchable":
        """The network that a CPU searches in its place, for as long as the weights don't change."""
        return self

    @abstractmethod
    def start(self, batch: Tensors) -> tuple[Tensors, Tensors]:
        """The memory [B, …], which hypotheses share, and the first state [B, 1, …]."""

    @abstractmethod
    def step(self, memory: Tensors, state: Tensors, tokens: Tensor) -> tuple[Tensor, Tensors]:
        """After `tokens` [B, K]: log-probabilities [B, K, V] and the next state [B, K, …]."""


class Model(Searchable):
    """A network that can be trained as well as searched."""

    Settings: ClassVar[type]
    Codec: ClassVar[type[Codec]]
    embedding: nn.Embedding

    @abstractmethod
    def __init__(self, settings: Any, codec: Any) -> None:
        super().__init__()

    def initialize(self) -> InitialWeights:
        """Load any pretrained weights, before the first step of a run."""
        return InitialWeights()

    @abstractmethod
    def forward(self, batch: Tensors, fixed_shape: bool = False) -> Likelihood:
        """The target tokens' log-probabilities under teacher forcing, at `Positions`.

        In training, a model may smooth them, or count only some. It may also return a third item,
        a dict of further loss terms by name. Each one's mean is added to the loss per token.
        """


class Recurrent(Model, ABC):
    """A recurrent model over whole words, which can start from word vectors."""

    advance: Callable[..., Any]  # one step of the recurrence

    def compile_advance(self) -> None:
        """Compile the step, with plain linear layers: the compiler arranges their gradients."""
        compiled = torch.compile(self.advance, dynamic=True)
        self.advance = lambda *arguments, linear=None: compiled(*arguments)
