"""Seconds for each valuer's feature, on small and large input, in Python, over HTTP and on the command line.

uv run python -m benchmarks.valuing.timings [--rows 20000]
"""

import argparse
import json
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

import glr_model
from benchmarks.speed.timing import figure, seconds
from tests.service.servers import Server
from tests.support import made_up_sales

# Each feature's call and options, and the most rows that it is asked about.
FEATURES = {
    "estimates alone": ("predict", {}, None),
    "`as_of`": ("predict", {"as_of": "2025-01-01"}, None),
    "`confidence`": ("predict", {"confidence": True}, None),
    "`explain`": ("predict", {"explain": True}, 5000),
    "`comparables`": ("predict", {"comparables": 5}, 1000),
    "`history`": ("predict", {"history": True}, 1000),
    "ratio study": ("evaluate", {}, None),
    "`period`, `estimates`": ("evaluate", {"period": "month", "estimates": "assessed"}, None),
}


def town(count: int, seed: int) -> pl.DataFrame:
    random = np.random.default_rng(seed)
    north, east = random.uniform(0, 0.2, (2, count))
    sales = pl.DataFrame(made_up_sales(count, seed)).with_columns(lat=47 + north, long=east - 122)
    return sales.with_columns(price=sales["price"] * np.exp(north))


def flags(options: dict) -> list[str]:
    return [f"--{name.replace('_', '-')}" + ("" if value is True else f"={value}") for name, value in options.items()]


def glr(server: Server, *words) -> None:
    command = [Path(sys.executable).with_name("glr"), *words, "--json", "--store", server.store]
    subprocess.run(command, check=True, capture_output=True)


def three_ways(model: glr_model.Model, server: Server, call: str, options: dict, file: Path) -> list[float]:
    fields = {name: json.dumps(value).strip('"') for name, value in options.items()}
    ways = [
        partial(getattr(model, call), file, **options),
        lambda: server.post(f"/{call}", files={"file": file.read_bytes()}, data=fields).raise_for_status(),
        partial(glr, server, call, file, *flags(options)),
    ]
    return [seconds(way) for way in ways]


def main(most_rows: int, folder: Path) -> None:
    print("| feature | kept sales | rows | Python | HTTP | command line |\n|---|---|---|---|---|---|")
    file = folder / "houses.csv"
    with Server(folder) as server:
        for kept, asked in ((500, 20), (most_rows, most_rows)):
            model = glr_model.fit(town(kept, seed=0), target="price", comparables=True)
            server.put("/models/default/file", content=model.to_bytes()).raise_for_status()
            houses = town(asked, seed=1).with_columns(assessed=pl.col("price").round_sig_figs(1))
            houses[:20].write_csv(file)
            three_ways(model, server, "evaluate", {}, file)
            for name, (call, options, most) in FEATURES.items():
                (rows := houses[:most]).write_csv(file)
                times = " | ".join(map(figure, three_ways(model, server, call, options, file)))
                print(f"| {name} | {kept:,} | {len(rows):,} | {times} |", flush=True)
            ways = [
                partial(model.index, by="zip"),
                lambda: server.get("/models/default/index?by=zip").raise_for_status(),
                partial(glr, server, "index", "--by=zip"),
            ]
            print(f"| index by zip | {kept:,} | | {' | '.join(figure(seconds(way)) for way in ways)} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=20_000)
    with tempfile.TemporaryDirectory() as name:
        main(parser.parse_args().rows, Path(name))
