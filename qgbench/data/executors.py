"""Places to run work in parallel. Each yields an executor and how many tasks it runs at once."""

import gc
import os
import signal
import threading
import time
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor, Executor
from contextlib import contextmanager

from qgbench.errors import QGBenchError

_WORKER_DIED = (
    "A worker died, perhaps for lack of memory. Finished shards are kept: "
    "run the command again to resume, with fewer --workers if it recurs."
)


@contextmanager
def processes(workers: int) -> Iterator[tuple[Executor, int]]:
    # Unlike multiprocessing, loky needs no `if __name__ == "__main__"` in the user's script.
    from loky import ProcessPoolExecutor

    executor = ProcessPoolExecutor(workers, initializer=_serve_parent, env={"OMP_NUM_THREADS": "1"})
    try:
        yield executor, workers
    except BrokenExecutor:
        raise QGBenchError(_WORKER_DIED) from None
    finally:
        executor.shutdown(kill_workers=True)


def _serve_parent() -> None:
    """Leave Ctrl-C to the parent, and end when it does, even if it is killed."""

    def watch(parent: int) -> None:
        while os.getppid() == parent:
            time.sleep(1)
        os.kill(os.getpid(), signal.SIGTERM)

    # Full collections walk all of spaCy's objects, and shards leave few cycles to find.
    gc.set_threshold(100_000)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, args=[os.getppid()], daemon=True).start()


@contextmanager
def cluster(address: str) -> Iterator[tuple[Executor, int]]:
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise QGBenchError("--scheduler needs Dask. Run: pip install distributed") from None
    try:
        client = Client(address, timeout=10, set_as_default=False)
        client.wait_for_workers(1, timeout=60)
    except (OSError, ValueError) as error:
        raise QGBenchError(
            f"No Dask scheduler with workers answers at {address}: {error}. Check the address."
        ) from None
    with client:
        try:
            yield client.get_executor(pure=False), sum(client.nthreads().values())
        except KilledWorker:
            raise QGBenchError(_WORKER_DIED) from None
