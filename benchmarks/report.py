"""Seconds to draw a model's report, and to describe its form to the page, for a small and a large model."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import glr_model
from service.report import render_report
from tests.service.servers import Server
from tests.support import made_up_sales


def seconds(action, *arguments, **options):
    """The best of three, so without the first call's imports."""
    times = []
    for _ in range(3):
        started = time.perf_counter()
        action(*arguments, **options)
        times.append(time.perf_counter() - started)
    return f"{min(times):.3f}"


def main():
    print("sales", "Python", "HTTP", "command", "form", sep="\t")
    with tempfile.TemporaryDirectory() as folder, Server(Path(folder)) as server:
        for count in (200, 20_000):
            model = glr_model.fit(made_up_sales(count), target="price", comparables=True)
            server.put("/models/default/file", content=model.to_bytes()).raise_for_status()
            command = [Path(sys.executable).with_name("glr"), "report", "--store", server.store]
            print(
                count,
                seconds(render_report, model, "default", 1),
                seconds(lambda: server.get("/models/default/report").raise_for_status()),
                seconds(
                    subprocess.run, [*command, "--output", Path(folder, "r.html")], check=True, capture_output=True
                ),
                seconds(lambda: server.get("/page/form/default").raise_for_status()),
                sep="\t",
            )


if __name__ == "__main__":
    main()
