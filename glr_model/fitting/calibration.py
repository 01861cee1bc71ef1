"""From a fit's held-out errors to its ranges and its means."""

import numpy as np

from ..data.sales import Sales, Training
from ..data.statistics import first_positions
from ..frozen import Floats, Mask
from ..options import AutoMap
from ..pricing.estimator import LARGEST_LOG, Estimator
from ..pricing.ranges import Ranges, Remoteness
from ..terms.location import Plane
from .fit_result import Fit

_MOST_PLACES = 3000


def calibrate(fit: Fit, training: Training, in_sample: Floats | None = None) -> Estimator:
    """`in_sample` are the fit's estimates of the training sales, on the fitted scale, if they are at hand."""
    sales = training.sales
    estimates, errors = _held_out(fit, sales)
    ranges = Ranges.calibrate(estimates, errors)
    if isinstance(fit.feature_map, AutoMap) and (plane := Plane.learn(training.schema, sales.inputs)):
        places = sales.inputs.take(sales.order[:: len(sales) // _MOST_PLACES + 1])
        ranges = ranges.model_copy(update={"remoteness": Remoteness.learn(plane, places, fit.predictor)})
    spreads, factors = np.zeros(1), np.ones(1)
    if fit.log_target and isinstance(fit.feature_map, AutoMap) and len(errors):
        spreads, factors = _lognormal_means(ranges, estimates, errors, fit.is_directed)
    elif fit.log_target:
        # Duan's smearing estimate, which is the textbook's.
        in_sample = fit.predictor(sales.inputs) if in_sample is None else in_sample
        residuals = np.minimum(np.log(sales.target) - in_sample, LARGEST_LOG)
        factors = factors * np.average(np.exp(residuals), weights=sales.weight)
    return Estimator(
        predictor=fit.predictor,
        ranges=ranges,
        log_target=fit.log_target,
        mean_spreads=spreads,
        mean_factors=factors,
        completion=fit.completion,
        resales=fit.resales,
    )


def held_out_covered(fit: Fit, sales: Sales, level: float) -> Mask | None:
    """Whether each held-out price is in a range that was calibrated without it: on the other half of the units."""
    rows, estimates = fit.held_out_rows, fit.held_out
    unit = np.unique(sales.unit[rows], return_inverse=True)[1]
    first = first_positions(unit)
    errors, covered = _errors(fit, sales), np.empty(len(rows), dtype=bool)
    for half in (0, 1):
        others, tested = first[1 - half :: 2], np.flatnonzero(unit % 2 == half)
        ranges = Ranges.calibrate(estimates[others], errors[others], with_cores=False)
        if (score := ranges.score(level)) is None:
            return None
        covered[tested] = np.abs(errors[tested]) <= score * ranges.usual_spread(estimates[tested])
    return covered


def _errors(fit: Fit, sales: Sales) -> Floats:
    return sales.on_scale(fit.log_target).target[fit.held_out_rows] - fit.held_out


def _held_out(fit: Fit, sales: Sales) -> tuple[Floats, Floats]:
    """One estimate and its error for each unit."""
    first = sales.first_of_each_unit(fit.held_out_rows)
    return fit.held_out[first], _errors(fit, sales)[first]


def _lognormal_means(ranges: Ranges, estimates: Floats, errors: Floats, is_directed: bool) -> tuple[Floats, Floats]:
    """mean / median = 1 + c·σ², as for a lognormal price, with c such that the held-out totals agree."""
    spreads = ranges.usual_spread(estimates)
    shares = np.exp(estimates - estimates.max())
    shares /= shares.sum()
    # A freak sale must not move every mean, nor a handful of sales outvote the lognormal's own figure.
    errors = np.clip(errors, -8 * spreads, np.minimum(8 * spreads, 5.0))
    belief = len(errors) / (len(errors) + 200)
    excess = belief * (shares @ np.expm1(errors)) + (1 - belief) * np.var(errors) / 2
    if is_directed:
        # A factor that followed σ could fall faster than the median rises, and take the mean the wrong way.
        return np.zeros(1), np.array([max(1 + excess, 0.5)])
    relative = ranges.spreads / spreads.max()
    factors = 1 + excess * np.square(np.sort(relative)) / (shares @ np.square(spreads / spreads.max()))
    return np.sort(ranges.spreads), np.maximum(factors, 0.5)
