"""Where a column's values lie, and which of its extremes stand apart from the rest."""

from typing import NamedTuple

import numpy as np

from ...frozen import Floats, Mask

_FEWEST_VALUES = 8
# At each end, at most one value in this many can stand apart.
_TAIL = 40
_SORTED_WHOLE = 20_000


class Extent(NamedTuple):
    low: float
    high: float
    median: float
    body: tuple[float, float]  # `low` and `high` without the extremes that stand apart


def extent(values: Floats) -> Extent:
    """Of known values. An extreme stands apart beyond a gap wider than all the values between the tails.

    Below positive values the gap may be one of ratio, as from 0 or 1 to the smallest house.
    """
    count = len(values)
    tail = 0 if count < _FEWEST_VALUES else max(count // _TAIL, 1 + (count >= 20))
    ordered = _sorted_at_ends_and_middle(values, 2 * tail + 2)
    median = (ordered[(count - 1) // 2] + ordered[count // 2]) / 2
    low, inner_low, inner_high, high = ordered[[0, tail, -1 - tail, -1]].tolist()
    width, body = inner_high - inner_low, [low, high]
    shrink = min(inner_low / inner_high, 1 / 3) if inner_low > 0 else None
    if inner_low - low > width or (shrink and low < shrink * inner_low):
        lows = ordered[: 2 * tail + 2]
        wide = np.diff(lows) > width
        if shrink:
            wide |= (lows[:-1] < shrink * lows[1:]) & (lows[1:] > 0)
        body[0] = _inside_last_gap(lows, wide[:tail], median)
    if high - inner_high > width > 0:
        highs = ordered[-2 * tail - 2 :][::-1]
        body[1] = _inside_last_gap(highs, -np.diff(highs)[:tail] > width, median)
    return Extent(low, high, median, (body[0], body[1]))


def _inside_last_gap(end: Floats, wide: Mask, median: float) -> float:
    """`end` runs inwards from an extreme. A gap must also be far more than a usual step, which spares 0, 1, 2."""
    steps = np.abs(np.diff(end, append=median))
    taken = np.sort(steps[steps > 0])
    steps = steps[: len(wide)]
    # Many different values beyond a gap are a kind of house, such as those with a pool.
    are_few = np.cumsum(steps > 0) <= 3 + len(wide) // 50
    gaps = np.flatnonzero(wide & are_few & (steps > 5 * taken[(len(taken) - 1) // 2]))
    return float(end[gaps[-1] + 1 if len(gaps) else 0])


def _sorted_at_ends_and_middle(values: Floats, end: int) -> Floats:
    if len(values) <= _SORTED_WHOLE:
        return np.sort(values)
    middle = len(values) // 2
    ordered = np.partition(values, middle)
    lower, upper = ordered[:middle], ordered[middle + 1 :]
    lower.partition(end)
    upper.partition(len(upper) - end)
    top = end + int(lower[end:].argmax())
    lower[[top, -1]] = lower[[-1, top]]
    lower[:end].sort()
    upper[-end:].sort()
    return ordered
