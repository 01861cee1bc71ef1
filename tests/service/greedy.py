"""Calls that send little and could cost much, each true to the size that it has at `share` 1.

Each takes a server with the models of `fit_models`, and returns the statuses that it got.
"""

import gzip
import json
import socket
from contextlib import ExitStack, suppress
from functools import cache
from http.client import HTTPConnection

import numpy as np

from glr_model.limits import DEFAULT_LIMITS
from tests.service.servers import HOUSE, SALES

MIB = 2**20


def fit_models(server):
    random = np.random.default_rng(0)
    wide = {f"feature number {number}": random.random(200).tolist() for number in range(80)}
    server.fit("wide", wide | {"price": SALES["price"]})
    server.fit("narrow", features=["sqft"])
    server.fit("kept", comparables=True)


def connect(server):
    return socket.create_connection(("127.0.0.1", server.base_url.port), timeout=120)


def status_on(connection):
    """None if it was closed with no reply."""
    with suppress(ConnectionError, ValueError):
        return int(connection.recv(12)[9:])
    return None


def huge_header(server, share=1):
    with connect(server) as connection:
        connection.sendall(b"GET /health HTTP/1.1\r\nX-Filler: ")
        for _ in range(round(50 * share)):
            connection.sendall(b"x" * MIB)
        connection.sendall(b"\r\n\r\n")
        return {status_on(connection)}


def unread_pipeline(server, share=1):
    request = b"GET /openapi.json HTTP/1.1\r\n\r\n"
    with connect(server) as connection:
        connection.settimeout(max(0.5, 5 * share))
        with suppress(TimeoutError, ConnectionError):
            connection.sendall(request * (8 * MIB // len(request)))
        connection.settimeout(120)
        return {status_on(connection)}


def silent_and_half_sent(server, share=1):
    starts = [b"", b"GET /hea", b"POST /predict HTTP/1.1\r\nContent-Length: 100\r\n\r\n{"]
    with ExitStack() as stack:
        connections = [stack.enter_context(connect(server)) for _ in starts]
        for connection, start in zip(connections, starts, strict=True):
            connection.sendall(start)
        return set(map(status_on, connections))


def stalled_uploads(server, share=1):
    part = b'--b\r\nContent-Disposition: form-data; name="file"; filename="f"\r\n\r\n' + b"1" * int(20 * MIB * share)
    head = f"POST /fit HTTP/1.1\r\nContent-Type: multipart/form-data; boundary=b\r\nContent-Length: {len(part) + 1}"
    with ExitStack() as stack:
        connections = []
        for _ in range(80):
            connections.append(connection := stack.enter_context(connect(server)))
            connection.sendall(f"{head}\r\n\r\n".encode())
            connection.sendall(part)
        return set(map(status_on, connections))


def empty_rows(server, share=1):
    return {_predict_json(server, "wide", [{}] * count) for count in (24_000, int(1_000_000 * share))}


def wrong_names(server, share=1):
    rows = [{f"featur {row} number {column}": 1 for column in range(30)} for row in range(int(1000 * share))]
    return {_predict_json(server, "wide", rows)}


def gzip_past_max_cells(server, share=1):
    return {_predict_file(server, "narrow", _gzipped(100, int(DEFAULT_LIMITS.max_cells * share) // 100 + 1))}


def gzip_of_many_rows(server, share=1):
    file = _gzipped(1, int(5_000_000 * share))
    return {_predict_file(server, "narrow", file, accept) for accept in ("application/json", "text/csv")}


def many_comparables(server, share=1):
    return {_predict_json(server, "kept", [HOUSE] * int(12_000 * share), comparables=100)}


EXPECTED = {
    huge_header: {431},
    unread_pipeline: {200},
    silent_and_half_sent: {None, 408},
    stalled_uploads: {408, 429},
    empty_rows: {422},
    wrong_names: {422},
    gzip_past_max_cells: {413},
    gzip_of_many_rows: {200},
    many_comparables: {200},
}


@cache
def _gzipped(columns, rows):
    header = ",".join(["sqft", *(f"c{number}" for number in range(1, columns))])
    return gzip.compress(f"{header}\n".encode() + (b"900" + b",1" * (columns - 1) + b"\n") * rows)


def _predict_json(server, model, rows, **options):
    return _predict(server, json.dumps({"model": model, "rows": rows} | options), {})


def _predict_file(server, model, file, accept="*/*"):
    form = server.build_request("POST", "/predict", files={"file": file}, data={"model": model})
    return _predict(server, form.read(), {"Content-Type": form.headers["Content-Type"], "Accept": accept})


def _predict(server, body, headers):
    connection = HTTPConnection("127.0.0.1", server.base_url.port, timeout=600)
    try:
        connection.request("POST", "/predict", body, headers)
        response = connection.getresponse()
        while response.read(MIB):
            pass
        return response.status
    finally:
        connection.close()
