"""/predict over HTTP. Each server has one core, and wrk the other."""

import json
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import onnx
import pandas as pd
import psutil
from onnx import TensorProto, helper, numpy_helper
from sklearn.linear_model import LinearRegression

from benchmarks.speed import servers
from benchmarks.speed.sales import CUBIC, boosted, cubed, generated, king_county
from benchmarks.speed.timing import HEADER, alternate, figure, report, resident_mib

ROUNDS = 5


def export_onnx(frame: pd.DataFrame, folder: Path) -> None:
    """scikit-learn's fit, in a graph written by hand: it has far fewer nodes than a converter's."""
    powers, means, deviations = cubed(frame)
    zips = pd.get_dummies(frame.zip, dtype=float)
    columns = np.hstack([powers, zips])
    weights = LinearRegression(fit_intercept=False).fit(columns, frame.price).coef_
    constants = {
        "means": means[:, None],
        "factors": 1 / deviations[:, None],
        "weights": weights[: powers.shape[1]],
        "sides": np.quantile(np.abs(columns @ weights - frame.price), 0.9) * np.array([[0], [-1], [1]]),
        "by_zip": weights[powers.shape[1] :],
    }
    nodes = [
        helper.make_node("Sub", ["numbers", "means"], ["centred"]),
        helper.make_node("Mul", ["centred", "factors"], ["first"]),
        helper.make_node("Mul", ["first", "first"], ["second"]),
        helper.make_node("Mul", ["second", "first"], ["third"]),
        helper.make_node("Concat", ["first", "second", "third"], ["powers"], axis=0),
        helper.make_node("MatMul", ["weights", "powers"], ["curves"]),
        helper.make_node("Gather", ["by_zip", "zip"], ["place"]),
        helper.make_node("Add", ["curves", "place"], ["value"]),
        helper.make_node("Add", ["value", "sides"], ["answer"]),
    ]
    inputs = [
        helper.make_tensor_value_info("numbers", TensorProto.DOUBLE, [len(means), None]),
        helper.make_tensor_value_info("zip", TensorProto.INT64, [None]),
    ]
    outputs = [helper.make_tensor_value_info("answer", TensorProto.DOUBLE, [3, None])]
    tensors = [numpy_helper.from_array(array, name) for name, array in constants.items()]
    graph = helper.make_graph(nodes, "prices", inputs, outputs, tensors)
    onnx.save(
        helper.make_model(graph, ir_version=10, opset_imports=[helper.make_opsetid("", 21)]), folder / "model.onnx"
    )
    described = {"numbers": [name for name in frame if name not in ("zip", "price")], "zips": list(zips)}
    (folder / "onnx.json").write_text(json.dumps(described))


def store_ours(frame: pd.DataFrame, folder: Path, name: str, *options: str) -> Path:
    frame.to_csv(folder / "sales.csv", index=False)
    command = [servers.GLR, "fit", folder / "sales.csv", "--target", "price", "--store", folder / name, *options]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return folder / name


def values(predictions) -> list[float]:
    return predictions["value"] if isinstance(predictions, dict) else [each["value"] for each in predictions]


def loads(ours: servers.Server, peer: servers.Server, body: dict, connections: int, tolerance: float = 1e-9):
    np.testing.assert_allclose(values(ours.predict(body)), values(peer.predict(body)), rtol=tolerance)
    return alternate(partial(ours.load, body, connections), partial(peer.load, body, connections), ROUNDS)


def of(pairs, measure: str, times: float = 1) -> list[tuple[float, float]]:
    return [tuple(times * getattr(load, measure) for load in pair) for pair in pairs]


def cold_start(start, body: dict) -> tuple[float, float]:
    started = time.perf_counter()
    with start() as server:
        server.predict(body)
        taken = time.perf_counter() - started
        time.sleep(2)
        return 1e3 * taken, resident_mib(psutil.Process(server.process.pid))


