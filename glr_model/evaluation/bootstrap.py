"""Confidence intervals for statistics that are functions of averages, by Rubin's Bayesian bootstrap.

A replicate gives each row a random weight instead of drawing rows, so all replicates are one matrix product.
Many rows are first added up in random bundles, which changes neither the mean nor the variance of an average.
"""

import math
from functools import cached_property

import numpy as np

from ..frozen import Floats
from .metrics import defined
from .results import Interval

CONFIDENCE = 0.95
FEWEST_ROWS = 5
_REPLICATES = 1000
_MOST_BUNDLES = 1000


class Bootstrap:
    def __init__(self, seed: int) -> None:
        self._seed = seed

    def averages(self, columns: list[Floats]) -> Floats:
        """Each column's average in each replicate: shape (columns, replicates). The weights are the same for all."""
        count = len(columns[0])
        sums = [np.ones(count), *columns]
        if count > _MOST_BUNDLES:
            bundle = np.random.default_rng(self._seed).permutation(count) % _MOST_BUNDLES
            sums = [np.bincount(bundle, column).astype(float) for column in sums]
        totals = np.array(sums) @ self._weights[:count]
        return totals[1:] / totals[0]

    @cached_property
    def _weights(self) -> Floats:
        return np.random.default_rng(self._seed).standard_exponential((_MOST_BUNDLES, _REPLICATES))


def above_median(values: Floats, median: float) -> Floats:
    """The column whose averages `medians` takes."""
    signs = np.sign(values - median)
    return (signs - signs.mean()) / 2


def medians(values: Floats, shares_above: Floats) -> Floats:
    """A replicate with more weight above the median has its own that much higher in rank (Woodruff)."""
    return np.interp((0.5 + shares_above) * len(values) - 0.5, np.arange(len(values)), np.sort(values))


def interval(replicates: Floats, rows: int) -> Interval:
    """Percentiles, moved outwards as Student's t would, since few rows understate their own spread."""
    from scipy.special import ndtr, stdtrit

    ordered = np.sort(replicates)
    if rows < FEWEST_ROWS or not (math.isfinite(ordered[0]) and math.isfinite(ordered[-1])):
        return Interval(low=None, high=None)
    tail = ndtr(stdtrit(rows - 1, (1 - CONFIDENCE) / 2) * math.sqrt((rows + 1) / (rows - 1)))
    beyond = int(tail * len(ordered))
    return Interval(low=defined(ordered[beyond]), high=defined(ordered[-1 - beyond]))
