"""JSON lines on standard error. They hold no feature values, prices or keys.

`logging` hands them to a thread through a bounded queue, so a log collector that stalls costs lines, not answers.
"""

import atexit
import json
import logging
import queue
import sys
import traceback
from contextlib import suppress
from functools import cache
from logging.handlers import QueueHandler, QueueListener
from time import monotonic, sleep, time
from typing import Any

# Writes up to this size reach a pipe whole, so workers never cut into each other's lines.
_WRITE_BYTES = 4096
_queue: queue.Queue[Any] = queue.Queue(1000)


def log_lines(lines: list[bytes]) -> None:
    """One record for many lines, since a record costs as much as a prediction."""
    logging.getLogger(__name__).info("", extra={"lines": lines})


def log(event: str, level: str = "info", **facts: Any) -> None:
    # As ASCII, which can spell any string.
    line = json.dumps({"time": time(), "level": level, "event": event, **facts}, separators=(",", ":"), default=str)
    log_lines([line.encode()])


def describe_fault(error: BaseException) -> list[str]:
    """Where it happened and its type, but not its message, which may quote a user's data."""
    frames = traceback.extract_tb(error.__traceback__)
    return [*(f"{frame.filename}:{frame.lineno} in {frame.name}" for frame in frames), type(error).__name__]


def log_fault(error: BaseException) -> None:
    log("fault", "error", traceback=describe_fault(error))


class _Sender(QueueHandler):
    def emit(self, record: logging.LogRecord) -> None:
        if record.name == __name__:
            with suppress(queue.Full):
                self.enqueue(record)
            return
        # A library's message. Its later lines may quote an error, and so a user's data.
        log("message", record.levelname.lower(), logger=record.name, message=record.getMessage().partition("\n")[0])
        if record.exc_info and record.exc_info[1]:
            log_fault(record.exc_info[1])


class _Writer(QueueListener):
    def handle(self, record: Any) -> None:
        with suppress(OSError), open(sys.stderr.fileno(), "wb", _WRITE_BYTES, closefd=False) as stream:
            stream.writelines(line + b"\n" for line in record.lines)


@cache
def start_logging() -> None:
    logging.getLogger().addHandler(_Sender(_queue))
    logging.getLogger(__name__).setLevel(logging.INFO)
    logging.captureWarnings(True)
    # It logs the bytes of a malformed form.
    logging.getLogger("python_multipart").setLevel(logging.CRITICAL)
    _Writer(_queue).start()
    atexit.register(finish_logging)


def finish_logging() -> None:
    """Waits for what is queued to be written, unless nothing reads it."""
    deadline = monotonic() + 1
    while _queue.unfinished_tasks and monotonic() < deadline:
        sleep(0.005)
