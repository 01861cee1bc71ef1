"""A worker process: `python -m service.jobs.worker`.

It reads tasks from standard input and writes what becomes of them to standard output, pickled; only
its own server is at the other end. It never touches the store, so killing it can harm nothing.

    server → bytes                                         the body, a block at a time
    server → (task, options, limits)
    worker → ("progress", (share, step))                   any number of times
    worker → ("block", bytes)                              the reply, a block at a time
    worker → ("find", (name, version, ids of files held))  the server answers with the model
    worker → ("done", result), ("refused", error) or ("fault", traceback)
"""

import gc
import io
import os
import pickle
import queue
import sys
import threading
from collections.abc import Generator
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from glr_model.errors import GLRError

from ..errors import Interrupted
from ..heap import give_back_memory
from ..logs import describe_fault
from ..spool import BLOCK_BYTES
from ..storage.cache import Loaded
from ..storage.registry import open_own_file
from ..submission import Submission
from ..table_operations import TableOperations

_MODELS_HELD = 2
_LULL_SECONDS = 0.25


class _Server:
    def __init__(self, incoming: IO[bytes], outgoing: IO[bytes]) -> None:
        self._outgoing, self._sending = outgoing, threading.Lock()
        self._inbox: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._held: dict[str, Loaded] = {}
        threading.Thread(target=self._listen, args=[incoming], daemon=True).start()

    def _listen(self, incoming: IO[bytes]) -> None:
        try:
            while True:
                self._inbox.put(pickle.load(incoming))
        finally:
            # The pipe closes however the server ends, so no fit outlives it.
            os._exit(0)

    def _send(self, kind: str, content: Any) -> None:
        with self._sending:
            pickle.dump((kind, content), self._outgoing, pickle.HIGHEST_PROTOCOL)
            self._outgoing.flush()

    def _find(self, name: str, version: int | None) -> Loaded:
        self._send("find", (name, version, list(self._held)))
        found = self._inbox.get()
        if isinstance(found, GLRError):
            raise found
        number, fitted_at, file_id, file = found
        if file_id not in self._held:
            self._held[file_id] = Loaded(name, number, file_id, b"", open_own_file(file), fitted_at)
            if len(self._held) > _MODELS_HELD:
                del self._held[next(iter(self._held))]
                give_back_memory()
        return self._held[file_id]

    def _send_blocks(self, pieces: Generator[bytes, None, Any]) -> Any:
        """Returns what the generator does."""
        try:
            while True:
                piece = next(pieces)
                for start in range(0, len(piece), BLOCK_BYTES):
                    self._send("block", piece[start : start + BLOCK_BYTES])
        except StopIteration as end:
            return end.value

    def _first_message(self) -> Any:
        """Memory goes back to the system in a lull: a run of batches would pay to get the same pages each time."""
        with suppress(queue.Empty):
            return self._inbox.get(timeout=_LULL_SECONDS)
        give_back_memory(generation=1)
        return self._inbox.get()

    def run_next_task(self) -> None:
        body, message = io.BytesIO(), self._first_message()
        while isinstance(message, bytes):
            body.write(message)
            message = self._inbox.get()
        task, options, limits = message
        submission = Submission(body.getvalue(), options)
        operations = TableOperations(self._find, limits)
        try:
            result = task(operations, submission, lambda share, step: self._send("progress", (share, step)))
            if isinstance(result, Generator):
                result = self._send_blocks(result)
        except GLRError as error:
            self._send("refused", error)
        except MemoryError:
            self._send("refused", Interrupted("The job ran out of memory. Send less, or give it more."))
        except BaseException as error:  # a panic in a Rust library is no Exception
            self._send("fault", describe_fault(error))
        else:
            self._send("done", result)


def main() -> None:
    incoming, outgoing = os.fdopen(os.dup(sys.stdin.fileno()), "rb"), os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # a stray print must not land among the pickles
    # On Windows, loading SciPy looks at standard input, and hangs while a thread is waiting to read it.
    with Path(os.devnull).open("rb") as nothing:
        os.dup2(nothing.fileno(), sys.stdin.fileno())
    gc.set_threshold(100_000)  # a large JSON table is millions of objects, none of them garbage
    server = _Server(incoming, outgoing)
    while True:
        server.run_next_task()
        # Only what the task made: walking every module too would hold up the next one.
        gc.collect(1)


if __name__ == "__main__":
    main()
