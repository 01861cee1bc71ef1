"""Measuring two contenders in turn, and printing how they compare."""

import statistics
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import psutil

HEADER = "| work | ours | peer | times better (lowest to highest) |\n|---|---|---|---|"


def seconds(work: Callable[[], object], repeats: int = 1) -> float:
    started = time.perf_counter()
    for _ in range(repeats):
        work()
    return (time.perf_counter() - started) / repeats


def alternate(ours: Callable, peer: Callable, rounds: int) -> list[tuple]:
    """Taking turns, so that the machine's moods fall on both."""
    return [(ours(), peer()) for _ in range(rounds)]


def report(work: str, pairs: Sequence[tuple[float, float]], unit: str, *, rate: bool = False) -> None:
    """Medians, and the ratio within each round. For a `rate` more is better."""
    ratios = [ours / peer if rate else peer / ours for ours, peer in pairs]
    ours, peer = (figure(statistics.median(side)) for side in zip(*pairs, strict=True))
    ratio = statistics.median(ratios)
    spread = f"**{ratio:.2f}** ({min(ratios):.2f} to {max(ratios):.2f})"
    print(f"| {work} | {ours} {unit} | {peer} {unit} | {spread} |", flush=True)


def figure(value: float) -> str:
    return f"{float(f'{value:.3g}'):,.0f}" if value >= 100 else f"{value:.3g}"


def resident_mib(process: psutil.Process) -> float:
    total = 0
    for member in (process, *process.children(recursive=True)):
        try:
            total += member.memory_info().rss
        except psutil.NoSuchProcess:
            continue
    return total / 2**20


@contextmanager
def added_memory() -> Iterator[list[float]]:
    """Yields a list that ends up holding the most MiB that this process grew by meanwhile."""
    process, done, peak = psutil.Process(), threading.Event(), [0.0]
    before = process.memory_info().rss

    def watch() -> None:
        while not done.wait(0.002):
            peak[0] = max(peak[0], (process.memory_info().rss - before) / 2**20)

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield peak
    finally:
        done.set()
        watcher.join()
