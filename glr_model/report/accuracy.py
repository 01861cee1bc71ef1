"""Held-out estimates against prices, and the kinds of house on which the model misses most."""

from dataclasses import dataclass

import numpy as np

from ..evaluation.bins import Bins
from ..evaluation.weak_spots import WeakSpots
from ..frozen import Floats
from ..model.model import Model

_MOST_SALES_PLOTTED = 2_000


@dataclass(frozen=True)
class Agreement:
    """In the target's unit."""

    bands: Floats  # rows: a band's mean estimate, its mean price, and that less and plus a standard deviation
    cloud: Floats  # rows: a cell's estimate, price and number of sales
    sales: Floats | None  # rows: estimate and price of some kept sales, which the fit has seen


def agreement(model: Model) -> Agreement:
    bins, to_target, cloud = Bins.of(model.figures.tallies.by_estimate), model.estimator.to_target, model.figures.cloud
    price, deviation = bins.centre + bins.bias, np.sqrt(np.maximum(bins.mse - np.square(bins.bias), 0))
    sales = None
    if model.kept is not None:
        some = slice(None, None, -(-len(model.kept.prices) // _MOST_SALES_PLOTTED))
        sales = np.array([to_target(model.kept.fitted[some]), model.kept.prices[some]])
    bands = to_target(np.array([bins.centre, price, price - deviation, price + deviation]))
    return Agreement(bands, np.vstack([to_target(cloud[:2]), cloud[2]]), sales)


def weak_spots(model: Model) -> WeakSpots:
    """A model that was fitted in format 1 has only what its bins suggest."""
    figures = model.figures
    return figures.weak_spots or WeakSpots.suggested(model.schema, model.estimator, figures.tallies, figures.sampled)
