"""Our speed beside the peers', on the same work in the same run.

uv run --group benchmarks python -m benchmarks.speed [serving] [library] [auto] [batches] [wide] [streaming]
"""

import argparse
import subprocess
import sys
from importlib import import_module

PARTS = ("serving", "library", "auto", "batches", "wide", "streaming")

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", metavar="part", help="default: the first four, which have peers")
    parts = parser.parse_args().parts or PARTS[:4]
    if unknown := set(parts) - set(PARTS):
        parser.error(f"there is no part {unknown.pop()!r}")
    if len(parts) == 1:
        print(f"\n## {parts[0]}\n", flush=True)
        import_module(f"benchmarks.speed.{parts[0]}").main()
    else:
        # A process each, since a child's peak memory starts from that of its parent.
        for part in parts:
            subprocess.run([sys.executable, "-m", "benchmarks.speed", part], check=True)
