"""The device that a run uses, and its place among the processes that `torchrun` started."""

import atexit
import os
import platform
import re
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path

import torch
from torch import distributed

from qgbench.base.errors import QGBenchError, counted
from qgbench.store.run import Machine


@dataclass(frozen=True)
class Hardware:
    device: torch.device
    rank: int = 0
    processes: int = 1

    @property
    def leads(self) -> bool:
        """Whether this is the one process that evaluates and writes."""
        return self.rank == 0

    @property
    def bf16(self) -> bool:
        """Whether it is a GPU with bfloat16, in which it then decodes too."""
        return self.device.type == "cuda" and torch.cuda.is_bf16_supported(False)

    def leader_says(self, value: bool) -> bool:
        """The leader's value, in every process. Each waits here for the leader."""
        if self.processes == 1:
            return value
        shared = torch.tensor(int(value), device=self.device)
        distributed.broadcast(shared, 0)
        return bool(shared)

    def autocast(self) -> AbstractContextManager[object]:
        return torch.autocast(self.device.type, torch.bfloat16, enabled=self.bf16)

    @property
    def name(self) -> str:
        on_cuda = self.device.type == "cuda"
        return torch.cuda.get_device_name(self.device) if on_cuda else _processor()

    def describe(self, precision: str) -> Machine:
        threads = torch.get_num_threads()
        return Machine(self.device.type, self.name, threads, self.processes, precision)

    def __str__(self) -> str:
        threads = counted(torch.get_num_threads(), "thread")
        return f"{threads} of {self.name}" if self.device.type == "cpu" else self.name


def choose_device(name: str | None) -> torch.device:
    """Check the device that was named. By default it is an NVIDIA GPU if there is one."""
    name = name or ("cuda" if torch.cuda.is_available() else "cpu")
    if not re.fullmatch(r"cpu|mps|cuda(:\d+)?", name):
        raise QGBenchError(f"Unknown device '{name}'. Choose cpu, cuda, cuda:N or mps.")
    if name == "mps" and not torch.backends.mps.is_available():
        raise QGBenchError(
            f"The device mps was asked for, but torch {torch.__version__} sees no Apple GPU. "
            "Pass --device cpu."
        )
    if name in ("cpu", "mps"):
        return torch.device(name)
    index = int(name.partition(":")[2] or os.environ.get("LOCAL_RANK", "0"))
    if index >= torch.cuda.device_count():
        raise QGBenchError(
            f"The device {name} was asked for, but torch {torch.__version__} sees "
            f"{torch.cuda.device_count()} GPUs. Pass --device cpu, or install a CUDA build of "
            "torch on a machine with a GPU."
        )
    torch.cuda.set_device(index)
    return torch.device("cuda", index)


@contextmanager
def running_on(device: torch.device) -> Iterator[Hardware]:
    """Join the process group if there is one, and explain running out of memory."""
    joins = int(os.environ.get("WORLD_SIZE", "1")) > 1
    # Once for all of a process's runs: a second group would meet the first one's stale addresses.
    if joins and not distributed.is_initialized():
        # The others wait while the leader decodes dev.
        backend = "nccl" if device.type == "cuda" else "gloo"
        distributed.init_process_group(backend, timeout=timedelta(hours=2))
        atexit.register(_leave_group)
    try:
        place = (distributed.get_rank(), distributed.get_world_size()) if joins else ()
        yield Hardware(device, *place)
    except (MemoryError, RuntimeError) as error:
        if not isinstance(error, MemoryError) and not re.search(
            "out of memory|can't allocate memory|not enough memory", str(error)
        ):
            raise
        raise QGBenchError(
            f"The {device.type} device ran out of memory. The last checkpoint is kept: free some "
            "memory and run again to resume. Or lower --set decode_batch_size=N, which resumes "
            "too, or --set batch_size=N in a new folder."
        ) from None


def _leave_group() -> None:
    if distributed.is_initialized():
        distributed.destroy_process_group()


def _processor() -> str:
    with suppress(OSError):
        if found := re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text()):
            return found.group(1)
    return platform.processor() or platform.machine()
