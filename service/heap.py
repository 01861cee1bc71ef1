"""Keeping a long-running process as small as what it holds.

glibc gives each thread a heap of its own, and keeps what is freed in the middle of one. Models and uploads pass
through many threads, so without this a server grows a little with every refit.
"""

import ctypes
import gc
import platform

_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
_M_ARENA_MAX = -8


def share_one_heap() -> None:
    """For a process whose threads take turns with the interpreter, and so never contend for the heap."""
    if _GLIBC:
        _GLIBC.mallopt(_M_ARENA_MAX, 1)


def give_back_memory(generation: int = 2) -> None:
    """Collects that generation and the younger ones, then returns free pages to the system."""
    gc.collect(generation)
    if _GLIBC:
        _GLIBC.malloc_trim(0)
