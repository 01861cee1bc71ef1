"""Predictions beside refits, rollbacks and greedy calls must get the right version, fast and in bounded memory."""

import bisect
import itertools
import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from glr_model import Model
from tests.service.servers import as_csv
from tests.support import made_up_sales

from ..processes import family, status
from . import greed
from .fleet import Fleet
from .traffic import MODEL, TABLES, Call, send

MAPS = ("auto", "spline", "quadratic")
SLOWEST_P99_MS = 50
MOST_GROWTH = 0.05
REPLICA_LAG = 2.0
# A shorter run is all warm-up, so its latency and memory are printed but not judged.
LEAST_SECONDS_JUDGED = 300
_CONNECTIONS, _PAUSE, _OUTAGE = 4, 3.0, 5.0


class Change(NamedTuple):
    began: float
    acknowledged: float
    server: int
    version: int
    is_fit: bool


class Operator:
    """Refits, rolls back and deletes, on each server in turn."""

    def __init__(self, fleet: Fleet, rows: int) -> None:
        self._fleet, self._servers = fleet, itertools.cycle(fleet.servers.items())
        # Four tables under three maps: neighbouring versions never give the same answers.
        self._tables = itertools.cycle([as_csv(made_up_sales(rows, seed)) for seed in range(4)])
        self._maps = itertools.cycle(MAPS)
        self.changes: list[Change] = []
        self.files: dict[int, bytes] = {}

    def refit(self) -> int:
        (number, server), began = next(self._servers), time.monotonic()
        options = {"model": MODEL, "target": "price", "feature_map": next(self._maps)}
        # On a new connection, so that any worker may get it.
        form = {"files": {"file": next(self._tables)}, "data": options, "headers": {"Connection": "close"}}
        while (fitted := server.post("/fit", **form, timeout=600)).status_code == 429:
            time.sleep(int(fitted.headers["Retry-After"]))
        version = fitted.raise_for_status().json()["version"]
        self.changes.append(Change(began, time.monotonic(), number, version, True))
        self.files[version] = server.get(f"/models/{MODEL}/file?version={version}").raise_for_status().content
        return version

    def roll_back(self, version: int) -> None:
        (number, server), began = next(self._servers), time.monotonic()
        server.put(f"/models/{MODEL}/live", json={"version": version}).raise_for_status()
        self.changes.append(Change(began, time.monotonic(), number, version, False))

    def one_round(self) -> None:
        older = self.refit()
        time.sleep(_PAUSE)
        newer = self.refit()
        time.sleep(_PAUSE)
        self.roll_back(older)
        self._fleet.servers[0].delete(f"/models/{MODEL}?version={newer}").raise_for_status()
        time.sleep(_PAUSE)

    def restart_s3(self) -> list[str]:
        self._fleet.s3.stop()
        promotion = {"version": self.changes[-1].version}
        writes = [each.put(f"/models/{MODEL}/live", json=promotion) for each in self._fleet.servers.values()]
        time.sleep(_OUTAGE)
        self._fleet.start_s3()
        print(f"with the S3 server killed, writes got {[each.status_code for each in writes]}")
        return [f"a write with no store got {each.status_code}" for each in writes if each.status_code != 503]


def run(fleet: Fleet, seconds: int, rate: int, rows: int) -> list[str]:
    operator, stop, faults = Operator(fleet, rows), threading.Event(), []
    operator.refit()
    time.sleep(REPLICA_LAG)
    lanes = list(fleet.servers) * _CONNECTIONS
    with greed.going_on(fleet, faults), ThreadPoolExecutor(len(lanes) + 1) as threads:
        started, memory = time.monotonic(), threads.submit(_watch_memory, fleet, stop)
        senders = [
            threads.submit(
                send, each, fleet.servers[each].base_url.port, started + lane / rate, len(lanes) / rate, stop
            )
            for lane, each in enumerate(lanes)
        ]
        try:
            for half in (1, 2):
                operator.one_round()
                while time.monotonic() < started + half * seconds / 2:
                    operator.one_round()
                if fleet.s3 and half == 1:
                    faults += operator.restart_s3()
        finally:
            stop.set()
    calls = [call for sender in senders for call in sender.result()]

    fits = sum(change.is_fit for change in operator.changes)
    print(
        f"{time.monotonic() - started:.0f} s: {len(calls):,} requests, {sum(call.table is None for call in calls):,} "
        f"of them bad; {fits} fits of {rows:,} rows, and {len(operator.changes) - fits} rollbacks"
    )
    trends = _latency_faults(calls, operator.changes) + _memory_faults(np.array(memory.result()))
    return faults + _answer_faults(calls, operator) + (trends if seconds >= LEAST_SECONDS_JUDGED else [])


