"""POST /predict, as plain ASGI: a FastAPI route would cost several times the prediction itself.

The work runs where it holds up other requests least:

    a few rows                      on the event loop
    a batch                         on a thread
    a file, or a large batch        in a worker process
"""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from starlette.types import Receive, Scope

from ..jobs import tasks
from ..metrics import Served
from ..options import PredictRequest
from ..submission import SMALL_JSON_BYTES, Submission, open_json
from ..table_operations import Loaded
from .batcher import RowBatcher
from .bodies import RawHeaders, is_form, read_body, read_submission, refuse_query, while_connected
from .runtime import Runtime

JSON = b"application/json"
CSV = b"text/csv; charset=utf-8"

# Up to here a batch takes about two milliseconds, and handing it to a thread would gain nothing.
_FEW_ROWS = 16
_LIGHT_ROWS = 1024
_LIGHT_PRODUCTS = 250_000
# Encoding a reply holds the interpreter's lock throughout.
_MOST_REPLY_PARTS = 25_000


class Predict:
    def __init__(self, runtime: Runtime) -> None:
        self._operations, self._tables, self._limits = runtime.operations, runtime.tables, runtime.limits
        self._no_options, self._batcher = PredictRequest(), RowBatcher(self._operations.answer)
        # One, since more would only take the interpreter from the event loop more often.
        self._batches = ThreadPoolExecutor(1)

    async def __call__(self, scope: Scope, headers: RawHeaders, receive: Receive) -> tuple[bytes, bytes, Served]:
        """The reply's content type and body."""
        refuse_query(scope["query_string"])
        as_csv = _prefers_csv(headers.get(b"accept", b""))
        if as_csv or is_form(headers):
            self._tables.check_room()
            submission = await read_submission(headers, receive, self._limits)
            return await self._in_worker(submission, receive, as_csv)
        body = await read_body(headers, receive, self._limits)
        if len(body) > SMALL_JSON_BYTES:
            return await self._in_worker(Submission(body), receive, as_csv=False)

        table, given = open_json(body, self._limits)
        request = PredictRequest.parse(given) if given else self._no_options
        rows = _count_rows(table)
        if rows * (1 + request.comparables + request.explain) > _MOST_REPLY_PARTS:
            return await self._in_worker(Submission(body), receive, as_csv=False)
        loaded = self._operations.peek(request.model, request.version)
        if loaded is None:
            loaded = await asyncio.to_thread(self._operations.find, request.model, request.version)
        if rows == 1 and type(table) is list and type(table[0]) is dict and not request.comparables:
            return JSON, *await self._batcher(loaded, table[0], request)
        if _is_light(rows, request, loaded):
            return self._answer(loaded, table, request)
        loop = asyncio.get_running_loop()
        return await loop.run_in_executor(self._batches, self._answer, loaded, table, request)

    def _answer(self, loaded: Loaded, table: Any, request: PredictRequest) -> tuple[bytes, bytes, Served]:
        answer = self._operations.answer(loaded, table, request)
        return JSON, *tasks.encoded(answer, as_columns=type(table) is dict)

    async def _in_worker(self, submission: Submission, receive: Receive, as_csv: bool) -> tuple[bytes, bytes, Served]:
        task = tasks.predict_csv if as_csv else tasks.predict_json
        body, served = await while_connected(receive, self._tables.submit(task, submission))
        return CSV if as_csv else JSON, body, served


def _count_rows(table: Any) -> int:
    if type(table) is list:
        return len(table)
    return max((len(cells) for cells in table.values() if type(cells) is list), default=0)


def _is_light(rows: int, request: PredictRequest, loaded: Loaded) -> bool:
    if request.comparables:
        return False
    if rows <= _FEW_ROWS:
        return True
    products = rows * loaded.model.stored_card["n_weights"]
    return rows <= _LIGHT_ROWS and products <= _LIGHT_PRODUCTS and not request.explain


def _prefers_csv(accept: bytes) -> bool:
    """Whether the Accept header ranks CSV above JSON; between equals, the first listed wins."""
    if b"/csv" not in accept and b"/CSV" not in accept:
        return False
    quality: dict[bytes, float] = {}
    for entry in accept.lower().replace(b" ", b"").split(b","):
        kind, weight = entry.partition(b";")[0], entry.partition(b";q=")[2]
        if kind in (b"text/csv", JSON):
            quality[kind] = float(weight) if weight.replace(b".", b"", 1).isdigit() else 1.0
    best = max(quality, key=quality.__getitem__, default=JSON)
    return best == b"text/csv" and quality[best] > 0
