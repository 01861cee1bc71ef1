"""Checks `compare` against simulations in which the truth is known.

    uv run python benchmarks/bias_variance.py [--auto]

The oracle is brute force: many fresh training sets, each fitted by NumPy alone and scored on fresh points.
"""

import sys
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

import glr_model

PARTS = ("noise", "bias2", "variance")
# A part of the error matters if it is at least this share of the whole.
MATTERS = 0.02


@dataclass(frozen=True)
class World:
    """Features uniform on (−1, 1), and y = η(x) + normal noise."""

    features: int
    eta: Callable
    deviation: float

    def table(self, rows, seed):
        random = np.random.default_rng(seed)
        x = random.uniform(-1, 1, (self.features, rows))
        eta = self.eta(x)
        columns = {f"feature{index}": values for index, values in enumerate(x)}
        return columns | {"eta": eta, "y": eta + random.normal(0, self.deviation, rows)}


WORLDS = {
    "cubic": World(1, lambda x: 8 * x[0] ** 3 - 4 * x[0], 1.0),
    "sine": World(1, lambda x: np.sin(2 * np.pi * x[0]), 0.3),
    "three features": World(3, lambda x: np.sin(3 * x[0]) + 2 * x[1] ** 2 + x[0] * x[2], 0.5),
    "six features": World(6, lambda x: np.exp(x[0]) + np.abs(x[1]) + x[2:].sum(axis=0), 0.5),
}


def polynomials(degrees):
    return [{"kind": "polynomial", "degree": degree} for degree in degrees]


def least_squares(degree):
    def columns(table):
        features = [values for name, values in table.items() if name.startswith("feature")]
        powers = [np.polynomial.legendre.legvander(values, degree)[:, 1:] for values in features]
        return np.column_stack([np.ones(len(table["y"])), *powers])

    return lambda train, test: columns(test) @ np.linalg.lstsq(columns(train), train["y"])[0]


def auto(train, test):
    return glr_model.fit(train, target="y", ignore=["eta"]).predict(test, estimate="mean").value


def brute_force(world, estimate, rows, fits):
    test = world.table(2000, seed=10**6)
    estimates = np.array([estimate(world.table(rows, 10**6 + 1 + seed), test) for seed in range(fits)])
    variance = estimates.var(axis=0, ddof=1).mean()
    bias2 = np.square(estimates.mean(axis=0) - test["eta"]).mean() - variance / fits
    return {"noise": world.deviation**2, "bias2": bias2, "variance": variance}


def by_compare(world, candidates, rows, data_sets):
    """Each candidate's parts, averaged over the data sets."""
    tables = (world.table(rows, seed) for seed in range(data_sets))
    runs = [glr_model.compare(table, target="y", truth="eta", candidates=candidates)["candidates"] for table in tables]
    return [{part: np.mean([each[part] for each in same]) for part in PARTS} for same in zip(*runs, strict=True)]


def ratios(found, true):
    """compare's figure over the brute-force one, for the parts that matter."""
    return {part: found[part] / true[part] for part in PARTS if true[part] >= MATTERS * sum(true.values())}


def degrees_chosen(seeds):
    tables = (WORLDS["cubic"].table(500, seed) for seed in range(seeds))
    candidates = polynomials(range(1, 11))
    return Counter(
        glr_model.compare(each, target="y", truth="eta", candidates=candidates)["best"] + 1 for each in tables
    )


def _report(name, found, true):
    shown = "  ".join(f"{part} {ratio:.2f}" for part, ratio in ratios(found, true).items())
    print(f"{name:28}{shown:48}variance, however small: {found['variance'] / true['variance']:.2f}", flush=True)


def main():
    degrees = range(1, 11)
    print("compare's figure over brute force; 500 rows, averaged over 20 data sets")
    for name, world in WORLDS.items():
        for degree, found in zip(degrees, by_compare(world, polynomials(degrees), 500, 20), strict=True):
            _report(f"{name}, degree {degree}", found, brute_force(world, least_squares(degree), 500, 300))
    print("\nFewer rows; the cubic, averaged over 200 data sets")
    for rows in (30, 60, 125, 250):
        world, degrees = WORLDS["cubic"], (1, 3, 6)
        for degree, found in zip(degrees, by_compare(world, polynomials(degrees), rows, 200), strict=True):
            _report(f"{rows} rows, degree {degree}", found, brute_force(world, least_squares(degree), rows, 1000))
    print("\nDegrees chosen for the noisy cubic, in 100 seeds:", dict(degrees_chosen(100).most_common()))


def main_auto():
    print("compare's figure over brute force; 500 rows, averaged over 10 data sets")
    for name, world in WORLDS.items():
        _report(f"{name}, auto", by_compare(world, ["auto"], 500, 10)[0], brute_force(world, auto, 500, 20))


if __name__ == "__main__":
    (main_auto if "--auto" in sys.argv else main)()
