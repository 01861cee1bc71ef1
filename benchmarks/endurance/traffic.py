"""Predictions at a steady rate, with batches and bad requests among them."""

import itertools
import json
import threading
import time
from collections.abc import Iterator
from http.client import HTTPConnection, HTTPException
from typing import NamedTuple

from tests.service.servers import HOUSE
from tests.support import as_rows, made_up_sales

MODEL = "soak"
_HOUSES = as_rows(made_up_sales(120, seed=99))
# Twenty single houses, then a batch.
TABLES = [*([house] for house in _HOUSES[:20]), _HOUSES[20:]]
_GOOD = [json.dumps({"model": MODEL, "rows": rows}).encode() for rows in TABLES]
_BAD = [
    b"",
    b'{"rows": [',
    b"\xff\xfe",
    b"[" * 100,
    *(
        json.dumps({"model": MODEL, "rows": [HOUSE], **change}).encode()
        for change in [
            {"rows": [{"sqfeet": 1850}]},
            {"rows": [HOUSE | {"sqft": float("nan")}]},
            {"rows": [HOUSE | {"sqft": "large"}]},
            {"rows": [HOUSE | {"beds": 1e300}]},
            {"levle": 0.5},
            {"level": 2},
        ]
    ),
]
_BAD_EVERY = 10
# A connection stays with one worker, so each is replaced now and then.
_PER_CONNECTION = 25


class Call(NamedTuple):
    """`table` indexes TABLES, and is None for a bad request. `status` is 0 if no answer came."""

    server: int
    table: int | None
    due: float
    ended: float
    status: int
    body: bytes


def send(server: int, port: int, first_due: float, interval: float, stop: threading.Event) -> list[Call]:
    """Latency counts from when a request was due, so that a stall also delays those queued behind it."""
    calls, connection = [], HTTPConnection("127.0.0.1", port, timeout=30)
    for number, (table, body) in enumerate(_requests()):
        due = first_due + number * interval
        if stop.wait(max(0.0, due - time.monotonic())):
            break
        try:
            connection.request("POST", "/predict", body, {"Content-Type": "application/json"})
            response = connection.getresponse()
            status, answer = response.status, response.read()
        except (OSError, HTTPException) as error:
            status, answer = 0, repr(error).encode()
        calls.append(Call(server, table, due, time.monotonic(), status, answer))
        if not status or number % _PER_CONNECTION == 0:
            connection.close()
    connection.close()
    return calls


def _requests() -> Iterator[tuple[int | None, bytes]]:
    good = itertools.cycle(enumerate(_GOOD))
    for bad in itertools.cycle(_BAD):
        yield from itertools.islice(good, _BAD_EVERY - 1)
        yield None, bad
