"""kill -9 at random moments of fits and promotions must lose nothing acknowledged, and leave nothing unreadable.

Fit number k has every price multiplied by k and carries k as its description. So whatever version it became,
acknowledged or not, its estimate must be k times that of NumPy's least squares.
"""

import itertools
import math
import random
import threading
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import httpx2
import numpy as np

from tests.service.servers import HOUSE, SALES, Server, eventually

from .fleet import Fleet

MODEL = "kills"
_SLOPE, _INTERCEPT = np.polyfit(SALES["sqft"], SALES["price"], 1)
_ESTIMATE = _INTERCEPT + _SLOPE * HOUSE["sqft"]
_LONGEST_WAIT = 0.15  # a few fits and promotions long
_S3_EVERY = 10


class Ledger:
    """What the service has acknowledged, and the calls that it was making."""

    def __init__(self, chance: random.Random) -> None:
        self.fits: dict[int, int] = {}  # version → k
        self.may_be_live: set[int] = set()  # of k: the last change acknowledged, and any sent since
        self.jobs: list[str] = []
        self.checked: set[int] = set()
        self.faults: list[str] = []
        self.counts: Counter[str] = Counter()
        self._numbers, self._chance = itertools.count(1), chance

    def fit(self, server: Server, promote: bool = False) -> None:
        number = next(self._numbers)
        if promote:
            self.may_be_live.add(number)
        self.note_fit(server.post("/fit", json=_fit_body(number, promote)).raise_for_status().json())
        if promote:
            self.may_be_live = {number}

    def start_job(self, server: Server) -> None:
        body, headers = _fit_body(next(self._numbers), False), {"Prefer": "respond-async"}
        self.jobs.append(server.post("/fit", json=body, headers=headers).raise_for_status().headers["Location"])

    def change_live(self, server: Server) -> None:
        """Only one thread calls this, so its calls have an order."""
        if self._chance.random() < 0.2:
            return self.fit(server, promote=True)
        version, number = self._chance.choice(list(self.fits.items()))
        self.may_be_live.add(number)
        server.put(f"/models/{MODEL}/live", json={"version": version}).raise_for_status()
        self.may_be_live = {number}
        self.counts["promotions acknowledged"] += 1
        return None

    def note_fit(self, card: dict) -> None:
        if self.fits.setdefault(card["version"], int(card["description"])) != int(card["description"]):
            self.faults.append(f"version {card['version']} was given to two fits")

    def audit(self, server: Server, everything: bool = False) -> None:
        live = server.get(f"/models/{MODEL}").raise_for_status().json()
        if lost := self.fits.keys() - live["versions"]:
            self.faults.append(f"versions {sorted(lost)} were acknowledged, and are gone")
        if int(live["description"]) not in self.may_be_live:
            self.faults.append(f"fit {live['description']} is live, and should be one of {self.may_be_live}")
        for version in set(live["versions"]) - (set() if everything else self.checked):
            card, answer = server.get(f"/models/{MODEL}?version={version}"), server.predict(MODEL, version=version)
            if not (card.is_success and answer.is_success):
                self.faults.append(f"version {version} is unreadable: {answer.text}")
                continue
            number = self.fits.get(version) or int(card.json()["description"])
            if not math.isclose(answer.json()["predictions"][0]["value"], number * _ESTIMATE, rel_tol=1e-9):
                self.faults.append(f"version {version} is not the model that was fitted")
            self.checked.add(version)

    def audit_jobs(self, server: Server) -> None:
        for location in self.jobs:
            job = eventually(partial(_if_ended, server, location), 60)
            self.counts[f"background jobs {job['status']}"] += 1
            if job["status"] == "done":
                self.note_fit(job["result"])


def run(fleet: Fleet, count: int, chance: random.Random) -> list[str]:
    ledger = Ledger(chance)
    ledger.fit(fleet.servers[0], promote=True)
    for turn in range(count):
        victim = turn % len(fleet.servers)
        with_s3 = fleet.s3 is not None and turn % _S3_EVERY == 1
        _kill_amid_writes(fleet, victim, with_s3, ledger, chance)
        if with_s3:
            fleet.start_s3()
        fleet.start(victim)
        for server in fleet.servers.values():
            ledger.audit(server)
    ledger.audit_jobs(fleet.servers[0])
    for server in fleet.servers.values():
        ledger.audit(server, everything=True)

    print(f"{count} kills; {len(ledger.fits):,} versions acknowledged, and {len(ledger.checked):,} read back")
    for name, total in sorted(ledger.counts.items()):
        print(f"{name}: {total:,}")
    return ledger.faults


def _kill_amid_writes(fleet: Fleet, victim: int, with_s3: bool, ledger: Ledger, chance: random.Random) -> None:
    server, killing = fleet.servers[victim], threading.Event()

    def repeat(name: str, call: Callable[[Server], None], server: Server) -> None:
        while not killing.is_set():
            try:
                call(server)
            except httpx2.HTTPError as error:
                refusal = getattr(error, "response", None)
                if killing.is_set() and (refusal is None or (with_s3 and refusal.status_code == 503)):
                    ledger.counts[f"{name} cut short"] += 1
                else:
                    ledger.faults.append(f"{name} failed: {error!r} {refusal.text if refusal else ''}")
                return

    # A new server's first fit waits for its process to load. One kill in ten falls there, the rest among writes.
    if chance.random() > 0.1:
        ledger.fit(server)
    with ThreadPoolExecutor() as threads:
        writers = [threads.submit(repeat, "fits", ledger.fit, each) for each in fleet.servers.values()]
        writers.append(threads.submit(repeat, "changes of the live version", ledger.change_live, server))
        try:
            time.sleep(chance.uniform(0, _LONGEST_WAIT))
            ledger.start_job(server)
            time.sleep(chance.uniform(0, _LONGEST_WAIT))
        finally:
            killing.set()
        if with_s3:
            fleet.s3.stop()
            ledger.counts["kills that took the S3 server too"] += 1
        fleet.kill(victim)
    for writer in writers:
        writer.result()


def _fit_body(number: int, promote: bool) -> dict:
    columns = {"sqft": SALES["sqft"], "price": [number * price for price in SALES["price"]]}
    options = {"target": "price", "feature_map": "linear", "description": str(number), "promote": promote}
    return {"model": MODEL, "columns": columns, **options}


def _if_ended(server: Server, location: str) -> dict | None:
    job = server.get(location).raise_for_status().json()
    return None if job["status"] in ("queued", "running") else job
