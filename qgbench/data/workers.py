"""Running tasks on this machine's cores, or on a Dask cluster."""

import gc
import os
import signal
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor
from contextlib import ExitStack, suppress
from typing import Any, TypeVar

import joblib
import psutil
from joblib.externals.loky import get_reusable_executor

from qgbench.base.errors import QGBenchError

T = TypeVar("T")


def in_parallel(
    work: Callable[..., T], tasks: Iterable[tuple[Any, ...]], workers: int, scheduler: str | None
) -> Iterator[T]:
    """Run the tasks, and give their results in any order. Two tasks a worker are drawn ahead."""
    died: type[Exception] = BrokenExecutor
    with ExitStack() as stack:
        if scheduler:
            from distributed import KilledWorker

            stack.enter_context(_connect(scheduler))
            stack.enter_context(joblib.parallel_config("dask"))
            died = KilledWorker
            workers = -1  # all that the cluster has
        elif workers > 1:
            options = {
                "initializer": end_with_parent,
                "initargs": [os.getpid()],
                "inner_max_num_threads": 1,
            }
            stack.enter_context(joblib.parallel_config("loky", **options))
            # joblib would keep the workers, each with its copy of spaCy.
            stack.callback(lambda: get_reusable_executor(reuse=True).shutdown(kill_workers=True))
        run = joblib.Parallel(workers, return_as="generator_unordered", batch_size=1)
        try:
            yield from run(joblib.delayed(work)(*task) for task in tasks)
        except died:
            raise QGBenchError(
                "A worker died, perhaps for lack of memory. Finished shards are kept: "
                "run the command again to resume, with fewer --workers if it recurs."
            ) from None


def end_with_parent(parent: int) -> None:
    """Leave Ctrl-C to the parent, and end when it does, even if it is killed."""

    def watch(process: psutil.Process) -> None:
        with suppress(psutil.NoSuchProcess):
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(1)
        os.kill(os.getpid(), signal.SIGTERM)

    gc.set_threshold(100_000)  # full collections walk all of spaCy's objects, and find little
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, args=[psutil.Process(parent)], daemon=True).start()


def _connect(address: str) -> Any:
    from distributed import Client

    try:
        client = Client(address, timeout=10)
        client.wait_for_workers(1, timeout=60)
    except (OSError, ValueError) as error:
        raise QGBenchError(
            f"No Dask scheduler with workers answers at {address}: {error}. Check the address."
        ) from None
    return client
