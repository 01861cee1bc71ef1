"""Pricing together the one-row requests that arrive together.

Nearly all the cost of pricing one row is NumPy's cost per call, which thirty rows pay only once. No request
waits for another to arrive: a batch is priced at the first turn of the event loop that adds nothing to it.
"""

import asyncio
from collections.abc import Callable
from typing import Any

from glr_model.errors import GLRError

from ..jobs.tasks import encoded, encoded_apart
from ..metrics import Served
from ..options import PredictRequest
from ..table_operations import Answer, Loaded

Row = dict[str, Any]
Reply = tuple[bytes, Served]

# Looking for company takes three turns of the loop, so after finding none, this many requests do not look.
_REQUESTS_BETWEEN_LOOKS = 15
_ENOUGH_ROWS = 64


class RowBatcher:
    def __init__(self, answer: Callable[[Loaded, list[Row], PredictRequest], Answer]) -> None:
        self._answer = answer
        self._batches: dict[tuple[Any, ...], list[tuple[Row, asyncio.Future[Reply | None]]]] = {}
        self._until_next_look = 0

    async def __call__(self, loaded: Loaded, row: Row, request: PredictRequest) -> Reply:
        if self._until_next_look:
            self._until_next_look -= 1
        elif reply := await self._join(loaded, row, request):
            return reply
        return encoded(self._answer(loaded, [row], request), as_columns=False)

    def _join(self, loaded: Loaded, row: Row, request: PredictRequest) -> asyncio.Future[Reply | None]:
        """The reply, or None if the row must be priced alone."""
        # With the same version, options and field names, all but the prediction itself is the same.
        key = (id(loaded), *vars(request).values(), *row)
        loop = asyncio.get_running_loop()
        if key not in self._batches:
            self._batches[key] = []
            loop.call_soon(self._price_when_whole, key, loaded, request, 0)
        self._batches[key].append((row, future := loop.create_future()))
        return future

    def _price_when_whole(self, key: tuple[Any, ...], loaded: Loaded, request: PredictRequest, before: int) -> None:
        if before < (size := len(self._batches[key])) < _ENOUGH_ROWS:
            asyncio.get_running_loop().call_soon(self._price_when_whole, key, loaded, request, size)
        else:
            self._price(key, loaded, request)

    def _price(self, key: tuple[Any, ...], loaded: Loaded, request: PredictRequest) -> None:
        rows, futures = zip(*self._batches.pop(key), strict=True)
        replies: list[Reply] | list[None] = [None] * len(rows)
        self._until_next_look = _REQUESTS_BETWEEN_LOOKS * (len(rows) == 1)
        try:
            replies = encoded_apart(self._answer(loaded, list(rows), request))
        except GLRError:
            # Each is asked again alone, so that a refusal reaches only its own caller.
            pass
        finally:
            for future, reply in zip(futures, replies, strict=True):
                if not future.cancelled():
                    future.set_result(reply)
