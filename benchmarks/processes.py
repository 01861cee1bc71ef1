"""The processes of a server that we started, from Linux's /proc."""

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
