"""Starting and stopping the server."""

import os
import signal
import socket
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, cast

import uvicorn
from pydantic import SecretStr

from .errors import InvalidSetting, StoreUnavailable
from .logs import log, start_logging
from .settings import Settings
from .storage.keys import API_KEY, ensure_key
from .storage.store import Store
from .threads import size_thread_pools
from .workers import supervise

# A container with a read-only root can still write here.
_SHARED_MEMORY = Path("/dev/shm")


def serve(settings: Settings, on_listening: Callable[[str], None] | None = None) -> None:
    """Serves until SIGTERM or Ctrl-C. `on_listening` gets the URL once the port is open."""
    size_thread_pools(settings.threads)
    start_logging()
    # A store that is away may come back, and is then tried at its first change.
    with suppress(StoreUnavailable):
        Store(settings.store).require_conditional_writes()
    settings = with_a_key_if_needed(settings)
    # uvicorn stops cleanly and then raises the signal again, which must not skip the clean-up below.
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(0))
    with _listen(settings) as listener, suppress(KeyboardInterrupt):
        host = f"[{settings.host}]" if ":" in settings.host else settings.host
        url = f"http://{host}:{listener.getsockname()[1]}"

        def announce() -> None:
            log("listening", url=url, workers=settings.workers, store=settings.store)
            if on_listening:
                on_listening(url)

        if settings.workers == 1:
            announce()
            uvicorn.Server(_config(settings, None)).run([listener])
            return
        parent = _SHARED_MEMORY if os.access(_SHARED_MEMORY, os.W_OK) else None
        with tempfile.TemporaryDirectory(prefix="glr-", dir=parent) as shared_folder:
            os.environ["PROMETHEUS_MULTIPROC_DIR"] = shared_folder
            supervise(_config(settings, Path(shared_folder)), listener, announce)


def with_a_key_if_needed(settings: Settings) -> Settings:
    store = Store(settings.store)
    if settings.api_key or not settings.needs_key:
        return settings
    key = SecretStr(ensure_key(store))
    log("key", message=f"GLR_API_KEY is not set, so the key is the store's {API_KEY}. `glr key` prints it.")
    return settings.model_copy(update={"api_key": key})


def _listen(settings: Settings) -> socket.socket:
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        listener = socket.create_server(
            (settings.host, settings.port), family=family, backlog=2048, dualstack_ipv6=settings.host == "::"
        )
    except (OSError, ValueError) as error:
        code = getattr(error, "errno", None) or 0
        reason = os.strerror(code) if code > 0 else "no such address"
        raise InvalidSetting(
            f"Cannot listen on {settings.host}, port {settings.port}: {reason}. Give another --host or --port."
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _config(settings: Settings, shared_folder: Path | None) -> uvicorn.Config:
    return uvicorn.Config(
        partial(_create_app, settings, shared_folder),
        factory=True,
        workers=settings.workers,
        lifespan="on",
        http=cast(Any, partial(_create_protocol, settings)),
        ws="none",
        log_config=None,
        access_log=False,
        proxy_headers=False,
        server_header=False,
        # Longer than the usual proxies keep an idle connection, so that they never reuse a closed one.
        timeout_keep_alive=75,
        timeout_graceful_shutdown=settings.stop_seconds,
        timeout_worker_healthcheck=30,
    )


def _create_protocol(settings: Settings, **arguments: Any) -> Any:
    # Imported here for the same reasons as the application.
    from .http.protocol import BoundedProtocol

    return BoundedProtocol(settings, **arguments)


def _create_app(settings: Settings, shared_folder: Path | None) -> Any:
    # Imported here: a supervisor needs none of it, and NumPy must load after its threads are sized.
    from threadpoolctl import threadpool_limits

    from .http.app import create_app

    # A request's products are small, and spinning BLAS threads would take cores from other workers.
    threadpool_limits(1)
    return create_app(settings, shared_folder)
