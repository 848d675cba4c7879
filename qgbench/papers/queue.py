"""Training several runs at once, each in a process of its own."""

import json
import logging
import os
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from pathlib import Path

import torch
from joblib import cpu_count
from joblib.externals.loky import ProcessPoolExecutor

from qgbench.base.errors import QGBenchError
from qgbench.base.progress import progress_bar
from qgbench.data.workers import end_with_parent
from qgbench.papers.jobs import Job
from qgbench.runs.job import run_baseline
from qgbench.training.loop import TrainingFiles

log = logging.getLogger(__name__)

# One run's encoding and search then overlap with another's training.
RUNS_ON_A_GPU = 3


def train_all(
    jobs: Sequence[Job], runs: Path, device: str, workers: int | None
) -> Iterator[tuple[Job, str | None]]:
    """Yield each job as it ends, with the reason if it failed. A failure stops no other."""
    cores = cpu_count()
    workers = min(len(jobs), workers or (cores if device == "cpu" else RUNS_ON_A_GPU))
    # torch's own count leaves out hyperthreads, and obeys OMP_NUM_THREADS.
    threads = min(torch.get_num_threads(), max(1, cores // workers))
    pool = ProcessPoolExecutor(
        workers,
        initializer=end_with_parent,
        initargs=(os.getpid(),),
        env={"OMP_NUM_THREADS": str(threads)},
    )
    left: dict[Future[str | None], Job] = {
        pool.submit(_train, job, runs, device): job for job in jobs
    }
    try:
        with progress_bar("Training", len(jobs), "run") as bar:
            while left:
                ended, _ = wait(left, timeout=1, return_when=FIRST_COMPLETED)
                for future in ended:
                    yield left.pop(future), future.result()
                running = list(left.values())[:workers]
                bar.set_postfix_str(", ".join(_progress(job, runs) for job in running), False)
                bar.miniters = 0  # so that it redraws while no run ends
                bar.update(len(ended))
    except BrokenExecutor:
        raise QGBenchError(
            "A run's process died, perhaps for lack of memory. Checkpoints are kept: run the "
            "command again to resume, with fewer --workers if it recurs."
        ) from None
    finally:
        pool.shutdown(kill_workers=True)


def _train(job: Job, runs: Path, device: str) -> str | None:
    try:
        run_baseline(
            job.baseline,
            data=job.data,
            preset=job.preset,
            seed=job.seed,
            settings=job.settings,
            out=job.folder(runs),
            device=device,
        )
    except QGBenchError as error:
        return str(error)
    return None


def _progress(job: Job, runs: Path) -> str:
    path = TrainingFiles(job.folder(runs)).log
    step = json.loads(path.read_bytes().splitlines()[-1])["step"] if path.exists() else 0
    return f"{job.baseline} at step {step:,}"
