"""Reading the price index off the first stage's trend."""

import numpy as np

from ...pricing.price_index import LocalIndex, PriceIndex
from .additive import Additive
from .groups import in_name_order, trend_factor
from .settings import Settings

_MOST_LEVELS = 1000
_FEWEST_SALES = 5
# However little the sales show of it, a level may stray from the market by about this share of the noise.
_LEAST_STRAY = 0.03


def learn_index(settings: Settings, additive: Additive) -> PriceIndex | None:
    (trend, weights), sales, weight = additive.part("trend"), additive.sales, additive.weight
    if trend is None:
        return None
    periods = slice(1, trend.periods + 1)
    start = 1 + sum(
        term.width for term in additive.dense.terms[: [term.kind for term in additive.dense.terms].index("trend")]
    )
    root = additive.posterior.root[start:][periods]
    # Trimming makes the residuals look smaller than the noise is, and so do the groups' own weights.
    noise = max(
        additive.posterior.noise, np.average(np.square(additive.residuals) * weight / sales.weight, weights=weight)
    )
    trends = [(grouping.factor, fit) for grouping, fit in additive.groups if grouping.role == "trends"]
    of_sales = np.zeros((len(sales), trend.shapes.shape[1]))
    for factor, fit in trends:
        of_sales += np.vstack([fit.coefficients, of_sales[:1] * 0])[factor.groups]
    average = np.average(of_sales, axis=0, weights=sales.weight)
    market, shapes = (
        weights[periods] + trend.shapes[periods] @ average,
        trend.shapes[periods] - trend.shapes[trend.periods],
    )
    # An amount in the target's own unit is, to first order, that share of the average price.
    level = (
        1.0
        if settings.log_target
        else np.average(sales.target + market[-1] - trend.effect(weights)(sales.inputs), weights=weight)
    )
    if level <= 0 or (not settings.log_target and np.ptp(market) >= level):
        return None
    local = []
    for slot in in_name_order(settings.schema.categorical):
        feature, codes = settings.schema.categorical[slot], sales.inputs.codes[slot]
        counts = np.bincount(codes + 2, minlength=len(feature.levels) + 2)[2:]
        if len(shown := np.flatnonzero(counts >= _FEWEST_SALES)) and len(counts) <= _MOST_LEVELS:
            factor = trend_factor(trend, sales.inputs, slot, np.arange(len(counts)))
            strays = np.vecdot(of_sales - average, trend.shapes[factor.periods])
            fit = factor.fit(additive.residuals + strays, weight, most_penalty=_LEAST_STRAY**-2)
            roots = fit.roots[shown] * np.sqrt(noise) / level
            local.append(LocalIndex(slot=slot, codes=shown, coefficients=fit.coefficients[shown] / level, roots=roots))
    changes = market - market[-1]
    return PriceIndex(
        periods=trend.starts,
        market=changes if settings.log_target else np.log1p(changes / level),
        variances=noise * np.square(root - root[-1]).sum(axis=1) / level**2,
        shapes=shapes,
        local=local,
    )
