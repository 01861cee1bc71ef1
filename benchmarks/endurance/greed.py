"""Calls that send little and could cost much: what each takes alone, and all of them at once for the soak."""

import multiprocessing
import os
import resource
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import httpx2

from tests.service import greedy

from ..processes import cpu_seconds, family, status
from .fleet import Fleet

# Ceilings with the default settings, in resident MiB.
MOST_SERVING_MIB = 200
MOST_JOB_MIB = 1000
# On what a process has reserved, which is more than it has touched.
_CAP_BYTES = 1536 * 2**20
_PAUSE = 5.0


def run(fleet: Fleet, only: list[str]) -> list[str]:
    """Each call against a server that has just started, under a cap on each of its processes' memory."""
    greedy.fit_models(fleet.servers[0])
    faults = []
    print("| call | status | CPU seconds | serving process, peak MiB | job process, peak MiB |\n|---|---|---|---|---|")
    for call, expected in greedy.EXPECTED.items():
        if only and call.__name__ not in only:
            continue
        fleet.kill(0)
        fleet.start(0)
        server = fleet.servers[0]
        resource.prlimit(server.process.pid, resource.RLIMIT_DATA, (_CAP_BYTES, _CAP_BYTES))
        with _peaks(server.process.pid) as peaks:
            before = cpu_seconds(server.process.pid)
            statuses = call(server)
            seconds = cpu_seconds(server.process.pid) - before
        serving, job = peaks.pop(server.process.pid), max(peaks.values(), default=0)
        shown = ", ".join(sorted(str(each or "closed") for each in statuses))
        print(f"| {call.__name__} | {shown} | {seconds:.1f} | {serving} | {job or ''} |", flush=True)
        if statuses != expected:
            faults.append(f"{call.__name__} got {statuses}, not {expected}")
        faults += ceiling_faults(serving, job)
    return faults


def ceiling_faults(serving: float, job: float) -> list[str]:
    sizes = [("serving", serving, MOST_SERVING_MIB), ("job", job, MOST_JOB_MIB)]
    return [f"a {name} process took {size:.0f} MiB, past {most}" for name, size, most in sizes if size > most]


@contextmanager
def _peaks(server: int) -> Iterator[dict[int, int]]:
    """MiB by process, sampled because a job's process may end with its job."""
    peaks: Counter[int] = Counter()
    stop = threading.Event()

    def watch() -> None:
        is_last = False
        while not is_last:
            is_last = stop.wait(0.02)
            for pid in family(server):
                peaks[pid] = max(peaks[pid], status(pid, "VmHWM") // 1024)

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield peaks
    finally:
        stop.set()
        watcher.join()


@contextmanager
def going_on(fleet: Fleet, faults: list[str]) -> Iterator[None]:
    """Every call over and over, from another process, so that making them delays none of the soak's own requests."""
    greedy.fit_models(fleet.servers[0])
    context = multiprocessing.get_context("spawn")
    outcomes = context.SimpleQueue()
    urls = [server.url for server in fleet.servers.values()]
    process = context.Process(target=_call_forever, args=(urls, outcomes))
    process.start()
    try:
        yield
    finally:
        process.kill()
        process.join()
    # Together they may find no room, and with replicas the store is away for a while.
    excused, counts = {429, 503} if fleet.s3 else {429}, Counter()
    while not outcomes.empty():
        call, statuses = outcomes.get()
        counts[call.__name__] += 1
        if statuses - greedy.EXPECTED[call] - excused:
            faults.append(f"{call.__name__} got {statuses}")
    print(f"greedy calls that ended: {', '.join(f'{name} {count}' for name, count in counts.items())}")


def _call_forever(urls: list[str], outcomes) -> None:
    def repeat(call: Callable) -> None:
        while True:
            for url in urls:
                with httpx2.Client(base_url=url, trust_env=False) as server:
                    try:
                        outcomes.put((call, call(server)))
                    except Exception as error:
                        outcomes.put((call, {repr(error)}))
                time.sleep(_PAUSE)

    os.nice(10)  # these callers would be on another machine
    for call in greedy.EXPECTED:
        threading.Thread(target=repeat, args=[call]).start()
    threading.Event().wait()
