"""Trying a binary file in another process first.

One wrong byte can make a reader written in Rust ask for exabytes, which ends its process with no exception.
"""

import os
import subprocess
import sys

from ....errors import InvalidTable
from ....limits import Limits

_PROGRAM = """
import io, sys, {module}
data = sys.stdin.buffer.read()
if sys.platform == "linux":
    import resource
    used = int(open("/proc/self/statm").read().split()[5]) * resource.getpagesize()
    for limit, most in (resource.RLIMIT_CORE, 0), (resource.RLIMIT_CPU, 60), (resource.RLIMIT_DATA, used + {memory}):
        ceiling = resource.getrlimit(limit)[1]
        resource.setrlimit(limit, (most if ceiling < 0 else min(most, ceiling), ceiling))
{statement}
"""


def try_reading(data: bytes, module: str, statement: str, limits: Limits) -> None:
    """Refuses `data` if `statement` dies of it. An ordinary exception is left for the real reading to raise."""
    program = _PROGRAM.format(module=module, statement=statement, memory=3 * limits.max_bytes + 2**28)
    trial = subprocess.run(
        [sys.executable, "-P", "-c", program],
        input=data,
        capture_output=True,
        env=os.environ | {"POLARS_MAX_THREADS": "1", "RUST_BACKTRACE": "0"},
    )
    if trial.returncode not in (0, 1):
        raise InvalidTable(
            f"The file is damaged, or unpacks to more than the limit max_bytes allows ({limits.max_bytes:,}). "
            "Save it again, or give it as CSV."
        )
