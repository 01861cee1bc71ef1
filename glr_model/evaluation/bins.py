"""Held-out errors, averaged over bins of sales. A bin of too few sales is left empty, so that none shows."""

from dataclasses import dataclass
from typing import Annotated, NamedTuple

import numpy as np

from ..frozen import Array, Axes, Floats, Frozen, Integers, Mask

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


class Tallies(Frozen):
    """Bins by the estimate, and by the features in these slots: the most important ones."""

    by_estimate: Annotated[Array, Axes(f"{FIGURES} bins")]
    number_slots: tuple[int, ...]
    by_number: Annotated[Array, Axes(f"numbers {FIGURES} bins")]
    code_slots: tuple[int, ...]
    by_level: Annotated[Array, Axes(f"categories {FIGURES} levels")]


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


def zero_is_apart(lowest_other: Floats, highest: Floats) -> Mask:
    """Whether 0 is further from the other values than they are from each other, as among years of renovation."""
    return (highest > lowest_other) & (lowest_other > highest - lowest_other)


def bin_numbers(values: Floats, ends: tuple[Floats, Floats, Floats], count: int) -> tuple[Integers, Floats]:
    """Each value's bin, and the value held within the ends. Bins widen along a long tail, as of lot sizes."""
    low, middle, high = ends
    held = np.minimum(np.maximum(values, low), high)
    places, span, unit = held - low, high - low, middle - low
    if (skewed := ((span > _SKEW * unit) & (unit > 0))[:, 0]).any():
        places[skewed], span[skewed] = np.log1p(places[skewed] / unit[skewed]), np.log1p((span / unit)[skewed])
    for row in np.flatnonzero(low == 0) if count > 1 else ():
        start = held[row].min(initial=np.inf, where=held[row] > 0)
        if zero_is_apart(start, high[row]):
            width = (high[row] - start) / (count - 1.001)
            places[row], span[row] = np.maximum((held[row] - start) / width + 1.001, 0), count
    places *= (count - 1e-6) / np.maximum(span, 1e-300)
    return np.fmin(places, count).astype(np.intp), held


def roundest(one: float, other: float) -> float:
    """A number of few digits, about midway between two."""
    return round(float(one + other) / 2, -int(np.floor(np.log10(abs(other - one) / 2 or 1))))


def grid_cells(points: Floats, across: int) -> tuple[Integers, Integers]:
    """Each point's cell in a square grid of unit cells, or one past the last; and the cells with enough points."""
    inside = ((points >= 0) & (points < across)).all(axis=0)
    cells = np.where(inside, np.floor(points[0]) * across + np.floor(points[1]), across**2).astype(np.intp)
    return cells, np.flatnonzero(np.bincount(cells)[: across**2] >= FEWEST_SALES)
