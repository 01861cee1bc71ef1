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
# Versions 2 and 1 of control groups, by controller. Either way the files hold a quota, then a period.
_QUOTA_FILES = {"": ["cpu.max"], "cpu": ["cpu.cfs_quota_us", "cpu.cfs_period_us"]}


def usable_cpus(root: Path = Path("/")) -> int:
    """A quota binds whether it is on this process's own control group or on any above it."""
    cpus = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    groups = _own_groups(root)
    for controller, files in _QUOTA_FILES.items():
        own = Path(groups.get(controller, "").lstrip("/"))
        for group in (own, *own.parents):
            with suppress(OSError):
                folder = root / "sys/fs/cgroup" / controller / group
                quota, period = " ".join((folder / file).read_text() for file in files).split()
                if quota.isdigit():
                    cpus = min(cpus, math.ceil(int(quota) / int(period)))
    return cpus


def _own_groups(root: Path) -> dict[str, str]:
    with suppress(OSError):
        lines = [line.split(":", 2) for line in (root / "proc/self/cgroup").read_text().splitlines()]
        return {controller: group for _, controllers, group in lines for controller in controllers.split(",")}
    return {}


def size_thread_pools(threads: int | None = None) -> None:
    """Holds for libraries imported from now on, and for child processes. The user's own variables win."""
    count = str(threads or usable_cpus())
    for variable in _POOL_SIZES:
        os.environ.setdefault(variable, count)
