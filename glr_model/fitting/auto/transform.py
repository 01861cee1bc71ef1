"""Whether to fit the target or its logarithm."""

from dataclasses import replace

import numpy as np

from ...data.sales import Sales
from .additive import Additive
from .recipe import distinct
from .settings import Settings

_SAMPLE_ROWS = 1500


def suits_logarithm(settings: Settings, sales: Sales) -> bool:
    """Yes for a positive target, unless the features clearly add up better in its own unit.

    The logarithm gets the benefit of the doubt, since it can never give a negative price.
    """
    if settings.schema.target.low <= 0 or not settings.intercept:
        return False
    sample = distinct(sales, log_target=False)
    sample = sample.take(sample.sample(_SAMPLE_ROWS, settings.seed))
    plain, logged = (_relative_error(replace(settings, log_target=log, ridge=None), sample) for log in (False, True))
    return bool(np.ptp(sample.target)) and plain > logged * max(0.95 - 2.5 / np.sqrt(len(sample)), 0.4)


def _relative_error(settings: Settings, sales: Sales) -> float:
    """An additive fit's, without the worst tenth, and corrected for the weights that it spent."""
    fit = Additive.learn(settings, distinct(sales, settings.log_target), rough=True)
    estimates = fit.sales.target - fit.residuals
    sales = sales.take(fit.sales.row)
    misses = np.abs(estimates - np.log(sales.target) if settings.log_target else estimates / sales.target - 1)
    usual = np.sort(misses)[: len(misses) - len(misses) // 10]
    return float(usual.mean() / max(1 - fit.freedom / len(sales), 1e-3))
