"""What every request passes through: its id, the access check, errors, metrics and the log."""

import asyncio
import itertools
import re
import secrets
from time import perf_counter, time
from typing import Any

from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ..errors import Interrupted
from ..metrics import count_predictions, count_request
from ..problems import problem_for
from ..replies import to_json
from .access import Access
from .predict import JSON, Predict
from .runtime import Runtime

PROBLEM_JSON = "application/problem+json"
_PROBLEM_HEADERS = {
    401: [(b"www-authenticate", b"Bearer")],
    429: [(b"retry-after", b"5")],
    503: [(b"retry-after", b"5")],
}
_NO_SNIFFING = (b"x-content-type-options", b"nosniff")
_CLIENT_LEFT = 499
_METHODS = frozenset({"GET", "HEAD", "POST", "PUT", "DELETE", "OPTIONS", "PATCH"})
_is_tidy_id = re.compile(rb"[\w.:-]{1,128}").fullmatch


class Gate:
    def __init__(self, routes: ASGIApp, runtime: Runtime) -> None:
        self._routes, self._predict = routes, Predict(runtime)
        self._access, self._access_log = Access(runtime.settings), runtime.settings.access_log and runtime.access_log
        # An id starts with its worker's own.
        self._id_pattern, self._numbers = secrets.token_hex(6).encode() + b"-%x", itertools.count(1)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._routes(scope, receive, send)
            return
        started = perf_counter()
        method, path, headers = scope["method"], scope["path"], dict(scope["headers"])
        request_id = headers.get(b"x-request-id")
        if request_id is None or not _is_tidy_id(request_id):
            request_id = self._id_pattern % next(self._numbers)
        is_predict = path == "/predict" and method == "POST"
        # The route, not the path: a path is the caller's own text.
        line: dict[str, Any] = {
            "time": time(),
            "level": "info",
            "event": "request",
            "request_id": request_id.decode(),
            "method": method if method in _METHODS else "OTHER",
            "route": "/predict" if is_predict else "other",
            "status": None,
        }
        try:
            self._access.check(method, path, headers)
            if is_predict:
                kind, body, served = await self._predict(scope, headers, receive)
                count_predictions(served)
                line["status"] = 200
                line["model"], line["version"], line["rows"], _ = served
                extra = [] if kind is JSON else _csv_headers(served.version)
                await _reply(send, 200, kind, body, request_id, extra)
            else:
                await self._route(scope, receive, send, line)
        except ClientDisconnect:
            line["status"] = _CLIENT_LEFT
        except asyncio.CancelledError:
            await _refuse(send, Interrupted("The server is stopping. Send the request again."), line)
        except Exception as error:
            await _refuse(send, error, line)
        seconds = line["seconds"] = perf_counter() - started
        count_request(line["method"], line["route"], line["status"], seconds)
        if self._access_log:
            self._access_log.add(line)

    async def _route(self, scope: Scope, receive: Receive, send: Send, line: dict[str, Any]) -> None:
        # A HEAD is a GET whose body uvicorn leaves out.
        method = "GET" if scope["method"] == "HEAD" else scope["method"]
        scope = {**scope, "method": method, "request_id": line["request_id"]}

        async def send_with_id(message: Message) -> None:
            if message["type"] == "http.response.start":
                line["status"] = message["status"]
                identity = (b"x-request-id", line["request_id"].encode())
                message = {**message, "headers": [*message["headers"], identity, _NO_SNIFFING]}
            await send(message)

        try:
            await self._routes(scope, receive, send_with_id)
        finally:
            line["route"] = getattr(scope.get("route"), "path", "other")


def _csv_headers(version: int) -> list[tuple[bytes, bytes]]:
    return [(b"x-model-version", b"%d" % version), _NO_SNIFFING]


async def _refuse(send: Send, error: Exception, line: dict[str, Any]) -> None:
    problem = problem_for(error)
    if line["status"] is None:
        status = line["status"] = problem["status"]
        line["code"] = problem["code"]
        extra = _PROBLEM_HEADERS.get(status, [])
        await _reply(send, status, PROBLEM_JSON.encode(), to_json(problem), line["request_id"].encode(), extra)


async def _reply(
    send: Send, status: int, kind: bytes, body: bytes, request_id: bytes, extra: list[tuple[bytes, bytes]]
) -> None:
    headers = [(b"content-type", kind), (b"content-length", b"%d" % len(body)), (b"x-request-id", request_id)]
    await send({"type": "http.response.start", "status": status, "headers": headers + extra})
    await send({"type": "http.response.body", "body": body})
