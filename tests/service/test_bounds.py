"""No caller takes much by sending little. The server runs under a cap on memory, with its other bounds lowered."""

import json
import resource
import time
from contextlib import ExitStack
from http.client import HTTPResponse

import pytest

from benchmarks.processes import family, status
from tests.service import greedy
from tests.service.greedy import MIB, connect, status_on
from tests.service.servers import HOUSE, Server, eventually, refusal

SHARE = 0.05
BOUNDS = {
    "client_seconds": 1,
    "job_queue": 0,
    "max_connections": 100,
    "max_bytes": 20 * MIB,
    "max_bytes_in_flight": 20 * MIB,
    "max_reply_bytes": 40 * MIB,
    "max_cells": 7_500_000,
}


@pytest.fixture(scope="module")
def capped(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("capped"), **BOUNDS) as server:
        resource.prlimit(server.process.pid, resource.RLIMIT_DATA, (768 * MIB, 768 * MIB))
        greedy.fit_models(server)
        server.get("/openapi.json")
        server.idle_kib = status(server.process.pid, "VmHWM")
        yield server


def reply_on(connection):
    response = HTTPResponse(connection)
    response.begin()
    return response.status, json.loads(response.read())


@pytest.mark.parametrize("call", greedy.EXPECTED, ids=lambda call: call.__name__)
def test_a_greedy_call_takes_little_memory(capped, call):
    assert call(capped, SHARE) == greedy.EXPECTED[call]
    serving, *workers = (status(pid, "VmHWM") for pid in family(capped.process.pid))
    assert serving - capped.idle_kib < 30 * 1024 and max(workers) < 300 * 1024
    assert capped.predict("kept").status_code == 200
    assert [line for line in capped.log() if line["level"] == "error"] == []


@pytest.mark.parametrize(("size", "expected"), [(65_536, 200), (65_537, 431)])
def test_the_limit_on_headers_is_exact_and_named(capped, size, expected):
    with connect(capped) as connection:
        connection.sendall(b"GET /health HTTP/1.1\r\nX-Filler: ".ljust(size - 4, b"x") + b"\r\n\r\n")
        got, body = reply_on(connection)
    assert got == expected and ("GLR_MAX_HEADER_BYTES" in body.get("detail", "")) == (expected == 431)


def test_a_chunked_bodys_trailers_are_headers_too(capped):
    with connect(capped) as connection:
        connection.sendall(b"POST /predict HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n1\r\n{\r\n0\r\n")
        connection.sendall(b"X-Filler: x\r\n" * 10_000)
        assert status_on(connection) == 431


def test_what_is_not_http_is_told_so(capped):
    with connect(capped) as connection:
        connection.sendall(b"\x16\x03\x01\x02\x00")
        assert reply_on(connection)[1]["code"] == "malformed_request"


def test_pipelined_requests_are_all_answered_in_order(capped):
    body = json.dumps({"model": "kept", "rows": [HOUSE]})
    request = "POST /predict HTTP/1.1\r\nX-Request-ID: {}\r\nContent-Length: {}\r\n\r\n"
    with connect(capped) as connection:
        connection.sendall("".join(request.format(number, len(body)) + body for number in range(300)).encode())
        connection.sendall(b"GET /health HTTP/1.1\r\nX-Request-ID: 300\r\nConnection: close\r\n\r\n")
        replies = connection.makefile("rb").read().split(b"HTTP/1.1 200 ")[1:]
    assert [int(reply.partition(b"x-request-id: ")[2].split()[0]) for reply in replies] == list(range(301))


def test_only_a_client_that_stalls_is_dropped(capped):
    body = json.dumps({"model": "kept", "rows": [HOUSE]}).encode().ljust(12_000)
    head = b"POST /predict HTTP/1.1\r\nContent-Length: %d\r\n\r\n" % len(body)
    with connect(capped) as steady, connect(capped) as trickling, connect(capped) as idle, connect(capped) as deaf:
        idle.sendall(head + body)
        assert reply_on(idle)[0] == 200
        deaf.sendall(b"GET /docs/static/swagger-ui-bundle.js HTTP/1.1\r\n\r\n" * 50)
        steady.sendall(head)
        trickling.sendall(head)
        for start in range(0, len(body), 1000):
            steady.sendall(body[start : start + 1000])
            trickling.sendall(b" ")
            time.sleep(0.28)
        idle.sendall(head + body)
        assert [status_on(each) for each in (steady, trickling, idle)] == [200, 408, 200]
        time.sleep(1)
        assert deaf.makefile("rb").read().count(b"HTTP/1.1 200 ") < 50


def test_connections_past_the_limit_are_refused(capped):
    with ExitStack() as stack:
        *_, last = (stack.enter_context(connect(capped)) for _ in range(101))
        assert "GLR_MAX_CONNECTIONS" in reply_on(last)[1]["detail"]
    eventually(lambda: capped.get("/health", headers={"Connection": "close"}).status_code == 200)


def test_bodies_in_flight_leave_room_for_single_rows_and_give_theirs_back(capped):
    large = json.dumps({"model": "kept", "rows": [HOUSE]}).ljust(MIB)
    with connect(capped) as connection:
        connection.sendall(b"POST /predict HTTP/1.1\r\nContent-Length: %d\r\n\r\n" % (20 * MIB) + b" " * (20 * MIB - 1))
        refused = eventually(lambda: (reply := capped.post("/predict", content=large)).is_error and reply)
        assert "GLR_MAX_BYTES_IN_FLIGHT" in refusal(refused, 429, "busy")
        assert capped.predict("kept").status_code == 200
    eventually(lambda: capped.post("/predict", content=large.ljust(20 * MIB)).status_code == 200)


def test_a_reply_past_its_limits_is_refused(capped):
    too_many = capped.predict("kept", [HOUSE] * 10_000, comparables=100)
    assert "GLR_MAX_CELLS" in refusal(too_many, 413, "too_large")
    unknown = capped.predict("narrow", [{"sqft": None}] * 300_000)
    assert "GLR_MAX_REPLY_BYTES" in refusal(unknown, 413, "too_large")
