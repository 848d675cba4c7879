"""Timing a whole process, with the peak memory of it and its children together."""

import subprocess
import tempfile
import time
from contextlib import suppress
from typing import NamedTuple

import psutil


class Measured(NamedTuple):
    seconds: float
    megabytes: float
    output: str


def measure(*command: object) -> Measured:
    with tempfile.TemporaryFile("w+") as output:
        began, peak = time.perf_counter(), 0
        process = subprocess.Popen(list(map(str, command)), stdout=output)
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
        return Measured(seconds, peak / 1e6, output.read())
