"""Batches over HTTP beside ONNX Runtime: 1,000 rows of JSON, and 100,000 of Arrow. Each server has one core."""

import json
import tempfile
from functools import partial
from pathlib import Path
from urllib.request import Request, urlopen

import numpy as np
import polars as pl
import psutil

from benchmarks.speed import servers
from benchmarks.speed.sales import CUBIC, generated
from benchmarks.speed.serving import export_onnx, store_ours, values
from benchmarks.speed.timing import HEADER, alternate, report, seconds

JSON, ARROW = "application/json", "application/vnd.apache.arrow.stream"
ROUNDS = 3


def cpu_seconds(server: servers.Server) -> float:
    process = psutil.Process(server.process.pid)
    return sum(sum(each.cpu_times()[:2]) for each in (process, *process.children(recursive=True)))


def loaded(server: servers.Server, body: dict) -> tuple[float, float]:
    """Requests a second for one second, and requests for each second of the server's CPU."""
    used = cpu_seconds(server)
    per_second = server.load(body, connections=4, seconds=1).per_second
    return per_second, per_second / (cpu_seconds(server) - used)


def in_turn(server: servers.Server, body: bytes, kind: str, count: int) -> tuple[float, float]:
    """Likewise for large requests, which wrk would cut off."""
    used = cpu_seconds(server)
    return 1 / seconds(partial(post, server, body, kind), count), count / (cpu_seconds(server) - used)


def post(server: servers.Server, body: bytes, kind: str) -> bytes:
    headers = servers.HEADERS | {"Content-Type": kind, "Accept": kind}
    with urlopen(Request(f"{server.url}/predict", body, headers)) as reply:
        return reply.read()


def compare(work: str, rows: int, ours: partial, peer: partial) -> None:
    pairs = rows * np.array(alternate(ours, peer, ROUNDS))
    report(work, pairs[:, :, 0].tolist(), "rows/s", rate=True)
    report("the same, by CPU time", pairs[:, :, 1].tolist(), "rows/s", rate=True)


def main() -> None:
    print(HEADER)
    frame, houses = generated(20_000, numbers=4), generated(100_000, numbers=4, seed=1).drop(columns="price")
    with tempfile.TemporaryDirectory() as name:
        export_onnx(frame, folder := Path(name))
        store = store_ours(frame, folder, "cubic", "--feature-map", json.dumps(CUBIC))
        with servers.ours(store) as ours, servers.peer("onnx", folder) as peer:
            for form, orient in (("rows", "records"), ("columns", "list")):
                body = {form: houses[:1000].to_dict(orient)}
                np.testing.assert_allclose(values(ours.predict(body)), values(peer.predict(body)), rtol=1e-9)
                compare(f"1,000-row batches, as {form}", 1000, partial(loaded, ours, body), partial(loaded, peer, body))
            # Columns are the peer's quickest form.
            columns = houses.to_dict("list")
            stream, text = pl.DataFrame(columns).write_ipc_stream(None).getvalue(), json.dumps({"columns": columns})
            estimates = pl.read_ipc_stream(post(ours, stream, ARROW))["value"]
            np.testing.assert_allclose(estimates, values(peer.predict({"columns": columns})), rtol=1e-9)
            timed = partial(in_turn, ours, stream, ARROW, 10), partial(in_turn, peer, text.encode(), JSON, 4)
            compare("100,000-row batches, in Arrow", len(houses), *timed)
