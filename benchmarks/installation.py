"""Installs the project in new environments, and runs the main job from each, outside the checkout.

    uv run python -m benchmarks.installation [wheel] [git]

`wheel` builds the working tree with uv. `git` gives pip the last commit.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

import httpx2

from tests.service.servers import HOUSE, as_csv
from tests.support import made_up_sales

PROJECT = Path(__file__).resolve().parents[1]
# The made-up prices have 8% noise, so the best possible RMSLE is 0.08.
MOST_RMSLE = 0.09


def install_wheel(folder: Path) -> None:
    subprocess.run(["uv", "build", "--quiet", "--out-dir", folder / "dist", PROJECT], check=True)
    (wheel,) = (folder / "dist").glob("*.whl")
    venv.create(folder / "env")
    subprocess.run(["uv", "pip", "install", "--quiet", "--python", folder / "env/bin/python", wheel], check=True)


def install_from_git(folder: Path) -> None:
    venv.create(folder / "env", with_pip=True)
    pip = [folder / "env/bin/python", "-m", "pip", "install", "--quiet", "--no-compile"]
    subprocess.run([*pip, f"git+{PROJECT.as_uri()}"], cwd=folder, check=True)


def main_job(folder: Path) -> str:
    glr = folder / "env/bin/glr"
    variables = {name: value for name, value in os.environ.items() if not name.startswith(("GLR_", "PYTHON"))}
    there = {"cwd": folder, "env": variables, "text": True}
    (folder / "later.csv").write_bytes(later := as_csv(made_up_sales(1000, seed=1)))

    with subprocess.Popen(
        [glr, "serve", "--demo", "--port=0", "--no-access-log"], stdout=subprocess.PIPE, **there
    ) as server:
        try:
            url = next(line for line in server.stdout if "curl" in line).split()[1].removesuffix("/predict")
            hooks = {"response": [httpx2.Response.raise_for_status]}
            with httpx2.Client(base_url=url, timeout=300, trust_env=False, event_hooks=hooks) as client:
                client.post("/fit", files={"file": as_csv(made_up_sales(1000))}, data={"target": "price"})
                for model in ("default", "demo"):
                    client.post("/predict", json={"model": model, "rows": [HOUSE]})
                metrics = client.post("/evaluate", files={"file": later}).json()["metrics"]
                # These need files that are not Python.
                for path in ("/", "/docs", "/models/default/report"):
                    client.get(path)
        finally:
            server.terminate()

    if json.loads(subprocess.check_output([glr, "evaluate", "later.csv", "--json"], **there))["metrics"] != metrics:
        sys.exit("the command line and the server disagree")
    subprocess.check_output([glr, "compare", "later.csv", "--target=price", "--candidates=linear", "--plot"], **there)
    if metrics["rmsle"] > MOST_RMSLE:
        sys.exit(f"the RMSLE is {metrics['rmsle']:.4f}")
    return f"RMSLE {metrics['rmsle']:.4f}, and {metrics['coverage']:.1%} of prices in their range"


if __name__ == "__main__":
    ways = {"wheel": install_wheel, "git": install_from_git}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("ways", nargs="*", metavar="way", help="default: both")
    chosen = parser.parse_args().ways or list(ways)
    if unknown := set(chosen) - set(ways):
        parser.error(f"there is no way {unknown.pop()!r}")
    for way in chosen:
        with tempfile.TemporaryDirectory() as scratch:
            ways[way](Path(scratch))
            print(f"{way}: {main_job(Path(scratch))}", flush=True)
