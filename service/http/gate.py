"""What every request passes through: its id, the access check, errors, metrics and the log."""

import asyncio
import itertools
import re
import secrets
from time import perf_counter, time
from typing import Any

from starlette.requests import ClientDisconnect
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from glr_model.errors import GLRError

from ..errors import Interrupted
from ..logs import log
from ..metrics import count_predictions, count_request
from ..problems import problem_for
from ..replies import JSON, Problem, to_json
from .access import Access
from .predict import Predict
from .runtime import Runtime

PROBLEM_JSON = "application/problem+json"
PROBLEM_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "5"}, 503: {"Retry-After": "5"}}
_NO_SNIFFING = (b"x-content-type-options", b"nosniff")
_CLIENT_LEFT = 499
_METHODS = frozenset({"GET", "HEAD", "POST", "PUT", "DELETE", "OPTIONS", "PATCH"})
_is_tidy_id = re.compile(rb"[\w.:-]{1,128}").fullmatch
# An id starts with its worker's own.
_ids = map((secrets.token_hex(6).encode() + b"-%x").__mod__, itertools.count(1))


class Gate:
    def __init__(self, routes: ASGIApp, runtime: Runtime) -> None:
        self._routes, self._predict = routes, Predict(runtime)
        self._access, self._access_log = Access(runtime.settings), runtime.settings.access_log and runtime.access_log

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._routes(scope, receive, send)
            return
        started = perf_counter()
        # A HEAD is a GET whose body uvicorn leaves out.
        method = "GET" if scope["method"] == "HEAD" else scope["method"]
        path, headers = scope["path"], dict(scope["headers"])
        request_id = headers.get(b"x-request-id")
        if request_id is None or not _is_tidy_id(request_id):
            request_id = next(_ids)
        is_predict = path == "/predict" and method == "POST"
        # The route, not the path: a path is the caller's own text.
        line: dict[str, Any] = {
            "time": time(),
            "level": "info",
            "event": "request",
            "request_id": request_id.decode(),
            "method": scope["method"] if method in _METHODS else "OTHER",
            "route": "/predict" if is_predict else "other",
            "status": None,
        }
        try:
            self._access.check(method, path, headers)
            if is_predict:
                reply, served = await self._predict(scope, headers, receive)
                count_predictions(served)
                line["model"], line["version"], line["rows"], _ = served
                # A page's request takes the usual way out, on which it gets its CORS headers.
                if type(reply) is bytes and b"origin" not in headers and scope["state"]["send_json"](request_id, reply):
                    line["status"] = 200
                else:
                    response = reply if isinstance(reply, Response) else Response(reply, media_type=JSON)
                    await response(scope, receive, _noting(send, line))
            else:
                await self._route({**scope, "method": method, "request_id": line["request_id"]}, receive, send, line)
        except ClientDisconnect:
            line["status"] = _CLIENT_LEFT
        except (Exception, asyncio.CancelledError) as error:
            stopping = Interrupted("The server is stopping. Send the request again.")
            problem = problem_for(error if isinstance(error, Exception) else stopping)
            if line["status"] is None:
                line["code"] = problem["code"]
                await problem_reply(problem)(scope, receive, _noting(send, line))
        finally:
            if "spools" in scope["state"]:
                scope["state"]["spools"].close()
        seconds = line["seconds"] = perf_counter() - started
        count_request(line["method"], line["route"], line["status"], seconds)
        if self._access_log:
            self._access_log.add(line)

    async def _route(self, scope: Scope, receive: Receive, send: Send, line: dict[str, Any]) -> None:
        try:
            await self._routes(scope, receive, _noting(send, line))
        finally:
            line["route"] = getattr(scope.get("route"), "path", "other")


def _noting(send: Send, line: dict[str, Any]) -> Send:
    """Notes the reply's status in the log's line, and adds the headers that every reply has."""

    async def noting(message: Message) -> None:
        if message["type"] == "http.response.start":
            line["status"] = message["status"]
            identity = (b"x-request-id", line["request_id"].encode())
            message = {**message, "headers": [*message["headers"], identity, _NO_SNIFFING]}
        await send(message)

    return noting


def problem_reply(problem: Problem) -> Response:
    return Response(to_json(problem), problem["status"], PROBLEM_HEADERS.get(problem["status"]), PROBLEM_JSON)


def raw_refusal(error: GLRError) -> bytes:
    """A connection's last reply, to what never became a whole request."""
    problem, request_id = problem_for(error), next(_ids)
    log("refused", request_id=request_id.decode(), status=problem["status"], code=problem["code"])
    reply = problem_reply(problem)
    headers = [*reply.raw_headers, (b"x-request-id", request_id), (b"connection", b"close")]
    start = f"HTTP/1.1 {problem['status']} {problem['title']}".encode()
    return b"\r\n".join([start, *(b"%s: %s" % header for header in headers), b"", reply.body])
