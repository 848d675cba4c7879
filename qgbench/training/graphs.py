"""Training steps replayed as CUDA graphs, one for each shape of batch.

A step is thousands of tiny kernels. Launched one by one from Python, they leave a GPU idle for
most of the time.
"""

import gc
import logging
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import torch
from torch import Tensor

from qgbench.models.base import Example, Tensors
from qgbench.training.batches import PaddedTable

log = logging.getLogger(__name__)

Shape = tuple[int, tuple[int, ...]]  # rows, and each column's width


class GraphedSteps:
    """A shape runs eagerly once, so that the libraries can set up, and is then captured."""

    def __init__(
        self, update: Callable[[Tensors], Tensor], examples: Sequence[Example], device: torch.device
    ) -> None:
        gc.collect()  # an earlier trainer's graphs must not be freed in the middle of a capture
        self._update = update
        self._table = PaddedTable(examples, device)
        self._rows = torch.zeros(len(examples), dtype=torch.long, device=device)
        self._stream = torch.cuda.Stream(device)  # the default stream can't be captured
        # Graphs may share their memory, since none runs before the last one's result is copied.
        self._pool = torch.cuda.graph_pool_handle()
        self._seen: set[Shape] = set()
        self.captured: dict[Shape, tuple[torch.cuda.CUDAGraph, Tensor]] = {}
        self.failed = False

    def step(self, indices: list[int]) -> Tensor:
        shape = len(indices), self._table.widths(indices)
        self._rows[: len(indices)].copy_(torch.tensor(indices).pin_memory(), non_blocking=True)
        with self._on_own_stream():
            if shape in self._seen and shape not in self.captured and not self.failed:
                self._capture(shape)
            self._seen.add(shape)
            if shape in self.captured:
                graph, totals = self.captured[shape]
                graph.replay()
            else:
                totals = self._run(shape)
        return totals.clone()

    def _run(self, shape: Shape) -> Tensor:
        rows, widths = shape
        return self._update(self._table.batch(self._rows[:rows], widths))

    def _capture(self, shape: Shape) -> None:
        """Record the step without running it."""
        graph = torch.cuda.CUDAGraph()
        generator = torch.cuda.default_generators[self._rows.get_device()]
        before = generator.clone_state()
        try:
            graph.capture_begin(self._pool)
            try:
                with _refusing_to_wait():
                    totals = self._run(shape)
            finally:
                graph.capture_end()
        except RuntimeError as error:
            generator.graphsafe_set_state(before)  # a broken capture leaves it unusable
            self.failed = True
            self.captured = {}
            log.warning(
                "This model's step can't be captured as a CUDA graph, so training goes on "
                "without, more slowly. The cause: %s",
                str(error.__context__ or error).partition("\n")[0],
            )
        else:
            self.captured[shape] = graph, totals

    @contextmanager
    def _on_own_stream(self) -> Iterator[None]:
        self._stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(self._stream):
            yield
        torch.cuda.current_stream().wait_stream(self._stream)


@contextmanager
def _refusing_to_wait() -> Iterator[None]:
    """Make any wait for the GPU an error in torch, before it can break a capture in the driver."""
    mode = torch.cuda.get_sync_debug_mode()
    with warnings.catch_warnings(action="ignore"):  # that the mode is a prototype
        torch.cuda.set_sync_debug_mode("error")
    try:
        yield
    finally:
        torch.cuda.set_sync_debug_mode(mode)
