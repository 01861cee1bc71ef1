"""Held-out errors, averaged over bins of sales. A bin of too few sales is left empty, so that none shows."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..frozen import Floats, Integers, Mask

FEWEST_SALES = 5
_SKEW = 8


class Bins(NamedTuple):
    """One feature's bins, those that are not empty."""

    position: Integers
    sales: Floats  # how many of the table's sales the bin stands for
    centre: Floats  # the mean of the binned value
    bias: Floats  # the mean of price − estimate, on the fitted scale
    mse: Floats  # the mean square of that
    miss: Floats  # the mean of `Errors.miss`

    @classmethod
    def of(cls, tally: Floats) -> "Bins":
        """From one feature's part of `Errors.tally`."""
        filled = np.flatnonzero(tally[0] > 0)
        return cls(filled, *tally[:, filled])

    @property
    def whole(self) -> Mask:
        """Which seem to hold a single whole number, such as a count of rooms."""
        return np.isclose(self.centre, self.centre.round(), rtol=1e-11, atol=0)


FIGURES = len(Bins._fields) - 1


@dataclass(frozen=True)
class Errors:
    """Those of a sample of held-out sales."""

    weight: Floats
    error: Floats  # price − estimate, on the fitted scale
    miss: Floats  # |estimate − price| / price, at most 1; not divided where some target is not positive

    def tally(self, index: Integers, values: Floats | Integers, count: int) -> Floats:
        """Shape (features, FIGURES, count), from two of shape (features, n). Bin `count` is for the unknown."""
        features, weight = len(index), self.weight
        flat, size = (index + (count + 1) * np.arange(features)[:, None]).ravel(), features * (count + 1)
        amounts = np.empty((FIGURES, *index.shape))
        amounts[0], amounts[1], amounts[2] = weight, weight * values, weight * self.error
        amounts[3], amounts[4] = weight * np.square(self.error), weight * self.miss
        totals = np.array([np.bincount(flat, amount.ravel(), size) for amount in amounts], dtype=np.float64)
        totals[1:] /= totals[0]
        totals[:, (np.bincount(flat, minlength=size) < FEWEST_SALES) | ~np.isfinite(totals).all(axis=0)] = 0
        return totals.reshape(FIGURES, features, count + 1)[..., :count].transpose(1, 0, 2)


def trimmed_ends(values: Floats) -> tuple[Floats, Floats, Floats]:
    """Each row's fifth lowest, middle and fifth highest known value, as columns."""
    ordered = np.sort(values, axis=1)
    last = np.maximum(np.count_nonzero(ordered == ordered, axis=1) - 1, 0)
    inset = np.minimum(FEWEST_SALES - 1, last // 2)
    low, middle, high = ordered[np.arange(len(values)), [inset, last // 2, last - inset]][..., None]
    return low, middle, high


def bin_numbers(values: Floats, ends: tuple[Floats, Floats, Floats], count: int) -> tuple[Integers, Floats]:
    """Each value's bin, and the value held within the ends. Bins widen along a long tail, as of lot sizes."""
    low, middle, high = ends
    held = np.minimum(np.maximum(values, low), high)
    places, span, unit = held - low, high - low, middle - low
    if (skewed := ((span > _SKEW * unit) & (unit > 0))[:, 0]).any():
        places[skewed], span[skewed] = np.log1p(places[skewed] / unit[skewed]), np.log1p((span / unit)[skewed])
    places *= (count - 1e-6) / np.maximum(span, 1e-300)
    return np.fmin(places, count).astype(np.intp), held
