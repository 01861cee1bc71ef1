"""Real servers on loopback, for tests to talk to."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import httpx2

from tests.support import made_up_sales

_SERVE = "from service.server import serve, Settings; serve(Settings.load(), lambda url: print(url, flush=True))"
SALES = made_up_sales(200)
HOUSE = {"sqft": 1850, "beds": 3, "zip": "02139"}
# A fit of minutes from a small body, for tests that stop it long before.
SLOW_FIT = {
    "columns": made_up_sales(12_000),
    "target": "price",
    "feature_map": {"kind": "projections", "count": 5000},
}


def eventually(condition, seconds=30):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.02)
    return value


def refusal(response, status, code):
    """Asserts that `response` is that error, and gives its detail."""
    assert (response.status_code, response.json().get("code")) == (status, code), response.text
    assert response.headers["content-type"] == "application/problem+json"
    assert response.json()["status"] == status
    return response.json()["detail"]


def as_csv(columns):
    lines = [columns, *zip(*columns.values(), strict=True)]
    return "".join(",".join(map(str, line)) + "\n" for line in lines).encode()


def is_running(pid):
    """A process that has ended but has not been reaped counts as gone."""
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


def _clean_environment():
    return {name: value for name, value in os.environ.items() if not name.startswith(("GLR_", "AWS_", "MINIO_"))}


class Server(httpx2.Client):
    """A server process with the given settings, and a client of it."""

    def __init__(self, folder, environment=None, **settings):
        folder.mkdir(exist_ok=True)
        self.store, self._log = folder / "store", folder / "log"
        settings = {"port": 0, "store": self.store, "threads": 1, "refresh_seconds": 0.1} | settings
        variables = {f"GLR_{name.upper()}": str(value) for name, value in settings.items()}
        with self._log.open("ab") as log:
            self.process = subprocess.Popen(
                [sys.executable, "-c", _SERVE],
                env=_clean_environment() | variables | (environment or {}),
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
            )
        self.url = self.process.stdout.readline().strip()
        assert self.url, self._log.read_text()
        super().__init__(base_url=self.url, timeout=60, trust_env=False)

    def __exit__(self, *error):
        super().__exit__(*error)
        self.stop()

    def stop(self, how=signal.SIGTERM):
        self.process.send_signal(how)
        self.process.stdout.close()
        return self.process.wait(30)

    def fit(self, model, columns=SALES, **options):
        body = {"model": model, "columns": columns, "target": "price", "feature_map": "linear"} | options
        response = self.post("/fit", json=body)
        assert response.status_code == 201, response.text
        return response.json()

    def predict(self, model, rows=(HOUSE,), **options):
        return self.post("/predict", json={"model": model, "rows": rows} | options)

    def versions_served(self, model, times=50):
        """Each request on a new connection, so that they reach every worker."""
        body, headers = {"model": model, "rows": [HOUSE]}, {"Connection": "close"}
        return {self.post("/predict", json=body, headers=headers).json().get("version") for _ in range(times)}

    def start_job(self, body, path="/fit"):
        response = self.post(path, json=body, headers={"Prefer": "respond-async"})
        assert response.status_code == 202, response.text
        return response.headers["Location"]

    def job_when(self, location, *statuses):
        return eventually(lambda: (job := self.get(location).json()).get("status") in statuses and job)

    def log(self):
        return [json.loads(line) for line in self._log.read_text().split("\n")[:-1]]

    def children(self):
        lists = Path(f"/proc/{self.process.pid}/task").glob("*/children")
        return [pid for each in lists for pid in map(int, each.read_text().split()) if is_running(pid)]


class Minio:
    """An S3 server with one bucket. `environment` points a client at it, and at nothing else."""

    def __init__(self, folder):
        self._folder = folder
        (folder / "data" / "models").mkdir(parents=True)
        with socket.create_server(("127.0.0.1", 0)) as free:
            self._address = f"127.0.0.1:{free.getsockname()[1]}"
        self.store = "s3://models/glr"
        self.environment = {
            "AWS_ACCESS_KEY_ID": "test-user",
            "AWS_SECRET_ACCESS_KEY": "test-password",
            "AWS_REGION": "us-east-1",
            "AWS_ENDPOINT": f"http://{self._address}",
            "AWS_ALLOW_HTTP": "true",
        }

    def start(self):
        variables = {
            "MINIO_ROOT_USER": self.environment["AWS_ACCESS_KEY_ID"],
            "MINIO_ROOT_PASSWORD": self.environment["AWS_SECRET_ACCESS_KEY"],
            "MINIO_UPDATE": "off",
            "MINIO_BROWSER": "off",
            "MINIO_CALLHOME_ENABLE": "off",
            "HOME": str(self._folder),
        }
        command = ["minio", "server", "--quiet", "--address", self._address, self._folder / "data"]
        with (self._folder / "log").open("ab") as log:
            self._process = subprocess.Popen(command, env=_clean_environment() | variables, stdout=log, stderr=log)
        with httpx2.Client(trust_env=False) as client:
            eventually(lambda: self._is_ready(client))

    def stop(self):
        self._process.kill()
        self._process.wait()

    def freeze(self):
        """Returns only once it has stopped, since the signal takes a moment."""
        self._process.send_signal(signal.SIGSTOP)
        os.waitpid(self._process.pid, os.WUNTRACED)

    def _is_ready(self, client):
        try:
            return client.get(f"http://{self._address}/minio/health/cluster").status_code == 200
        except httpx2.TransportError:
            return False
