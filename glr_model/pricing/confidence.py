"""How sure an estimate is, in lenders' terms. A row's error is its σ times a held-out score, of either sign."""

import numpy as np

from ..frozen import Floats
from .ranges import Ranges

_FEWEST_SCORES = 9
# The prices, as multiples of the estimate, of which it is within 10%.
_CLOSE = np.array([[1 / 1.1], [1 / 0.9]])


@np.errstate(all="ignore")
def confidence(
    ranges: Ranges, log_target: bool, fitted: Floats, spread: Floats, doubt: Floats | float, value: Floats
) -> tuple[Floats, Floats]:
    """The forecast standard deviation of log(price / value), and the chance that `value` is within 10%.

    `doubt` is the variance that a row's warnings add.
    """
    count = int(ranges.ranks[-1]) if len(ranges.ranks) else 0
    if count < _FEWEST_SCORES:
        return np.full(len(value), np.nan), np.full(len(value), np.nan)
    scores, shares = np.append(0.0, ranges.scores), np.append(0.0, ranges.ranks / (count + 1))
    deviation = np.sqrt(np.square(np.interp(np.arange(1, count + 1), ranges.ranks, ranges.scores)).mean())
    cores = spread * np.interp(fitted, ranges.estimates, ranges.cores)
    spread, cores = np.sqrt(np.square([spread, cores]) + doubt / (deviation**2 or 1.0))
    value = np.where(value > 0, value, np.nan)
    ends = ((np.log(value * _CLOSE) if log_target else value * _CLOSE) - fitted) / cores
    lower, upper = np.sign(ends) * np.interp(np.abs(ends), scores, shares) / 2
    # An error in the target's unit is, to first order, that share of the estimate.
    fsd = deviation * (spread if log_target else spread / value)
    return fsd, upper - lower
