"""The application that uvicorn runs."""

import asyncio
import gc
import sys
from pathlib import Path

from starlette.middleware.cors import CORSMiddleware
from starlette.types import ASGIApp, Receive, Scope, Send

from ..heap import share_one_heap
from ..logs import start_logging
from ..settings import Settings
from .gate import Gate
from .negotiation import REPLY_HEADERS
from .runtime import Runtime


def create_app(settings: Settings, shared_folder: Path | None = None) -> ASGIApp:
    """`shared_folder` is common to the workers of one server."""
    share_one_heap()
    start_logging()
    runtime = Runtime(settings, shared_folder)
    app: ASGIApp = Gate(_LazyAPI(runtime), runtime)
    if settings.cors_origins:
        app = CORSMiddleware(
            app,
            allow_origins=settings.cors_origins,
            allow_methods=["GET", "HEAD", "POST", "PUT", "DELETE"],
            allow_headers=["Authorization", "Content-Type", "Prefer", "X-Request-ID"],
            expose_headers=list(REPLY_HEADERS),
        )
    # A batch on its thread must give way to single rows sooner than after the default 5 ms.
    sys.setswitchinterval(0.0005)
    # A full collection would otherwise walk every module, while all requests wait.
    gc.freeze()
    gc.set_threshold(700)
    return app


class _LazyAPI:
    """Loading FastAPI is a third of a start, and a prediction does not need it. Any other call loads it."""

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._loading: asyncio.Task[ASGIApp] | None = None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await receive()
            async with self._runtime.running():
                await send({"type": "lifespan.startup.complete"})
                await receive()
            await send({"type": "lifespan.shutdown.complete"})
            return
        self._loading = self._loading or asyncio.create_task(asyncio.to_thread(self._load))
        api = await asyncio.shield(self._loading)
        await api(scope, receive, send)

    def _load(self) -> ASGIApp:
        from .api import create_api

        return create_api(self._runtime)
