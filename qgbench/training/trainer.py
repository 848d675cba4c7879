"""One optimiser step, the same for every model, device and number of processes."""

import math
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
import torch
from torch import Tensor, distributed, nn
from torch.nn.parallel import DistributedDataParallel

from qgbench.models.base import Example, Model, Tensors, collate
from qgbench.models.hardware import Hardware
from qgbench.training.batches import training_order
from qgbench.training.graphs import GraphedSteps
from qgbench.training.precision import choose_precision, computing_in
from qgbench.training.settings import TrainingSettings


class Trainer:
    """A model with its examples and its optimiser."""

    def __init__(
        self,
        model: Model,
        examples: Sequence[Example],
        settings: TrainingSettings,
        hardware: Hardware,
        seed: int,
    ) -> None:
        self.model = model
        self.examples = examples
        self.settings = settings
        self.hardware = hardware
        self.seed = seed
        self.precision = choose_precision(settings.precision, hardware)
        self._network = DistributedDataParallel(model) if hardware.processes > 1 else model
        per_epoch = math.ceil(len(examples) / settings.batch_size)
        self.total_steps = settings.steps or settings.epochs * per_epoch
        self._parameters = [tensor for tensor in model.parameters() if tensor.requires_grad]
        self.term_names: list[str] = []  # of the model's further loss terms, once it has run
        self.graphs = None
        if settings.cuda_graphs and hardware.device.type == "cuda" and hardware.processes == 1:
            update = partial(self.update, fixed_shape=True)
            self.graphs = GraphedSteps(update, examples, hardware.device)
        self.optimizer = self._new_optimizer()
        # Batches are sorted by length. Dividing by a constant weighs every token the same.
        mean_length = sum(len(example["target"]) for example in examples) / len(examples)
        self._usual_tokens = mean_length * min(settings.batch_size, len(examples))

    def _new_optimizer(self) -> torch.optim.AdamW:
        matrices = [tensor for tensor in self._parameters if tensor.ndim > 1]
        biases_and_norms = [tensor for tensor in self._parameters if tensor.ndim <= 1]
        groups = [
            {"params": matrices, "weight_decay": self.settings.weight_decay},
            {"params": biases_and_norms, "weight_decay": 0.0},
        ]
        rate: float | Tensor = self.settings.learning_rate
        if self.graphs:  # a graph reads the rate from a tensor, where a number would be frozen
            rate = torch.tensor(rate, device=self.hardware.device)
        return torch.optim.AdamW(groups, rate, fused=True, capturable=self.graphs is not None)

    def steps(self, done: int = 0) -> Iterator[tuple[int, Tensor]]:
        """Train on from `done`, yielding each step's number and [summed loss, tokens, rows]."""
        order = training_order(self.examples, self.settings.batch_size, self.seed, done)
        for step in range(done + 1, self.total_steps + 1):
            yield step, self.step(step, next(order))

    def learning_rate(self, step: int) -> float:
        warmup = self.settings.warmup * self.total_steps
        share = 1.0
        if step < warmup:
            share = step / warmup
        elif self.settings.schedule == "linear":
            share = (self.total_steps + 1 - step) / (self.total_steps + 1 - warmup)
        return self.settings.learning_rate * share

    def step(self, step: int, indices: list[int]) -> Tensor:
        """Learn from the examples at these indices. Returns [summed loss, tokens, rows]."""
        rank = self.hardware.rank
        processes = self.hardware.processes
        # Dropout depends on the step alone, so a resumed run needs no saved generator.
        torch.manual_seed(int(np.random.SeedSequence([self.seed, step, rank]).generate_state(1)[0]))
        for group in self.optimizer.param_groups:
            if self.graphs:
                group["lr"].fill_(self.learning_rate(step))
            else:
                group["lr"] = self.learning_rate(step)
        if not self.model.training:  # asking is cheaper than visiting every layer
            self._network.train()
        if self.graphs:
            return self.graphs.step(indices)
        # A process with no rows of a short batch must still take part, with no weight.
        own = indices[rank::processes]
        batch = collate([self.examples[i] for i in own or indices[:1]], self.hardware.device)
        totals = self.update(batch, weight=processes if own else 0)
        if not own:
            totals.zero_()
        if processes > 1:
            distributed.all_reduce(totals)
        return totals

    def update(self, batch: Tensors, weight: int = 1, fixed_shape: bool = False) -> Tensor:
        """Learn from one batch.

        Returns [summed loss, tokens, rows], and then each further loss term times the rows.
        """
        self.optimizer.zero_grad()
        with computing_in(self.precision, self.hardware.device):
            log_p, counted, *further = self._network(batch, fixed_shape)
        terms = {name: term.mean() for name, term in further[0].items()} if further else {}
        self.term_names = list(terms)
        loss = -log_p.where(counted, 0).sum()
        objective = loss * weight / self._usual_tokens
        for term in terms.values():
            objective = objective + term * weight / self.hardware.processes
        objective.backward()
        if self.settings.clip:
            nn.utils.clip_grad_norm_(self._parameters, self.settings.clip)
        self.optimizer.step()
        rows = loss.new_full((), len(batch["source"]))
        logged = [term.detach() * rows for term in terms.values()]
        return torch.stack([loss.detach(), counted.sum(), rows, *logged])