def against_onnx(folder: Path, store: Path, houses: pd.DataFrame) -> None:
    one = {"rows": houses[:1].to_dict("records")}
    with servers.ours(store) as ours, servers.peer("onnx", folder) as peer:
        pairs = loads(ours, peer, one, 32)
        report("one row, 32 connections; ONNX Runtime", of(pairs, "per_second"), "/s", rate=True)
        report("its p99", of(pairs, "p99", 1e-3), "ms")
        report("one row, 1 connection: median latency", of(loads(ours, peer, one, 1), "median"), "µs")
    starts = partial(servers.ours, store), partial(servers.peer, "onnx", folder)
    pairs = alternate(*(partial(cold_start, start, one) for start in starts), ROUNDS)
    report("start to first answer", [(ours[0], peer[0]) for ours, peer in pairs], "ms")
    report("idle memory", [(ours[1], peer[1]) for ours, peer in pairs], "MiB")


def against_lightgbm(folder: Path) -> None:
    frame = king_county()
    booster, half_width = boosted(frame)
    booster.save_model(folder / "booster.txt")
    (folder / "half_width.txt").write_text(str(half_width))
    one = {"rows": frame[1:2].drop(columns="price").astype({"date": str}).to_dict("records")}
    with servers.ours(store_ours(frame, folder, "auto")) as ours, servers.peer("lightgbm", folder) as peer:
        # Different models cannot agree exactly.
        pairs = of(loads(ours, peer, one, 32, tolerance=0.2), "per_second")
        report("one row, `auto` on King County; LightGBM", pairs, "/s", rate=True)
        two = {"rows": [{name: one["rows"][0][name] for name in ("zipcode", "sqft_living")}]}
        # Given so many blanks the booster's answer is far off, so only the rates are compared.
        pairs = of(alternate(*(partial(server.load, two, 32) for server in (ours, peer)), ROUNDS), "per_second")
        report("one two-fact row, `auto`; LightGBM, given blanks", pairs, "/s", rate=True)


def ceilings(folder: Path, houses: pd.DataFrame) -> None:
    """How far a server that does nothing but HTTP and JSON is ahead of the peer."""
    rows = houses.to_dict("records")
    with servers.ceiling() as ceiling, servers.peer("onnx", folder) as peer:
        for work, body, connections in (
            ("one row, 32 connections", {"rows": rows[:1]}, 32),
            ("one row, 1 connection", {"rows": rows[:1]}, 1),
            ("1,000 rows", {"rows": rows}, 4),
            ("1,000 as columns", {"columns": houses.to_dict("list")}, 4),
        ):
            ceiling.predict(body), peer.predict(body)
            pairs = alternate(*(partial(server.load, body, connections, 2) for server in (ceiling, peer)), 3)
            ratio = np.median([best.per_second / theirs.per_second for best, theirs in pairs])
            print(f"Ceiling, {work}: {ratio:.2f} times the peer.", flush=True)


def sharing(store: Path, houses: pd.DataFrame) -> None:
    one, batch = {"rows": houses[:1].to_dict("records")}, {"rows": houses.to_dict("records") * 200}
    with servers.ours(store, core=None) as server, ThreadPoolExecutor(1) as pool:
        server.predict(batch)
        singles, batches = pool.submit(server.load, one, 1, 5, None), 0
        while not singles.done():
            batches += len(server.predict(batch)) > 0
        print(f"\nBeside {batches} batches of 200,000 rows, single rows had a p99 of {singles.result().p99:,.0f} µs.")
    rates = []
    for workers in ("1", "2"):
        with servers.ours(store, "--workers", workers, core=None) as server:
            server.predict(one)
            time.sleep(2)
            # Batches, so that wrk leaves nearly both cores to the server.
            rates.append([server.load({"rows": batch["rows"][:1000]}, 32, 2, None).per_second for _ in range(ROUNDS)])
    least, most = (figure(end(rates[1]) / np.median(rates[0])) for end in (min, max))
    print(f"Two workers answered {least} to {most} times as many 1,000-row batches as one.")


def main() -> None:
    print(HEADER)
    with tempfile.TemporaryDirectory() as name:
        folder, frame = Path(name), generated(20_000, numbers=4)
        export_onnx(frame, folder)
        store = store_ours(frame, folder, "cubic", "--feature-map", json.dumps(CUBIC))
        houses = generated(1000, numbers=4, seed=1).drop(columns="price")
        against_onnx(folder, store, houses)
        against_lightgbm(folder)
        sharing(store, houses)
        ceilings(folder, houses)
