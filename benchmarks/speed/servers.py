"""Starting a server on loopback, and loading it with wrk."""

import json
import os
import re
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path

KEY = "benchmark-key"
GLR = str(Path(sys.executable).with_name("glr"))
HEADERS = {"Content-Type": "application/json", "Authorization": f"Bearer {KEY}"}
_SCRIPT = """
wrk.method, wrk.body = "POST", io.open([[{body}]]):read("*a")
wrk.headers["Content-Type"], wrk.headers["Authorization"] = "application/json", "Bearer {key}"
function done(summary, latency)
  local e = summary.errors
  print(string.format("RESULT %f %f %f %d", summary.requests / summary.duration * 1e6,
    latency:percentile(50), latency:percentile(99), e.connect + e.read + e.write + e.status + e.timeout))
end
"""


@dataclass(frozen=True)
class Load:
    per_second: float
    median: float  # µs
    p99: float


@dataclass(frozen=True)
class Server:
    process: subprocess.Popen
    port: int

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}"

    def wait(self) -> None:
        self._call("GET", "/health", None)

    def predict(self, body: dict, patience: float = 60) -> dict:
        return self._call("POST", "/predict", json.dumps(body), patience)["predictions"]

    def _call(self, method: str, path: str, body: str | None, patience: float = 60) -> dict:
        """Waits for the server to start, if need be."""
        deadline = time.monotonic() + patience
        while True:
            connection = HTTPConnection("127.0.0.1", self.port, timeout=patience)
            try:
                connection.request(method, path, body, HEADERS)
                return json.load(connection.getresponse())
            except (ConnectionRefusedError, ConnectionResetError):
                if time.monotonic() > deadline or self.process.poll() is not None:
                    raise
                time.sleep(0.002)
            finally:
                connection.close()

    def load(self, body: dict, connections: int, seconds: int = 3, core: int | None = 1) -> Load:
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "body.json").write_text(json.dumps(body))
            Path(folder, "post.lua").write_text(_SCRIPT.format(body=Path(folder, "body.json"), key=KEY))
            command = ["wrk", "-t1", f"-c{connections}", f"-d{seconds}s", "-s", f"{folder}/post.lua"]
            output = subprocess.check_output([*_on(core), *command, f"{self.url}/predict"], text=True)
        *figures, errors = map(float, re.search("RESULT (.*)", output)[1].split())
        if errors:
            raise RuntimeError(f"{errors:.0f} requests failed:\n{output}")
        return Load(*figures)


def ours(store: Path, *options: str, core: int | None = 0):
    """With a key, and every default: validation, warnings, ranges, limits, metrics and the access log."""
    return _serving([*_on(core), GLR, "serve", "--store", str(store), *options, "--port"])


def peer(kind: str, folder: Path):
    return _serving([*_on(0), sys.executable, "-m", "benchmarks.speed.peer_server", kind, str(folder)])


def ceiling():
    return _serving([*_on(0), sys.executable, "-m", "benchmarks.speed.ceiling_server"])


def _on(core: int | None) -> list[str]:
    return [] if core is None else ["taskset", "-c", str(sorted(os.sched_getaffinity(0))[core])]


@contextmanager
def _serving(command: list[str]) -> Iterator[Server]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with tempfile.TemporaryFile() as log:
        process = subprocess.Popen([*command, str(port)], env=os.environ | {"GLR_API_KEY": KEY}, stdout=log, stderr=log)
        try:
            yield Server(process, port)
        finally:
            process.terminate()
            process.wait()
