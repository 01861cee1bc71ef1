"""How far estimates are from prices."""

import math

import numpy as np

from ..data.sales import weighted_median
from ..frozen import Floats, Mask
from ..results import Metrics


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
        return Metrics(
            n=0, mse=None, rmse=None, mae=None, r2=None, mape=None, mdape=None, ppe10=None, rmsle=None, coverage=None
        )  # fmt: skip
    weight = np.ones(len(prices)) if weight is None else weight
    shares = weight / weight.sum()
    misses, sizes = np.abs(estimates - prices), np.abs(prices)
    relative = misses / sizes
    mse = np.square(misses) @ shares
    varies = prices.min() < prices.max()
    positive = prices.min() > 0 and estimates.min() > 0
    return Metrics(
        n=len(prices),
        mse=defined(mse),
        rmse=defined(np.sqrt(mse)),
        mae=defined(misses @ shares),
        r2=defined(1 - mse / (np.square(prices - prices @ shares) @ shares)) if varies else None,
        mape=defined(relative @ shares),
        mdape=defined(weighted_median(relative, weight)) if sizes.min() > 0 else None,
        ppe10=_share(misses <= 0.1 * sizes, weight),
        rmsle=defined(np.sqrt(np.square(np.log(estimates / prices)) @ shares)) if positive else None,
        coverage=None if covered is None else _share(covered, weight),
    )


def _share(chosen: Mask, weight: Floats) -> float:
    return min(float(chosen @ weight / weight.sum()), 1.0)
