"""POST /predict, as plain ASGI: a FastAPI route would cost several times the prediction itself.

The work runs where it holds up other requests least:

    a few rows                      on the event loop
    a batch                         on a thread
    a file, or a large batch        in a worker process, a block of rows at a time
"""

import asyncio
import json
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

from starlette.responses import Response
from starlette.types import Receive, Scope

from glr_model.data.requests.batch import Batch

from ..jobs import tasks
from ..metrics import Served
from ..options import PredictRequest
from ..replies import ARROW, CSV, JSON
from ..submission import SHORT_JSON_BYTES, SMALL_JSON_BYTES, Submission, is_columns, open_predict_json
from ..table_operations import Loaded
from .batcher import Reply, RowBatcher
from .bodies import RawHeaders, is_file, refuse_query, spooled_reply, while_connected
from .negotiation import header_list, media_type
from .runtime import Runtime

FORMATS = (JSON, CSV, ARROW)

# Up to here a batch takes about two milliseconds, and handing it to a thread would gain nothing.
_FEW_ROWS = 16
_LIGHT_ROWS = 1024
_LIGHT_PRODUCTS = 250_000
# Past this many values, in and out, a reply is too large to hold whole, and to encode with the interpreter locked.
_MOST_VALUES = 200_000
# Decoded, JSON takes up to thirty times its bytes, so only a few bodies that are not short wait decoded.
_DECODED_AT_ONCE = 4
_MOST_HEADER_BYTES = 2048


class Predict:
    def __init__(self, runtime: Runtime) -> None:
        self._operations, self._tables, self._bodies = runtime.operations, runtime.tables, runtime.bodies
        self._limits, self._most_reply_bytes = runtime.limits, runtime.settings.max_reply_bytes
        self._no_options, self._batcher = PredictRequest(), RowBatcher(self._operations.answer)
        self._turns = asyncio.Semaphore(_DECODED_AT_ONCE)
        # One, since more would only take the interpreter from the event loop more often.
        self._thread = ThreadPoolExecutor(1)

    async def __call__(self, scope: Scope, headers: RawHeaders, receive: Receive) -> tuple[bytes | Response, Served]:
        """Bytes are a body of JSON."""
        kind = media_type(header_list(scope["headers"], b"accept"), FORMATS) if b"accept" in headers else JSON
        if kind != JSON or is_file(headers):
            self._tables.check_room()
            return await self._in_worker(scope, receive, await self._bodies.submission(scope, headers, receive), kind)
        refuse_query(scope["query_string"])
        body = await self._bodies.read(scope, headers, receive)
        reply = None
        if len(body) <= SHORT_JSON_BYTES:
            reply = await self._here(bytes(body))
        elif len(body) <= SMALL_JSON_BYTES:
            async with self._turns:
                reply = await self._here(bytes(body))
        if reply is None:
            return await self._in_worker(scope, receive, Submission(body), JSON)
        return self._bodies.held(scope, reply[0]), reply[1]

    async def _here(self, body: bytes) -> Reply | None:
        """None if it is too much for this process."""
        table, given = open_predict_json(body, self._limits)
        request = PredictRequest.parse(given) if given else self._no_options
        loaded = self._operations.peek(request.model, request.version)
        if loaded is None:
            loaded = await asyncio.to_thread(self._operations.find, request.model, request.version)
        rows = _count_rows(table)
        if rows == 1 and type(table) is list and type(table[0]) is dict and not request.comparables:
            return await self._batcher(loaded, table[0], request)
        if self._operations.reply_size(loaded, rows, request) > _MOST_VALUES:
            return None
        # Rows that differ may hold thousands of names, each of which is looked at for a misspelling.
        is_plain = len(body) <= SHORT_JSON_BYTES or type(table) is Batch
        if is_plain and _is_light(rows, request, loaded):
            return self._answer(loaded, table, request)
        return await asyncio.get_running_loop().run_in_executor(self._thread, self._answer, loaded, table, request)

    def _answer(self, loaded: Loaded, table: Any, request: PredictRequest) -> Reply:
        return tasks.encoded(self._operations.answer(loaded, table, request), as_columns=is_columns(table))

    async def _in_worker(self, scope: Scope, receive: Receive, sent: Submission, kind: str) -> tuple[Response, Served]:
        task, reply = partial(tasks.predict, kind, self._most_reply_bytes), self._bodies.reply(scope)
        served, heading = await while_connected(receive, self._tables.submit(task, sent, reply=reply))
        return spooled_reply(reply, kind, {} if kind == JSON else _headers(served, heading)), served


def _headers(served: Served, heading: dict[str, Any]) -> dict[str, str]:
    """What a table has no place for."""
    headers = {"X-Model-Version": str(served.version)}
    if read := heading.get("read"):
        # As ASCII, and with fewer entries in its lists until any proxy would pass it.
        for most in (100, 10, 1, 0):
            text = json.dumps({name: each[:most] if type(each) is list else each for name, each in read.items()})
            if len(text) <= _MOST_HEADER_BYTES:
                return headers | {"X-Read": text}
    return headers


def _count_rows(table: Any) -> int:
    if type(table) is list:
        return len(table)
    if type(table) is Batch:
        return table.length
    return max((len(cells) for cells in table.values() if type(cells) is list), default=0)


def _is_light(rows: int, request: PredictRequest, loaded: Loaded) -> bool:
    if request.comparables:
        return False
    if rows <= _FEW_ROWS:
        return True
    products = rows * loaded.model.stored_card["n_weights"]
    return rows <= _LIGHT_ROWS and products <= _LIGHT_PRODUCTS and not request.explain
