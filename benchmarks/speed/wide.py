"""Seconds for each feature through each interface, on short, long and wide tables. There is no peer here."""

import json
import subprocess
import tempfile
from functools import partial
from pathlib import Path

import glr_model
from benchmarks.speed import servers
from benchmarks.speed.sales import CUBIC, generated
from benchmarks.speed.timing import figure, seconds

SHAPES = {
    "10 rows": {"rows": 10, "zips": 2},
    "10,000 rows": {"rows": 10_000},
    "100,000 rows": {"rows": 100_000},
    "1,000,000 rows": {"rows": 1_000_000},
    "10 rows, `auto`": {"rows": 10, "zips": 2},
    "10,000 rows, `auto`": {"rows": 10_000},
    "100,000 rows, `auto`": {"rows": 100_000},
    "10,000 rows, 500 columns": {"rows": 10_000, "numbers": 500},
    "100,000 rows, 30,000 zips": {"rows": 100_000, "zips": 30_000},
}
# Each row asked about is compared with every sale kept, so only this many are asked about.
ASKED_FOR_COMPARABLES = 1000
CANDIDATES = [{"kind": "polynomial", "degree": degree} for degree in (1, 2, 3)]
# name: (operation, file, options)
WORK = {
    "fit": ("fit", "sales", {"target": "price", "feature_map": CUBIC, "comparables": True}),
    "score to CSV": ("predict", "sales", {}),
    "explain": ("predict", "sales", {"explain": True}),
    "comparables": ("predict", "some", {"comparables": 5}),
    "evaluate": ("evaluate", "sales", {}),
    "compare": ("compare", "sales", {"target": "price", "candidates": CANDIDATES}),
}
# An explanation of `auto` takes two estimates for each feature, so it too is asked of some rows only.
AUTO_WORK = {
    "fit": ("fit", "sales", {"target": "price", "comparables": True}),
    "explain": ("predict", "some", {"explain": True}),
}


def as_text(value) -> str:
    return value if isinstance(value, str) else json.dumps(value)


def over_http(server: servers.Server, operation: str, path: Path, options: dict) -> None:
    accept = "text/csv" if operation == "predict" and not options else "application/json"
    form = [part for name, value in options.items() for part in ("--form-string", f"{name}={as_text(value)}")]
    headers = ["-H", f"Authorization: Bearer {servers.KEY}", "-H", f"Accept: {accept}"]
    command = ["curl", "-sSf", "--retry-connrefused", "--retry", "5", *headers, "-F", f"file=@{path}", *form]
    subprocess.run([*command, f"{server.url}/{operation}"], check=True, stdout=subprocess.DEVNULL)


def on_command_line(store: Path, operation: str, path: Path, options: dict) -> None:
    arguments = ["--json"] if operation == "predict" and options else []
    for name, value in options.items():
        arguments += [f"--{name.replace('_', '-')}", *([] if value is True else [as_text(value)])]
    if operation != "compare":
        arguments += ["--store", str(store)]
    subprocess.run(
        [servers.GLR, operation, path, *arguments], check=True, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
    )


def in_python(models: list, operation: str, path: Path, options: dict) -> None:
    if operation == "fit":
        models[:] = [glr_model.fit(path, **options)]
    elif operation == "compare":
        glr_model.compare(path, **options)
    elif operation == "predict" and not options:
        models[0].predict(path).to_csv()
    else:
        getattr(models[0], operation)(path, **options)


def main() -> None:
    print(f"| table | through | {' | '.join(WORK)} | load |\n{'|---' * (len(WORK) + 3)}|")
    with tempfile.TemporaryDirectory() as name, servers.ours(Path(name, "served"), core=None) as server:
        folder, models = Path(name), []
        ways = {
            "Python": partial(in_python, models),
            "HTTP": partial(over_http, server),
            "command line": partial(on_command_line, folder / "store"),
        }
        for index, (shape, size) in enumerate(SHAPES.items()):
            frame = generated(**size)
            frame.to_csv(folder / "sales.csv", index=False)
            frame[:ASKED_FOR_COMPARABLES].to_csv(folder / "some.csv", index=False)
            for way, run in ways.items():
                work = WORK | AUTO_WORK if "auto" in shape else WORK
                calls = [partial(run, verb, folder / f"{file}.csv", options) for verb, file, options in work.values()]
                # The first pass over the first table pays for imports and worker processes.
                times = [list(map(seconds, calls)) for _ in range(1 + (index == 0))][-1]
                load = ""
                if way == "Python":
                    load = figure(seconds(partial(glr_model.Model.from_bytes, models[0].to_bytes())))
                print(f"| {shape} | {way} | {' | '.join(map(figure, times))} | {load} |", flush=True)
    show_help = partial(subprocess.run, [servers.GLR, "--help"], check=True, stdout=subprocess.DEVNULL)
    print(f"\n`glr --help` took {figure(seconds(show_help, 10))} s.")
