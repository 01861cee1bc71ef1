"""What ten times the rows costs a named map: uv run python -m benchmarks.scaling [case …]

Each fit runs in a process of its own, from columns in memory. Memory is the rise in the process's peak.
"""

import multiprocessing
import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor

import numpy as np

import glr_model

SIZES = (10_000, 100_000, 1_000_000)
CASES = {
    "cubic": {"feature_map": {"kind": "polynomial", "degree": 3}, "ignore": ["street", "town", "parcel"]},
    "spline": {"feature_map": "spline", "ignore": ["street", "town", "parcel"]},
    "chosen_degree": {"feature_map": "polynomial", "ignore": ["street", "town", "parcel"]},
    "resales": {"feature_map": "linear", "ignore": ["street", "town"], "group": "parcel"},
    "two_wide": {"feature_map": "linear", "ignore": ["parcel"], "types": {"street": "category", "town": "category"}},
}


def sales(count: int) -> dict[str, np.ndarray]:
    random = np.random.default_rng(0)
    table = {name: random.uniform(500, 4000, count) for name in ("sqft", "lot", "garden", "cellar")}
    sizes = {"zip": 70, "street": 5000, "town": 1000, "parcel": 2 * count}
    table |= {name: 10_000 + random.integers(0, size, count) for name, size in sizes.items()}
    return table | {"price": 200 * table["sqft"] + 900 * (table["zip"] % 70) + random.lognormal(11, 0.5, count)}


def measure(case: str, count: int) -> tuple[float, float]:
    """CPU seconds and MiB."""
    glr_model.fit(sales(200), target="price", **CASES[case])
    table = sales(count)
    start, peak = time.process_time(), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    glr_model.fit(table, target="price", **CASES[case])
    return time.process_time() - start, (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - peak) / 1024


if __name__ == "__main__":
    for case in sys.argv[1:] or CASES:
        for count in SIZES:
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
                seconds, memory = process.submit(measure, case, count).result()
            print(f"{case:14} {count:>9,} rows {seconds:7.2f} CPU s {memory:6.0f} MiB", flush=True)
