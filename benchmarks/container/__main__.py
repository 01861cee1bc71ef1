"""Builds the Dockerfile and runs the compose file's services, with no Docker engine.

    sudo -E .venv/bin/python -m benchmarks.container [--keep FOLDER]

Needs Linux, root, Debian's debootstrap, netavark and iproute2, and on PATH conda-forge's buildah, docker-compose,
minio-server and caddy.
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from .buildah import PROJECT, Buildah

TOOLS = ("buildah", "debootstrap", "docker-compose", "minio", "caddy", "ip", "unshare")

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="keep the images here, to reuse the base")
    kept = parser.parse_args().keep
    if missing := [tool for tool in TOOLS if not shutil.which(tool)]:
        parser.error(f"not on PATH: {', '.join(missing)}")
    with tempfile.TemporaryDirectory() as scratch:
        folder = (kept or Path(scratch)).resolve()
        folder.mkdir(exist_ok=True)
        buildah = Buildah(folder)
        buildah.make_base()
        buildah.build()
        # In a network of their own, with only loopback, the servers can listen on 0.0.0.0 and reach nothing.
        command = ["unshare", "--net", sys.executable, "-m", "benchmarks.container.checks", folder]
        outcome = subprocess.run(command, cwd=PROJECT).returncode
        buildah("rm", "--all")
    sys.exit(outcome)
