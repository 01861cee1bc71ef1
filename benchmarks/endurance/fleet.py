"""One server on a folder, or two on an S3 server, all on loopback and with the default settings."""

import os
import signal
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path

from tests.service.servers import Minio, Server, eventually

from ..processes import family


class Fleet(ExitStack):
    def __init__(self, replicas: bool, workers: int) -> None:
        super().__init__()
        self.servers: dict[int, Server] = {}
        self.s3: Minio | None = None
        self._replicas = replicas
        # An empty variable is one that is not set.
        self._settings = {"workers": workers, "threads": "", "refresh_seconds": ""}

    def __enter__(self) -> "Fleet":
        with ExitStack() as started:
            self._folder = Path(started.enter_context(tempfile.TemporaryDirectory()))
            if self._replicas:
                self.s3 = Minio(self._folder / "s3")
                started.callback(self.s3.stop)
                self.s3.start()
                self._settings |= {"store": self.s3.store, "environment": self.s3.environment}
            started.callback(lambda: [self.kill(number) for number in list(self.servers)])
            for number in range(1 + self._replicas):
                self.start(number)
            self.push(started.pop_all())
        return self

    def start(self, number: int) -> None:
        server = self.servers[number] = Server(self._folder / f"server-{number}", **self._settings)
        _wait_for_store(server)

    def kill(self, number: int) -> None:
        """The server and all its processes at once, as when a container is killed."""
        server = self.servers.pop(number)
        for pid in family(server.process.pid):
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        server.stop(signal.SIGKILL)
        self.callback(server.close)

    def start_s3(self) -> None:
        self.s3.start()
        for server in self.servers.values():
            _wait_for_store(server)


def _wait_for_store(server: Server) -> None:
    eventually(lambda: server.get("/ready").json().get("store") == "ok", 60)
