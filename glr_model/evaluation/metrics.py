"""How far estimates are from prices."""

import math
from typing import Any, NamedTuple, cast

import numpy as np

from ..data.statistics import weighted_median
from ..frozen import Floats, Mask
from ..parallel import slices
from ..results import Metrics

_IN_CACHE = 8192


def defined(value: float) -> float | None:
    """JSON has no NaN or infinity: an undefined figure is null."""
    return float(value) if math.isfinite(value) else None


@np.errstate(all="ignore")
def metrics(prices: Floats, estimates: Floats, covered: Mask | None = None, weight: Floats | None = None) -> Metrics:
    """`covered` says whether each range held its price.

    Percentage errors are undefined if any price is zero, and `rmsle` if any price or estimate is not positive:
    dropping such rows would leave out the worst misses.
    """
    if not len(prices):
        return cast(Metrics, dict.fromkeys(Metrics.__annotations__) | {"n": 0})
    weight = np.ones(len(prices)) if weight is None else weight
    relative, totals = np.empty(len(prices)), np.zeros(len(Losses._fields))
    for rows in slices(len(prices), _IN_CACHE):
        each = losses(prices[rows], estimates[rows], None if covered is None else covered[rows], prices[0])
        relative[rows] = each.relative
        totals += np.array(each) @ weight[rows]
    median = weighted_median(relative, weight) if prices.all() else np.nan
    figures = from_averages(Losses(*totals / weight.sum()), median)
    return cast(Metrics, {"n": len(prices)} | {name: defined(value) for name, value in figures.items()})


class Losses(NamedTuple):
    """Of each sale, or averaged. Every metric but the median error is a function of the averages."""

    miss: Any
    squared: Any
    relative: Any
    close: Any
    log_squared: Any
    covered: Any
    centred: Any  # the price less the origin, one of them, so that prices which are all equal vary by exactly nothing
    centred_squared: Any


def losses(prices: Floats, estimates: Floats, covered: Mask | None, origin: float) -> Losses:
    miss, size, centred = np.abs(estimates - prices), np.abs(prices), prices - origin
    undefined = np.broadcast_to(np.nan, len(prices))
    logs = np.log(estimates / prices) if prices.min() > 0 else undefined
    held = undefined if covered is None else covered
    return Losses(miss, miss**2, miss / size, miss <= 0.1 * size, logs**2, held, centred, centred**2)


def from_averages(mean: Losses, median_relative: Any) -> dict[str, Any]:
    return {
        "mse": mean.squared,
        "rmse": np.sqrt(mean.squared),
        "mae": mean.miss,
        "r2": 1 - mean.squared / (mean.centred_squared - mean.centred**2),
        "mape": mean.relative,
        "mdape": median_relative,
        "ppe10": np.minimum(mean.close, 1),
        "rmsle": np.sqrt(mean.log_squared),
        "coverage": np.minimum(mean.covered, 1),
    }
