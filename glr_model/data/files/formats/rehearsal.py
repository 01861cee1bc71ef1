"""Reading a binary file in a disposable process first, with a limit on its memory.

A few bytes can make a reader written in Rust ask for gigabytes, or for exabytes, which ends its process with no
exception.
"""

import os
import re
import subprocess
import sys

from ....errors import InvalidTable
from ....limits import Limits
from ..archives import XLS
from ..bounds import past_limit

_PROGRAM = """
import io, sys, {module}
data = sys.stdin.buffer.read()
if sys.platform == "linux":
    import resource
    used = int(open("/proc/self/statm").read().split()[5]) * resource.getpagesize()
    for limit, most in (resource.RLIMIT_CORE, 0), (resource.RLIMIT_CPU, 60), (resource.RLIMIT_DATA, used + {memory}):
        ceiling = resource.getrlimit(limit)[1]
        resource.setrlimit(limit, (most if ceiling < 0 else min(most, ceiling), ceiling))
{statements}
"""
# No table needs a terabyte in one piece: that size was read from damaged bytes.
_REFUSED_MEMORY = re.compile(rb"memory allocation of [0-9]{1,12} bytes failed")


def rehearse(data: bytes, module: str, statements: str, memory: int, limits: Limits) -> None:
    """Refuses `data` if `statements` die of it. An ordinary exception is left for the real reading to raise."""
    process = subprocess.run(
        [sys.executable, "-P", "-c", _PROGRAM.format(module=module, statements=statements, memory=memory)],
        input=data,
        capture_output=True,
        env=os.environ | {"POLARS_MAX_THREADS": "1", "RUST_BACKTRACE": "0"},
    )
    # An .xls file is not packed, so it asks for too much only if it is damaged.
    if _REFUSED_MEMORY.search(process.stderr) and not data.startswith(XLS):
        raise past_limit("Unless it is damaged, the file unpacks to more bytes", "max_bytes", limits)
    if process.returncode not in (0, 1):
        raise InvalidTable("The file is damaged. Save it again, or give it as CSV.")
