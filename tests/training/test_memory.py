import platform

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
