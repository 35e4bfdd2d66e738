import os
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from sidebench_kernels.cpu.threads import CorePlacement

CORES = os.sched_getaffinity(0) if sys.platform == "linux" else set()


@pytest.mark.skipif(len(CORES) < 2, reason="needs Linux and two cores")
@pytest.mark.parametrize(("threads", "withheld"), [(2, 1), (len(CORES) + 1, 0)])
def test_helpers_leave_the_caller_its_core_unless_they_outnumber_the_cores(threads, withheld):
    placement = CorePlacement(threads)
    with ThreadPoolExecutor(1, initializer=placement.register) as helpers:
        helpers.submit(int).result()
        placement.keep_apart()
        assert len(CORES - helpers.submit(os.sched_getaffinity, 0).result()) == withheld
    assert os.sched_getaffinity(0) == CORES
