"""CPU seconds of an append beside a fit of everything, of `glr check`, and of a fit from many CSV files.

uv run python -m benchmarks.store [--rows 200000]
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import polars as pl

import glr_model
from service.operations import Operations
from service.settings import Settings
from tests.support import made_up_sales

OPTIONS = {"target": "price", "feature_map": "linear"}


def seconds(work: Callable[[], object]) -> str:
    started = time.process_time()
    work()
    return f"{time.process_time() - started:.2f} s"


def main(most_rows: int, folder: Path) -> None:
    sales = pl.DataFrame(made_up_sales(2 * most_rows))
    glr_model.fit(sales[:100], **OPTIONS)
    for rows in (most_rows // 100, most_rows // 10, most_rows):
        operations = Operations(Settings(store=str(folder / f"store-{rows}")))
        operations.fit(sales[: rows - 100], OPTIONS | {"comparables": True})
        append = seconds(partial(operations.fit, sales[rows - 200 : rows], {"append": True}))
        refit = seconds(partial(operations.fit, sales[:rows], OPTIONS | {"comparables": True}))
        print(f"{rows:,} sales: append {append}, fit of everything {refit}, check {seconds(operations.check)}")
    (folder / "sales").mkdir()
    for number, part in enumerate(sales.iter_slices(most_rows // 10)):
        part.write_csv(folder / "sales" / f"{number}.csv")
    print(f"{len(sales):,} sales in 20 CSV files: {seconds(partial(glr_model.fit, folder / 'sales', **OPTIONS))}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=200_000)
    with tempfile.TemporaryDirectory() as name:
        main(parser.parse_args().rows, Path(name))
