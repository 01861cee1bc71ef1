"""JSON lines on standard error. They hold no feature values, prices or keys.

A thread writes them in batches, so that a request pays only to queue its line, and a log collector
that stalls costs lines rather than answers.
"""

import atexit
import logging
import os
import sys
import threading
import traceback
from collections import deque
from contextlib import suppress
from time import time
from typing import Any

import orjson

_FLUSH_SECONDS = 0.1
# Writes up to this size reach a pipe whole, so workers never cut into each other's lines.
_WRITE_BYTES = 4096

_queued: deque[dict[str, Any]] = deque(maxlen=50_000)
log_line = _queued.append


def log(event: str, level: str = "info", **facts: Any) -> None:
    log_line({"time": time(), "level": level, "event": event, **facts})


def describe_fault(error: BaseException) -> list[str]:
    """Where it happened and its type, but not its message, which may quote a user's data."""
    frames = traceback.extract_tb(error.__traceback__)
    return [*(f"{frame.filename}:{frame.lineno} in {frame.name}" for frame in frames), type(error).__name__]


def log_fault(error: BaseException) -> None:
    log("fault", "error", traceback=describe_fault(error))


class _LibraryLines(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        # Later lines may quote an error, and so a user's data.
        log("message", record.levelname.lower(), logger=record.name, message=record.getMessage().partition("\n")[0])
        if record.exc_info and record.exc_info[1]:
            log_fault(record.exc_info[1])


def start_logging() -> None:
    if _writer.ident is not None:
        return
    logging.getLogger().addHandler(_LibraryLines())
    logging.captureWarnings(True)
    # It logs the bytes of a malformed form.
    logging.getLogger("python_multipart").setLevel(logging.CRITICAL)
    _writer.start()
    atexit.register(finish_logging)


def finish_logging() -> None:
    """Writes what is queued, unless nothing reads it."""
    _stopping.set()
    _writer.join(1)


def _write() -> None:
    while not _stopping.wait(_FLUSH_SECONDS):
        _flush()
    _flush()


_stopping = threading.Event()
_writer = threading.Thread(target=_write, daemon=True)


def _flush() -> None:
    batch = bytearray()
    with suppress(OSError):
        while _queued:
            line = orjson.dumps(_queued.popleft(), option=orjson.OPT_APPEND_NEWLINE)
            if len(batch) + len(line) > _WRITE_BYTES:
                os.write(sys.stderr.fileno(), batch)
                batch.clear()
            batch += line
        if batch:
            os.write(sys.stderr.fileno(), batch)
