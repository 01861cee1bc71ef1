"""Confidence intervals for statistics that are functions of averages, by Rubin's Bayesian bootstrap.

A replicate gives each row a random weight instead of drawing rows, so all replicates are one matrix product.
Many rows are first added up in random bundles, which changes neither the mean nor the variance of an average.
"""

import math
from functools import cached_property, lru_cache
from statistics import NormalDist
from typing import Any

import numpy as np

from ..data.sales import Rows
from ..data.statistics import median
from ..frozen import Floats
from .results import Interval

CONFIDENCE = 0.95
FEWEST_ROWS = 5


class Bootstrap:
    def __init__(self, seed: int, size: int = 1000) -> None:
        """`size` is the number of replicates, and the most bundles."""
        self._seed, self._size = seed, size

    def averages(self, columns: Floats | list[Floats]) -> Floats:
        """Each column's average in each replicate: shape (columns, replicates). The weights are the same for all."""
        count = len(columns[0])
        sums = [np.ones(count), *columns]
        if count > self._size:
            bundle = np.random.default_rng(self._seed).permutation(count) % self._size
            sums = [np.bincount(bundle, column).astype(float) for column in sums]
        totals = np.array(sums) @ self._weights[:count]
        return totals[1:] / totals[0]

    @cached_property
    def _weights(self) -> Floats:
        return np.random.default_rng(self._seed).standard_exponential((self._size, self._size))


# Quick enough to go with every fit.
ROUGH = Bootstrap(seed=0, size=200)


def quantile(values: Floats, share: float | Floats) -> Any:
    """As `np.quantile`, which takes ten times as long to start."""
    return np.interp(share * (len(values) - 1), np.arange(len(values)), np.sort(values))


def above_median(values: Floats, among: Rows = slice(None)) -> Floats:
    """The column whose averages `medians` takes, for the median of `values[among]`."""
    column, signs = np.zeros(len(values)), np.sign(values[among] - median(values[among]))
    column[among] = (signs - signs.mean()) / 2 * len(values) / len(signs)
    return column


def medians(values: Floats, shares_above: Floats) -> Floats:
    """A replicate with more weight above the median has its own that much higher in rank (Woodruff)."""
    return np.interp((0.5 + shares_above) * len(values) - 0.5, np.arange(len(values)), np.sort(values))


def interval(replicates: Floats, rows: int) -> Interval:
    """Percentiles, moved outwards as Student's t would, since few rows understate their own spread."""
    ordered = np.sort(replicates)
    if rows < FEWEST_ROWS or not (math.isfinite(ordered[0]) and math.isfinite(ordered[-1])):
        return Interval(low=None, high=None)
    beyond = int(_tail(rows) * len(ordered))
    return Interval(low=float(ordered[beyond]), high=float(ordered[-1 - beyond]))


@lru_cache(64)
def _tail(rows: int) -> float:
    # Fisher's series for the t quantile, which spares every fit the import of SciPy's special functions.
    z, freedom = NormalDist().inv_cdf((1 - CONFIDENCE) / 2), rows - 1
    t = z + (z**3 + z) / (4 * freedom) + (5 * z**5 + 16 * z**3 + 3 * z) / (96 * freedom**2)
    return NormalDist().cdf(t * math.sqrt((rows + 1) / freedom))
