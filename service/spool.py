"""Bodies and replies on their way: in memory while small, then on disk, and within a bound on them all."""

import io
import tempfile
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import IO

from glr_model.errors import TooLarge

from .errors import Busy

# So much is never refused for lack of room, so that large calls cannot crowd out single predictions.
BLOCK_BYTES = 2**18
_closer = ThreadPoolExecutor(1)


class Allowance:
    """The bytes that some spools may hold together. `what` they hold and the `setting` are for the refusal."""

    def __init__(self, most: int, what: str, setting: str) -> None:
        self._most, self._what, self._setting = most, what, setting
        self.held, self.lock = 0, threading.Lock()

    def check(self, size: int, already_held: int = 0) -> None:
        """Refuses a spool of that size, unless there is room for it now."""
        if size <= BLOCK_BYTES or self.held - already_held + size <= self._most:
            return
        limit = f"{self._setting}, which is {self._most:,}"
        if size > self._most:
            raise TooLarge(f"The {self._what} has more bytes than {limit}. Send fewer rows at a time, or raise it.")
        raise Busy(f"With others under way, this {self._what} would pass {limit}. Try again shortly.")


def room_for_replies(most: int) -> Allowance:
    return Allowance(most, "reply", "GLR_MAX_REPLY_BYTES")


class Spool:
    """Written, then read. Its file has no name, so a crash leaves nothing behind."""

    def __init__(self, allowance: Allowance) -> None:
        self._allowance, self._size, self._is_closed = allowance, 0, False
        self._file: IO[bytes] = io.BytesIO()

    def __len__(self) -> int:
        return self._size

    def __bytes__(self) -> bytes:
        self._file.seek(0)
        return self._file.read()

    def write(self, data: bytes) -> None:
        with self._allowance.lock:
            if self._is_closed:
                return  # its request has ended, and the thread that fills it has yet to notice
            self._allowance.check(self._size + len(data), self._size)
            try:
                if self._size <= BLOCK_BYTES < self._size + len(data):
                    self._move_to_disk()
                self._file.write(data)
                self._file.flush()
            except OSError:
                raise Busy("The temporary folder is full. Try again shortly, or set TMPDIR to a larger one.") from None
            self._size += len(data)
            self._allowance.held += len(data)

    def blocks(self, start: int = 0, stop: int | None = None) -> Iterator[bytes]:
        stop = self._size if stop is None else stop
        for position in range(start, stop, BLOCK_BYTES):
            self._file.seek(position)
            yield self._file.read(min(BLOCK_BYTES, stop - position))

    def close(self) -> None:
        with self._allowance.lock:
            size, self._size, self._is_closed = self._size, 0, True
            self._allowance.held -= size
        if size > BLOCK_BYTES:
            # The system takes a while to free a large file, and the event loop must not wait for that.
            _closer.submit(self._file.close)

    def _move_to_disk(self) -> None:
        # A container with a read-only root may have no temporary folder.
        with suppress(FileNotFoundError):
            held, self._file = bytes(self), tempfile.TemporaryFile()  # noqa: SIM115
            self._file.write(held)
