"""Timing a process, with the peak memory of it and its children together."""

import json
import os
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import psutil


class Measured(NamedTuple):
    seconds: float
    processor_seconds: float
    megabytes: float
    output: Any


def measure(*command: object, **options: Any) -> Measured:
    """Time a whole process. `options` are Popen's."""
    with tempfile.TemporaryFile("w+") as output:
        began, used, peak = time.perf_counter(), _used_by_children(), 0
        process = subprocess.Popen(list(map(str, command)), stdout=output, **options)
        root = psutil.Process(process.pid)
        while process.poll() is None:
            with suppress(psutil.Error):
                family = [root, *root.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in family))
            with suppress(subprocess.TimeoutExpired):
                process.wait(0.1)
        seconds = time.perf_counter() - began
        if process.returncode:
            raise SystemExit(f"{command} failed")
        output.seek(0)
        return Measured(seconds, _used_by_children() - used, peak / 1e6, output.read())


def measure_work(*command: object, **options: Any) -> Measured:
    """Time only what a process gives to `report_work`, and not its imports or its loading."""
    whole = measure(*command, **options)
    return whole._replace(**json.loads(whole.output))


def report_work(work: Callable[[], Any]) -> None:
    began, used = time.perf_counter(), time.process_time()
    output = work()
    seconds, used = time.perf_counter() - began, time.process_time() - used
    print(json.dumps({"seconds": seconds, "processor_seconds": used, "output": output}))


def importing_from(checkout: Path) -> dict[str, str]:
    """Give the environment in which a process runs the qgbench of that folder."""
    if not (checkout / "qgbench").is_dir():
        raise SystemExit(f"{checkout} isn't a checkout of qgbench.")
    return os.environ | {"PYTHONPATH": str(checkout.resolve())}


def show(title: str, sides: Mapping[str, Measured], tenfold: Measured | None = None) -> None:
    """Print each side beside the first, and `tenfold` beside the side that is named qgbench."""
    peer = next(iter(sides.values()))
    print(f"\n{title}")
    for name, side in sides.items():
        by_processor = peer.processor_seconds / side.processor_seconds
        ratio = f"{peer.seconds / side.seconds:.2f}× as fast, {by_processor:.2f}× by CPU seconds"
        _show_line(name, side, "" if side is peer else ratio)
    if tenfold:
        growth = tenfold.seconds / sides["qgbench"].seconds
        _show_line("qgbench, ten times the size", tenfold, f"{growth:.1f}× as long")


def _show_line(name: str, side: Measured, remark: str) -> None:
    times = f"{side.seconds:7.1f} s {side.processor_seconds:7.1f} CPU s"
    print(f"  {name:28}{times} {side.megabytes:6,.0f} MB  {remark}".rstrip(), flush=True)


def _used_by_children() -> float:
    times = os.times()
    return times.children_user + times.children_system
