"""Jobs in the store, where any replica can read them.

    jobs/ID.json     the job, with the time, rewritten by its server for as long as it is unfinished
    jobs/ID.verdict  how it ends. It is created once: by its server when it is about to keep the
                     result, by whoever cancels it, or by a reader who finds that its server fell silent

So a job that was reported cancelled or lost never leaves a version behind.
"""

import re
import secrets
import time
from typing import Literal

import orjson

from glr_model.errors import quoted

from ..errors import Interrupted, JobNotFound
from ..problems import problem_for
from ..replies import Job, JobKind, to_json
from ..storage.store import STAGING, Store

Verdict = Literal["finishing", "cancelled", "lost"]
KEPT_DAYS = 7


def new_job(kind: JobKind) -> Job:
    return {"id": secrets.token_hex(12), "kind": kind, "status": "queued", "progress": 0.0, "step": "Waiting"}


def interrupted(job: Job, *, while_saving: bool) -> Job:
    outcome = "Its version may exist: look at the model." if while_saving else "Send it again."
    error = Interrupted(f"The server stopped before the job ended. {outcome}")
    return {**job, "status": "failed", "error": problem_for(error)}


class JobRecords:
    def __init__(self, store: Store, silence_seconds: float) -> None:
        self._store, self._silence_seconds = store, silence_seconds

    def save(self, job: Job) -> None:
        self._store.write(f"jobs/{job['id']}.json", to_json({"time": time.time(), "job": job}))

    def verdict(self, job_id: str) -> str | None:
        data = self._store.read(f"jobs/{job_id}.verdict")
        return None if data is None else data.decode(errors="replace")

    def decide(self, job_id: str, verdict: Verdict) -> str | None:
        """The verdict that holds: this one, unless another came first."""
        created = self._store.create(f"jobs/{job_id}.verdict", verdict.encode())
        return verdict if created else self.verdict(job_id)

    def read(self, job_id: str) -> Job:
        job, silent_for = self._saved(job_id)
        if job["status"] not in ("queued", "running"):
            return job
        is_silent = silent_for > self._silence_seconds
        verdict = self.decide(job_id, "lost") if is_silent else self.verdict(job_id)
        if verdict == "cancelled":
            return {**job, "status": "cancelled"}
        if verdict == "lost" or is_silent:
            return interrupted(job, while_saving=verdict == "finishing" and job["kind"] == "fit")
        return job

    def cancel(self, job_id: str) -> Job:
        if self.read(job_id)["status"] in ("queued", "running"):
            self.decide(job_id, "cancelled")
        return self.read(job_id)

    def sweep(self) -> None:
        """Removes old jobs, and writes that a crash left half done."""
        for folder in ("jobs", STAGING):
            for key, age in self._store.ages(folder).items():
                if age > KEPT_DAYS * 86_400:
                    self._store.delete(key)

    def _saved(self, job_id: str) -> tuple[Job, float]:
        data = self._store.read(f"jobs/{job_id}.json") if re.fullmatch("[0-9a-f]{24}", job_id) else None
        try:
            saved = orjson.loads(data or b"")
        except orjson.JSONDecodeError:
            raise JobNotFound(f"There is no job {quoted(job_id)}. Jobs are kept {KEPT_DAYS} days.") from None
        return saved["job"], time.time() - saved["time"]
