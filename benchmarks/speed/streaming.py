"""Twenty million rows in files: time and memory alone, then on a Dask cluster that loses a worker."""

import json
import os
import subprocess
import tempfile
import threading
import time
from pathlib import Path

import numpy as np
import polars as pl
from distributed import LocalCluster

import glr_model
from benchmarks.speed.sales import CUBIC, generated
from benchmarks.speed.servers import GLR

FILES, ROWS_EACH = 20, 1_000_000


def alone(address: str, store: Path, feature_map) -> None:
    command = [GLR, "fit", address, "--target", "price", "--feature-map", json.dumps(feature_map), "--store", store]
    started = time.perf_counter()
    process = subprocess.Popen([*command, "--json"], stdout=subprocess.PIPE)
    card = json.load(process.stdout)
    peak = os.wait4(process.pid, 0)[2].ru_maxrss / 2**10
    print(f"{feature_map['kind']}, {card['n_rows']:,} rows: {time.perf_counter() - started:.0f} s, {peak:,.0f} MiB")


def weights(address: str) -> np.ndarray:
    return np.array([each["weight"] for each in glr_model.fit(address, target="price", feature_map=CUBIC).weights()])


def on_cluster(address: str, expected: np.ndarray, kill_after: float | None = None) -> float:
    settings = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(**settings, silence_logs=50) as cluster, glr_model.cluster(cluster.scheduler_address):
        victim = cluster.workers[0].pid
        if kill_after is not None:
            threading.Timer(kill_after, os.kill, (victim, 9)).start()
        started = time.perf_counter()
        difference = np.abs(weights(address) / expected - 1).max()
        taken = time.perf_counter() - started
        killed = cluster.workers[0].pid != victim
    assert killed == (kill_after is not None) and difference < 1e-9
    print(f"two Dask workers{', one killed midway' * killed}: {taken:.0f} s, weights within {difference:.0e}")
    return taken


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        sales, store = Path(name, "sales"), Path(name, "store")
        sales.mkdir()
        for index in range(FILES):
            columns = generated(ROWS_EACH, seed=index).items()
            pl.DataFrame({name: values.to_numpy() for name, values in columns}).write_parquet(
                sales / f"{index:02}.parquet"
            )
        for feature_map in (CUBIC, {"kind": "auto"}):
            alone(str(sales / "0[01].parquet"), store, feature_map)
        alone(str(sales), store, CUBIC)
        expected = weights(str(sales))
        on_cluster(str(sales), expected, kill_after=on_cluster(str(sales), expected) / 2)
