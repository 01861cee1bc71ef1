"""Thread pools that follow a container's CPU quota. Left alone, BLAS counts the host's cores."""

import math
import os
from contextlib import suppress
from pathlib import Path

_POOL_SIZES = (
    "OPENBLAS_NUM_THREADS",
    "OMP_NUM_THREADS",
    "MKL_NUM_THREADS",
    "POLARS_MAX_THREADS",
    "LOKY_MAX_CPU_COUNT",
    "TOKIO_WORKER_THREADS",
)
# Versions 2 and 1 of control groups. Either way the files hold a quota, then a period.
_QUOTA_FILES = (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"])


def usable_cpus(cgroup: Path = Path("/sys/fs/cgroup")) -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    for files in _QUOTA_FILES:
        with suppress(OSError):
            quota, period = " ".join((cgroup / file).read_text() for file in files).split()
            if quota.isdigit():
                return min(cores, math.ceil(int(quota) / int(period)))
    return cores


def size_thread_pools(threads: int | None = None) -> None:
    """Holds for libraries imported from now on, and for child processes. The user's own variables win."""
    count = str(threads or usable_cpus())
    for variable in _POOL_SIZES:
        os.environ.setdefault(variable, count)
