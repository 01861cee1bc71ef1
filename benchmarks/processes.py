"""The processes of a server that we started, from Linux's /proc."""

import os
import re
from contextlib import suppress
from pathlib import Path


def family(pid: int) -> list[int]:
    """A process, then its descendants."""
    children = []
    for listing in Path(f"/proc/{pid}/task").glob("*/children"):
        with suppress(OSError):
            children += map(int, listing.read_text().split())
    return [pid, *(each for child in children for each in family(child))]


def status(pid: int, name: str) -> int:
    """The first figure on that line of the process's status, such as Uid or VmRSS (in kB). 0 once it has ended."""
    with suppress(OSError):
        if found := re.search(rf"^{name}:\s*(\d+)", Path(f"/proc/{pid}/status").read_text(), re.MULTILINE):
            return int(found[1])
    return 0


def cpu_seconds(pid: int) -> float:
    """Of a process and its descendants, with those that have ended."""
    ticks = 0
    for each in family(pid):
        with suppress(OSError):
            ticks += sum(map(int, Path(f"/proc/{each}/stat").read_text().rpartition(")")[2].split()[11:15]))
    return ticks / os.sysconf("SC_CLK_TCK")
