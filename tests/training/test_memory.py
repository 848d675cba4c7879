"""Each runs in a new process, since the allocator and the caches keep what earlier tests did."""

import platform
import subprocess
import sys

import pytest
import torch

pytestmark = pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="only glibc is tuned")

LARGE_TENSORS = """
import resource, torch
from qgbench.training.memory import keeping_freed_memory

def page_faults():
    before = resource.getrusage(resource.RUSAGE_SELF).ru_minflt
    torch.ones(20_000_000)
    return resource.getrusage(resource.RUSAGE_SELF).ru_minflt - before

with keeping_freed_memory(torch.device("cpu")):
    reused = min(page_faults() for _ in range(12))
print(reused, page_faults())
"""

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


def numbers_from(program):
    return map(int, subprocess.check_output([sys.executable, "-c", program]).split())


def test_freed_memory_is_reused_and_then_given_back():
    faults_meanwhile, faults_afterwards = numbers_from(LARGE_TENSORS)
    assert faults_meanwhile < 10 < faults_afterwards


@pytest.mark.skipif(
    not torch.cpu.get_capabilities().get("avx512_bf16"), reason="needs bfloat16 in hardware"
)
def test_memory_does_not_grow_with_the_number_of_shapes():
    (growth,) = numbers_from(MANY_SHAPES)
    assert growth < 100 << 20
