"""Fits and comparisons, from the queue to their result, whether the caller waits or asks later."""

import asyncio
from collections.abc import Awaitable, Mapping
from contextlib import ExitStack, suppress
from time import monotonic
from typing import Any

from glr_model.progress import Progress, no_progress

from ..errors import StoreUnavailable
from ..logs import log
from ..metrics import count_job
from ..operations import Operations
from ..problems import problem_for
from ..replies import Job, JobKind
from ..settings import Settings
from ..submission import Submission
from . import tasks
from .pool import Pool
from .records import JobRecords, interrupted, new_job

_LOOK_SECONDS = 0.2
# How long a finished job waits for a store that is away, to record its end.
_PATIENCE_SECONDS = 300


class JobRunner:
    def __init__(self, operations: Operations, settings: Settings) -> None:
        self.pool = Pool(operations, settings, settings.job_queue)
        self.records = JobRecords(operations.store, settings.job_silence_seconds)
        self._operations = operations
        self._beat_seconds = min(1.0, settings.job_silence_seconds / 5)
        self._running: dict[str, asyncio.Task[Any]] = {}
        self._followers: set[asyncio.Task[None]] = set()
        self._closing = False

    def run(self, kind: JobKind, submission: Submission, request_id: str) -> Awaitable[Mapping[str, Any]]:
        """For a caller who waits. Cancelling it stops the job."""
        return self._conclude(kind, submission, self._submit(kind, submission, no_progress), request_id, None)

    async def start(self, kind: JobKind, submission: Submission, request_id: str, spools: ExitStack) -> Job:
        """Takes over the request's `spools`, since the job outlasts it."""
        job = new_job(kind)

        def note(share: float, step: str) -> None:
            job.update({"status": "running", "progress": max(job["progress"], float(share)), "step": step})

        self.pool.check_room()
        accepted = job.copy()
        await asyncio.to_thread(self.records.save, accepted)
        work = self._running[job["id"]] = self._submit(kind, submission, note)
        outcome = asyncio.create_task(self._conclude(kind, submission, work, request_id, job["id"]))
        kept = spools.pop_all()
        outcome.add_done_callback(lambda _: kept.close())
        follower = asyncio.create_task(self._follow(job, work, outcome))
        self._followers.add(follower)
        follower.add_done_callback(self._followers.discard)
        return accepted

    async def cancel(self, job_id: str) -> Job:
        job = await asyncio.to_thread(self.records.cancel, job_id)
        # If another worker or replica runs it, that one sees the verdict at its next beat.
        if job["status"] == "cancelled" and (work := self._running.get(job_id)):
            work.cancel()
            await asyncio.wait([work])
        return job

    async def close(self) -> None:
        self._closing = True
        await self.pool.close()
        await asyncio.gather(*self._followers)

    def _submit(self, kind: JobKind, submission: Submission, progress: Progress) -> asyncio.Task[Any]:
        return self.pool.submit(tasks.train if kind == "fit" else tasks.compare, submission, progress)

    async def _conclude(
        self, kind: JobKind, submission: Submission, work: asyncio.Task[Any], request_id: str, job_id: str | None
    ) -> Mapping[str, Any]:
        started, status = monotonic(), "failed"
        made: dict[str, Any] = {}
        try:
            result = await work
            if job_id and await asyncio.to_thread(self.records.decide, job_id, "finishing") != "finishing":
                raise asyncio.CancelledError
            if kind == "fit":
                while not (card := await asyncio.to_thread(self._operations.keep, result)):
                    result = await self._submit(kind, submission, no_progress)
                result = card
                made = {"model": result["model"], "version": result["version"]}
            status = "done"
            return result
        except asyncio.CancelledError:
            status = "cancelled"
            raise
        finally:
            seconds = monotonic() - started
            count_job(kind, status, seconds)
            log("job", request_id=request_id, job=job_id, kind=kind, status=status, seconds=seconds, **made)

    async def _follow(self, job: Job, work: asyncio.Task[Any], outcome: asyncio.Task[Any]) -> None:
        """Keeps the job's record fresh, stops the job if someone else has decided so, and records its end."""
        saved, saved_at = job.copy(), monotonic()
        while not (await asyncio.wait([outcome], timeout=_LOOK_SECONDS))[0]:
            if job != saved or monotonic() - saved_at >= self._beat_seconds:
                saved, saved_at = job.copy(), monotonic()
                with suppress(StoreUnavailable):
                    await asyncio.to_thread(self.records.save, saved)
                    if await asyncio.to_thread(self.records.verdict, job["id"]):
                        work.cancel()
        del self._running[job["id"]]
        ended, deadline = _ended(job, outcome), monotonic() + _PATIENCE_SECONDS
        while True:
            with suppress(StoreUnavailable):
                return await asyncio.to_thread(self._record_end, ended)
            if self._closing or monotonic() > deadline:
                return None
            await asyncio.sleep(1)

    def _record_end(self, job: Job) -> None:
        # Under any other verdict, readers have already been told how it ended.
        if self.records.decide(job["id"], "finishing") == "finishing":
            self.records.save(job)


def _ended(job: Job, outcome: asyncio.Task[Any]) -> Job:
    if outcome.cancelled():
        return interrupted(job, while_saving=False)
    if error := outcome.exception():
        return {**job, "status": "failed", "error": problem_for(error)}
    return {**job, "status": "done", "progress": 1.0, "step": "Done", "result": outcome.result()}