def _answer_faults(calls: list[Call], operator: Operator) -> list[str]:
    @cache
    def expected(version: int) -> list[np.ndarray]:
        model = Model.from_bytes(operator.files[version])
        return [model.predict(rows).numbers.T for rows in TABLES]

    faults = []
    for call in calls:
        if call.status not in ((413, 422) if call.table is None else (200,)):
            faults.append(f"{'a bad' if call.table is None else 'a good'} request got {call.status}: {call.body[:200]}")
        elif call.table is not None:
            answer = json.loads(call.body)
            numbers = [[each["value"], each["low"], each["high"]] for each in answer["predictions"]]
            if not np.allclose(numbers, expected(answer["version"])[call.table], rtol=1e-9, atol=0):
                faults.append(f"an answer labelled version {answer['version']} is not what that version's file gives")
            if answer["version"] not in (allowed := _may_be_live(call, operator.changes)):
                faults.append(f"server {call.server} answered with version {answer['version']}, not one of {allowed}")
    return faults


def _may_be_live(call: Call, changes: list[Change]) -> set[int]:
    """The last change that had to have reached the call's server, and any begun since."""
    allowed = set()
    for change in reversed(changes[: bisect.bisect(changes, (call.ended,))]):
        allowed.add(change.version)
        if change.acknowledged + (0 if change.server == call.server else REPLICA_LAG) < call.due:
            break
    return allowed


def _latency_faults(calls: list[Call], changes: list[Change]) -> list[str]:
    due, ended = np.array([(call.due, call.ended) for call in calls]).T
    fitting = np.any([(due >= each.began) & (due <= each.acknowledged) for each in changes if each.is_fit], axis=0)
    faults = []
    for name, chosen in {"all": np.full(len(due), True), "during fits": fitting}.items():
        median, p99, most = 1000 * np.quantile((ended - due)[chosen], [0.5, 0.99, 1])
        print(f"{name}: {chosen.sum():,} requests, median {median:.1f} ms, p99 {p99:.1f} ms, most {most:.0f} ms")
        faults += [] if p99 < SLOWEST_P99_MS else [f"{name}: p99 is {p99:.0f} ms"]
    return faults


def _watch_memory(fleet: Fleet, stop: threading.Event) -> list[tuple[float, ...]]:
    """Each second, the MiB of all serving processes and of all job processes, and the peak of any one of each."""
    samples = []
    while not stop.wait(1):
        serving, jobs = [(0, 0)], [(0, 0)]
        for pid in (pid for server in fleet.servers.values() for pid in family(server.process.pid)):
            with suppress(OSError):
                is_job = b"service.jobs" in Path(f"/proc/{pid}/cmdline").read_bytes()
                (jobs if is_job else serving).append((status(pid, "VmRSS"), status(pid, "VmHWM")))
        sizes = [np.array(each) / 1024 for each in (serving, jobs)]
        samples.append((*(each[:, 0].sum() for each in sizes), *(each[:, 1].max() for each in sizes)))
    return samples


def _memory_faults(samples: np.ndarray) -> list[str]:
    serving, jobs, *peaks = samples.T
    quarters = [np.median(part) for part in np.array_split(serving, 4)]
    print(f"MiB of the serving processes, by quarter: {', '.join(f'{each:.0f}' for each in quarters)}")
    print(
        f"peak MiB: one serving process {max(peaks[0]):.0f}, one job {max(peaks[1]):.0f}, all {max(serving + jobs):.0f}"
    )
    faults = greed.ceiling_faults(*map(max, peaks))
    if quarters[3] > (1 + MOST_GROWTH) * quarters[1]:
        faults.append(f"the serving processes grew by {quarters[3] / quarters[1] - 1:.0%} in the second half")
    return faults
