"""What one serving process holds, and the chores that keep it current."""

import asyncio
import multiprocessing
import shutil
import signal
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from ..errors import StoreUnavailable
from ..jobs.pool import Pool
from ..jobs.runner import JobRunner
from ..logs import finish_logging, log_fault
from ..operations import Operations
from ..settings import Settings
from .access_log import AccessLog
from .bodies import Bodies

_SWEEP_SECONDS = 3600
_LEAST_TABLE_QUEUE = 64


class Runtime:
    def __init__(self, settings: Settings, shared_folder: Path | None) -> None:
        self._shared_folder = shared_folder
        self.settings, self.limits = settings, settings.limits
        self.operations = Operations(settings, shared_folder)
        self.jobs = JobRunner(self.operations, settings)
        # Files and large batches have workers of their own, so that they never wait behind a fit.
        self.tables = Pool(self.operations, settings, max(settings.job_queue, _LEAST_TABLE_QUEUE))
        self.bodies, self.access_log = Bodies(settings), AccessLog()
        # A model file is read whole, so only one at a time.
        self.importing = asyncio.Lock()
        self._store_check: asyncio.Task[bool] | None = None

    async def store_answers(self, seconds: float | None) -> bool:
        """Callers share one check, so that probes do not pile up on a store that hangs."""
        if self._store_check is None or self._store_check.done():
            self._store_check = asyncio.create_task(asyncio.to_thread(self._check_store))
        done, _ = await asyncio.wait([self._store_check], timeout=seconds)
        return bool(done) and done.pop().result()

    def _check_store(self) -> bool:
        with suppress(StoreUnavailable):
            self.operations.check_store()
            return True
        return False

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        chores = [asyncio.create_task(chore()) for chore in (self._follow_store, self._tidy, self._sweep)]
        yield
        for chore in chores:
            chore.cancel()
        await self.tables.close()
        await self.jobs.close()
        self.access_log.flush()
        # uvicorn ends a worker by a signal, which skips the usual exit handlers.
        finish_logging()

    async def _follow_store(self) -> None:
        while True:
            await asyncio.sleep(self.settings.refresh_seconds)
            try:
                await asyncio.to_thread(self.operations.refresh)
            except Exception as error:
                log_fault(error)

    async def _tidy(self) -> None:
        supervisor = multiprocessing.parent_process()
        while supervisor is None or supervisor.is_alive():
            await asyncio.sleep(0.5)
            self.tables.retire_idle()
            self.jobs.pool.retire_idle()
        if self._shared_folder:
            shutil.rmtree(self._shared_folder, ignore_errors=True)
        # A worker that outlived its supervisor would hold the port against the next start.
        signal.raise_signal(signal.SIGTERM)

    async def _sweep(self) -> None:
        while True:
            with suppress(StoreUnavailable):
                await asyncio.to_thread(self.jobs.records.sweep)
            await asyncio.sleep(_SWEEP_SECONDS)
