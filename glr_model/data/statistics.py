"""Small statistics of columns, none of which depends on the order of the rows."""

from collections.abc import Iterable

import numpy as np

from ..frozen import Floats, Integers

_IN_CACHE = 2**14
_HALF, _GOLDEN = np.uint64(32), np.uint64(0x9E3779B97F4A7C15)


def fingerprint(columns: Iterable[Floats | Integers]) -> Integers:
    """A hash of each row of some 64-bit columns. Stored models recognise their rows by it: it must not change."""
    bits = [column.view(np.uint64) for column in columns]
    hashes = np.zeros(len(bits[0]), dtype=np.uint64)
    for start in range(0, len(hashes), _IN_CACHE):
        state = hashes[start : start + _IN_CACHE]
        for column in bits:
            state ^= column[start : start + _IN_CACHE]
            # A multiplication carries bits only upwards; the shift brings the high ones down.
            state ^= state >> _HALF
            state *= _GOLDEN
    return hashes.view(np.int64)


def first_positions(labels: Integers) -> Integers:
    """Where each of some small whole numbers first occurs, in their order: `np.unique`'s index, with no sort."""
    first = np.full(labels.max(initial=0) + 1, len(labels))
    np.minimum.at(first, labels, np.arange(len(labels)))
    return first[first < len(labels)]


def median(values: Floats) -> float:
    """As `np.median`, which is several times slower at any size."""
    middle = len(values) // 2
    parted = np.partition(values, middle)
    # NaN sorts last.
    if np.isnan(parted[middle:].max()):
        return np.nan
    return float(parted[middle] if len(values) % 2 else (parted[:middle].max() + parted[middle]) / 2)


def weighted_median(values: Floats, weight: Floats) -> float:
    """The median that repeating each value `weight` times would give."""
    if weight.min() == weight.max():
        return median(values)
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
