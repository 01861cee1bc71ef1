"""Several serving processes on one port."""

import socket
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import uvicorn
from uvicorn.supervisors import Multiprocess


def supervise(config: uvicorn.Config, listener: socket.socket, on_ready: Callable[[], None]) -> None:
    """Runs the workers until a signal stops them.

    Of workers that share a socket, the first to wake may take all of a client's pool of connections. Linux deals
    them out evenly among sockets of the workers' own.
    """
    if sys.platform != "linux":
        _Supervisor(config, listener, on_ready).run()
        return
    address, family = listener.getsockname(), listener.family
    dual_stack = family == socket.AF_INET6 and not listener.getsockopt(socket.IPPROTO_IPV6, socket.IPV6_V6ONLY)
    listener.close()
    with socket.socket(family) as reserved:
        for option in (socket.SO_REUSEADDR, socket.SO_REUSEPORT):
            reserved.setsockopt(socket.SOL_SOCKET, option, 1)
        reserved.bind(address)
        _Supervisor(config, _OwnSocket(address, family, dual_stack), on_ready).run()


@dataclass(frozen=True)
class _OwnSocket:
    """uvicorn pickles its sockets for each worker. This one arrives as a new listener."""

    address: Any
    family: int
    dual_stack: bool

    def __reduce__(self) -> tuple[Any, ...]:
        listen = partial(socket.create_server, family=self.family, reuse_port=True, dualstack_ipv6=self.dual_stack)
        return listen, (self.address,)


class _Supervisor(Multiprocess):
    def __init__(self, config: uvicorn.Config, listener: Any, on_ready: Callable[[], None]) -> None:
        super().__init__(config, [listener])
        self._on_ready = on_ready

    def init_processes(self) -> None:
        super().init_processes()
        if all(process.wait_until_ready(self.config.timeout_worker_healthcheck) for process in self.processes):
            self._on_ready()
