"""A bounded queue in front of worker processes, which start when needed and stay warm for a while."""

import asyncio
import os
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from time import monotonic
from typing import Any, NamedTuple

from glr_model.errors import GLRError
from glr_model.progress import Progress, no_progress

from ..errors import Busy, Crashed, Interrupted, TimedOut
from ..logs import log
from ..settings import Settings
from ..spool import Spool
from ..submission import Submission
from ..table_operations import TableOperations
from .tasks import Task

_IDLE_SECONDS = 300
# A process keeps much of the memory that a large table took; ending it gives that back.
_LARGE_BYTES = 64 * 2**20


class _Call(NamedTuple):
    task: Task
    submission: Submission
    progress: Progress
    reply: Spool | None


class _Worker:
    """The server's end of `worker.py`."""

    def __init__(self) -> None:
        # -P: a folder named `service` in the working directory must not be imported in place of ours.
        command = [sys.executable, "-P", "-m", "service.jobs.worker"]
        # Its own group keeps Ctrl-C from it. Not its own session, to which Linux may give an equal share of the CPU.
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, process_group=0)
        _give_way_to_serving(self._process.pid)
        self.idle_since: float | None = None  # None unless it has seen a task to its end

    def is_alive(self) -> bool:
        return self._process.poll() is None

    def kill(self) -> None:
        self._process.kill()

    def run(self, call: _Call, operations: TableOperations) -> Any:
        assert self._process.stdout
        data = call.submission.data
        try:
            for block in data.blocks() if isinstance(data, Spool) else [data]:
                self._send(block)
            self._send((call.task, call.submission.options, operations.limits))
            while True:
                kind, content = pickle.load(self._process.stdout)
                if kind == "progress":
                    call.progress(*content)
                elif kind == "block":
                    assert call.reply is not None
                    call.reply.write(content)
                elif kind == "find":
                    self._send(_find(operations, *content))
                else:
                    break
        except (EOFError, OSError, pickle.UnpicklingError):
            self.close()
            raise Interrupted(
                "The job's process died, most likely for lack of memory, and nothing was changed. "
                "Send less, or give the service more memory."
            ) from None
        if kind == "fault":
            log("fault", "error", traceback=content)
            raise Crashed("The job failed, and nothing was changed. The log says where; please report it.")
        self.idle_since = monotonic()
        if kind == "refused":
            raise content
        return content

    def close(self) -> None:
        with suppress(OSError), self._process:
            self.kill()
        self._process.wait()

    def _send(self, message: Any) -> None:
        assert self._process.stdin
        pickle.dump(message, self._process.stdin, pickle.HIGHEST_PROTOCOL)
        self._process.stdin.flush()


def _give_way_to_serving(pid: int) -> None:
    """Predictions get the CPU first, and if memory runs out the kernel kills that process first.

    Done from outside, and at once, so that it holds for the process's imports and for the threads that they start.
    """
    with suppress(OSError):
        if os.name == "posix":
            os.setpriority(os.PRIO_PROCESS, pid, os.getpriority(os.PRIO_PROCESS, 0) + 10)
        Path(f"/proc/{pid}/oom_score_adj").write_text("1000")


def _find(operations: TableOperations, name: str, version: int | None, held: list[str]) -> Any:
    try:
        loaded = operations.find(name, version)
    except GLRError as error:
        return error
    return loaded.version, loaded.fitted_at, loaded.file_id, None if loaded.file_id in held else loaded.file


class Pool:
    """Used only from the event loop."""

    def __init__(self, operations: TableOperations, settings: Settings, queue_length: int) -> None:
        self._operations, self._seconds = operations, settings.job_seconds
        self._room = settings.job_workers + queue_length
        self._turns = asyncio.Semaphore(settings.job_workers)
        # Twice as many, as a thread whose worker was killed may take a moment to notice.
        self._threads = ThreadPoolExecutor(2 * settings.job_workers)
        self._admitted: set[asyncio.Task[Any]] = set()
        self._idle: list[_Worker] = []

    def check_room(self) -> None:
        if len(self._admitted) >= self._room:
            raise Busy("The queue is full. Try again shortly, or raise GLR_JOB_QUEUE or GLR_JOB_WORKERS.")

    def submit(
        self, task: Task, submission: Submission, progress: Progress = no_progress, reply: Spool | None = None
    ) -> asyncio.Task[Any]:
        """What the task yields goes into `reply`. Cancelling what this returns kills the task's process."""
        self.check_room()
        running = asyncio.create_task(self._run(_Call(task, submission, progress, reply)))
        self._admitted.add(running)
        running.add_done_callback(self._admitted.discard)
        return running

    async def _run(self, call: _Call) -> Any:
        async with self._turns:
            call.progress(0.0, "Starting")
            worker, loop = self._take_worker(), asyncio.get_running_loop()
            worker.idle_since = None
            try:
                async with asyncio.timeout(self._seconds):
                    return await loop.run_in_executor(self._threads, worker.run, call, self._operations)
            except TimeoutError:
                raise TimedOut(
                    f"The job was stopped at its time limit of {self._seconds:g} seconds. "
                    "Send less, choose a simpler feature map, or raise GLR_JOB_SECONDS."
                ) from None
            finally:
                if worker.idle_since and len(call.submission.data) + len(call.reply or b"") < _LARGE_BYTES:
                    self._idle.append(worker)
                else:
                    self._retire(worker)

    def _take_worker(self) -> _Worker:
        while self._idle:
            worker = self._idle.pop()
            if worker.is_alive():
                return worker
            self._retire(worker)
        return _Worker()

    def _retire(self, worker: _Worker) -> None:
        worker.kill()
        self._threads.submit(worker.close)

    def retire_idle(self, seconds: float = _IDLE_SECONDS) -> None:
        while self._idle and monotonic() - (self._idle[0].idle_since or 0) >= seconds:
            self._retire(self._idle.pop(0))

    async def close(self) -> None:
        for running in self._admitted:
            running.cancel()
        await asyncio.gather(*self._admitted, return_exceptions=True)
        self.retire_idle(0)
