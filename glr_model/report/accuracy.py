"""Held-out estimates against prices, and the kinds of house on which the model misses most."""

from dataclasses import dataclass

import numpy as np

from ..data.features import Feature
from ..evaluation.bins import Bins
from ..frozen import Floats
from ..model.model import Model

_MOST_SALES_PLOTTED = 2_000
_MOST_WEAK_SPOTS = 8
# A weak spot's miss is this many times the usual, after taking off what luck could add.
_WEAK = 1.3
_LUCK = 2.0
_FEWEST_SALES_JUDGED = 10


@dataclass(frozen=True)
class Agreement:
    """In the target's unit."""

    bands: Floats  # rows: a band's mean estimate, its mean price, and that less and plus a standard deviation
    cloud: Floats  # rows: a cell's estimate, price and number of sales
    sales: Floats | None  # rows: estimate and price of some kept sales, which the fit has seen


@dataclass(frozen=True)
class WeakSpot:
    """Sales at one `level` of a feature, or with a number from `low` to `high`. No feature stands for the estimate."""

    feature: Feature | None
    sales: float
    miss: float
    level: str | None = None
    low: float | None = None
    high: float | None = None


def agreement(model: Model) -> Agreement:
    bins, to_target, cloud = Bins.of(model.figures.by_estimate), model.estimator.to_target, model.figures.cloud
    price, deviation = bins.centre + bins.bias, np.sqrt(np.maximum(bins.mse - np.square(bins.bias), 0))
    sales = None
    if model.kept is not None:
        some = slice(None, None, -(-len(model.kept.prices) // _MOST_SALES_PLOTTED))
        sales = np.array([to_target(model.kept.fitted[some]), model.kept.prices[some]])
    bands = to_target(np.array([bins.centre, price, price - deviation, price + deviation]))
    return Agreement(bands, np.vstack([to_target(cloud[:2]), cloud[2]]), sales)


def usual_miss(model: Model) -> float:
    bins = Bins.of(model.figures.by_estimate)
    return float(bins.miss @ bins.sales / (bins.sales.sum() or 1))


def weak_spots(model: Model) -> list[WeakSpot]:
    """The worst first."""
    figures, schema = model.figures, model.schema
    by_estimate = Bins.of(figures.by_estimate)
    spots = _weak_ends(model, None, by_estimate._replace(centre=model.estimator.to_target(by_estimate.centre)))
    for slot, tally in zip(figures.number_slots, figures.by_number, strict=True):
        spots += _weak_ends(model, schema.numeric[slot], Bins.of(tally))
    for slot, tally in zip(figures.code_slots, figures.by_level, strict=True):
        bins, feature = Bins.of(tally), schema.categorical[slot]
        spots += [
            WeakSpot(feature, bins.sales[index], bins.miss[index], level=feature.levels[bins.position[index]])
            for index in np.flatnonzero(_excess(model, bins.sales, bins.miss) > 0)
        ]
    return sorted(spots, key=lambda spot: -spot.miss)[:_MOST_WEAK_SPOTS]


def _weak_ends(model: Model, feature: Feature | None, bins: Bins) -> list[WeakSpot]:
    """From each end of a number, the run of bins whose miss is most surely high."""
    spots = []
    for step in (1, -1) if len(bins.sales) > 1 else ():
        sales = np.cumsum(bins.sales[::step])[:-1]
        miss = np.cumsum((bins.sales * bins.miss)[::step])[:-1] / sales
        excess = _excess(model, sales, miss)
        if excess[last := excess.argmax()] > 0:
            inside, outside = bins.centre[::step][last : last + 2]
            edge = inside if bins.whole[::step][last] else (inside + outside) / 2
            low, high = (None, edge) if step == 1 else (edge, None)
            spots.append(WeakSpot(feature, sales[last], miss[last], low=low, high=high))
    return spots


def _excess(model: Model, sales: Floats, miss: Floats) -> Floats:
    """Positive for a weak spot. A miss varies by about its own mean, so luck adds that over √(sales sampled)."""
    usual, sampled = usual_miss(model), sales * model.figures.sampled
    return np.where(sampled >= _FEWEST_SALES_JUDGED, miss - usual * (_WEAK + _LUCK / np.sqrt(sampled)), 0.0)
