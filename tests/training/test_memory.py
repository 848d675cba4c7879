import platform
import subprocess
import sys

import pytest
import torch

from qgbench.training.memory import keeping_freed_memory

resource = pytest.importorskip("resource")


def page_faults_of_a_large_tensor():
    before = resource.getrusage(resource.RUSAGE_SELF).ru_minflt
    torch.ones(20_000_000)
    return resource.getrusage(resource.RUSAGE_SELF).ru_minflt - before


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="only glibc is tuned")
def test_freed_memory_is_reused_and_then_given_back():
    with keeping_freed_memory(torch.device("cpu")):
        reused = min(page_faults_of_a_large_tensor() for _ in range(12))
    assert reused < 10 < page_faults_of_a_large_tensor()


MANY_SHAPES = """
import psutil, torch
from qgbench.training.memory import keeping_freed_memory

weight = torch.ones(384, 384, dtype=torch.bfloat16)
with keeping_freed_memory(torch.device("cpu")):
    for rows in range(200, 800):
        torch.ones(rows, 384, dtype=torch.bfloat16) @ weight
        if rows == 300:
            before = psutil.Process().memory_info().rss
    print(psutil.Process().memory_info().rss - before)
"""


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="only glibc is tuned")
@pytest.mark.skipif(
    not torch.cpu.get_capabilities().get("avx512_bf16"), reason="needs bfloat16 in hardware"
)
def test_memory_does_not_grow_with_the_number_of_shapes():
    # In a new process, since the caches are sized at a process's first product.
    growth = int(subprocess.check_output([sys.executable, "-c", MANY_SHAPES]))
    assert growth < 100 << 20
