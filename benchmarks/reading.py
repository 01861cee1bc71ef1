"""How long reading, typing and judging a table takes, against polars.read_csv told the types.

Run: python benchmarks/reading.py
"""

import multiprocessing
import tempfile
import time
import timeit
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl

from glr_model.data.register.prepare import prepare
from glr_model.options import TableOptions

OPTIONS = TableOptions(target="price")


def sales(rows: int, floats: int) -> dict[str, np.ndarray]:
    random = np.random.default_rng(0)
    return {f"v{index}": random.lognormal(5, 1, rows).round(2) for index in range(floats)} | {
        "zip": random.choice([f"{code:05}" for code in range(2100, 2170)], rows),
        "price": random.lognormal(13, 0.5, rows).round(-2),
    }


def twenty_columns(rows: int) -> pl.DataFrame:
    random = np.random.default_rng(1)
    return pl.DataFrame(
        sales(rows, 12)
        | {f"count{index}": random.integers(0, 9, rows) for index in range(3)}
        | {"town": random.choice([f"Town {code}" for code in range(500)], rows)}
        | {"pool": random.choice(["yes", "no"], rows)}
        | {"sold": np.datetime64("2020-01-01") + random.integers(0, 1500, rows)}
    )


def memory(field: str) -> float:
    """In MiB; Linux only."""
    return int(Path("/proc/self/status").read_text().split(f"{field}:")[1].split()[0]) / 1024


def cost(path: Path, schema: pl.Schema | None, separator: str = ",") -> tuple[float, float]:
    """CPU seconds and added peak memory: ours, or with a `schema` those of polars."""
    prepare(path.with_name("warm-up.csv"), OPTIONS, auto=True)
    before, start = memory("VmRSS"), time.process_time()
    if schema is None:
        prepare(path, OPTIONS, auto=True)
    else:
        pl.read_csv(path, schema=schema, separator=separator, decimal_comma=separator == ";")
    return time.process_time() - start, memory("VmHWM") - before


def best_cost(*arguments: object) -> str:
    """Each run has a new process, so that its peak of memory is its own."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as pool:
        seconds, mebibytes = min(pool.submit(cost, *arguments).result() for _ in range(3))
    return f"{seconds:.2f} s, {mebibytes:.0f} MiB"


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "sales.csv")
        twenty_columns(500).write_csv(path.with_name("warm-up.csv"))
        for rows, separator in ((100_000, ","), (1_000_000, ","), (1_000_000, ";")):
            frame = twenty_columns(rows)
            frame.write_csv(path, separator=separator, decimal_comma=separator == ";")
            ours, theirs = best_cost(path, None), best_cost(path, frame.schema, separator)
            print(f"CSV with {separator!r}, {rows:,} × 20: ours {ours}; polars.read_csv {theirs}")
    for rows, floats, repeats in ((500, 4, 500), (1_000_000, 10, 5), (10_000, 498, 3)):
        table = pd.DataFrame(sales(rows, floats))
        read = partial(prepare, table, OPTIONS, auto=True)
        runs = timeit.repeat(read, timer=time.process_time, number=1, repeat=repeats)
        print(f"pandas, {rows:,} × {floats + 2}: {1000 * np.median(runs):.2f} ms")


if __name__ == "__main__":
    main()
