"""Small statistics of columns, none of which depends on the order of the rows."""

from collections.abc import Iterable

import numpy as np

from ..frozen import Floats, Integers


def fingerprint(columns: Iterable[Floats | Integers]) -> Integers:
    """A hash of each row of some 64-bit columns. Stored models recognise their rows by it: it must not change."""
    first, *others = columns
    state = np.zeros(len(first), dtype=np.uint64)
    for column in (first, *others):
        state ^= column.view(np.uint64)
        # A multiplication carries bits only upwards; the shift brings the high ones down.
        state ^= state >> np.uint64(32)
        state *= np.uint64(0x9E3779B97F4A7C15)
    return state.view(np.int64)


def weighted_median(values: Floats, weight: Floats) -> float:
    """The median that repeating each value `weight` times would give."""
    if weight.min() == weight.max():
        return float(np.median(values))
    order = np.argsort(values)
    below = np.cumsum(weight[order])
    middle = [below.searchsorted(below[-1] / 2, side=side) for side in ("left", "right")]
    return values[order[middle]].mean()


def _ranks(values: Floats) -> Floats:
    """Between 0 and 1, and equal for equal values."""
    _, inverse, counts = np.unique(values, return_inverse=True, return_counts=True)
    return (counts.cumsum() - counts / 2)[inverse] / len(values)


def rank_correlation(x: Floats, y: Floats) -> float:
    x, y = _ranks(x) - 0.5, _ranks(y) - 0.5
    return float(x @ y / (np.sqrt((x @ x) * (y @ y)) or 1.0))
