"""The log's line for each request."""

import asyncio
from typing import Any

import orjson

from ..logs import log_lines

_WAIT_SECONDS = 0.1
_MOST_LINES = 200


class AccessLog:
    """Hands its lines to the log a batch at a time."""

    def __init__(self) -> None:
        self._lines: list[dict[str, Any]] = []

    def add(self, line: dict[str, Any]) -> None:
        self._lines.append(line)
        if len(self._lines) == 1:
            asyncio.get_running_loop().call_later(_WAIT_SECONDS, self.flush)
        elif len(self._lines) == _MOST_LINES:
            self.flush()

    def flush(self) -> None:
        if self._lines:
            lines, self._lines = self._lines, []
            log_lines([*map(orjson.dumps, lines)])
