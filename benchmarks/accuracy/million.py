"""What `auto` costs on King County's sales, and on a million rows made by resampling and jittering them."""

import resource
import time
import timeit

import numpy as np

import glr_model
from benchmarks.accuracy.splits import MARKETS, read


def million() -> None:
    sales, random = read(MARKETS[0]), np.random.default_rng(0)
    print("| rows | CPU seconds to fit | peak MiB | µs to predict one row |\n| --- | --- | --- | --- |")
    for count in (len(sales), 100_000, 1_000_000):
        table = sales.sample(count, replace=count > len(sales), random_state=0)
        table["price"] *= np.exp(random.normal(0, 0.05, count))
        table[["lat", "long"]] += random.normal(0, 0.002, (count, 2))
        started = time.process_time()
        model = glr_model.fit(table, target="price")
        seconds, peak = time.process_time() - started, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        print(f"| {count:,} | {seconds:.1f} | {peak:,.0f} | {_latency(model) * 1e6:.0f} |", flush=True)


def _latency(model: glr_model.Model) -> float:
    rows = model.row_schema()["examples"][:1]
    return np.median(timeit.repeat(lambda: model.predict(rows), number=1, repeat=2000))
