"""Whether the service keeps its promises when killed, among greedy callers, and over a long run. Linux only.

    uv run python -m benchmarks.endurance kills [--count 100] [--replicas]
    uv run python -m benchmarks.endurance greed [CALL ...]
    uv run python -m benchmarks.endurance soak [--seconds 600] [--rate 100] [--rows 20000] [--replicas]

--replicas runs two servers on one S3 store, which needs conda-forge's minio-server on PATH.
"""

import argparse
import os
import random
import sys

from . import greed, kills, soak
from .fleet import Fleet

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("trial", choices=["kills", "greed", "soak"])
    parser.add_argument("calls", nargs="*", help="the greedy calls to make. Default: all")
    parser.add_argument("--replicas", action="store_true")
    parser.add_argument("--count", type=int, default=100, help="kills")
    parser.add_argument("--seconds", type=int, default=600, help="the soak's length")
    parser.add_argument("--rate", type=int, default=100, help="the soak's requests a second")
    parser.add_argument("--rows", type=int, default=20_000, help="the size of the soak's fits")
    parser.add_argument("--seed", type=int, default=0)
    asked = parser.parse_args()
    chance = random.Random(asked.seed)

    if asked.trial == "kills":
        with Fleet(asked.replicas, workers=1) as fleet:
            faults = kills.run(fleet, asked.count, chance)
    elif asked.trial == "greed":
        with Fleet(asked.replicas, workers=1) as fleet:
            faults = greed.run(fleet, asked.calls)
    else:
        with Fleet(asked.replicas, workers=2) as fleet:
            faults = soak.run(fleet, asked.seconds, asked.rate, asked.rows)
    print(f"load average over the last five minutes: {os.getloadavg()[1]:.1f} on {os.cpu_count()} cores")
    for fault in faults[:20]:
        print(f"FAILED  {fault}")
    print(f"{len(faults):,} faults" if faults else "no faults")
    sys.exit(bool(faults))
