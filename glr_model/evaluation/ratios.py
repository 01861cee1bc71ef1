"""The assessors' ratio study. With r = estimate / price, m = median r and worth = (estimate / m + price) / 2:

COD = 100 · mean |r − m| / m                                     how scattered the ratios are
PRD = mean r / (Σ estimate / Σ price)                            above 1 if dear houses get lower ratios
PRB = the slope of (r − m) / m on log₂ worth                     the ratio's change as worth doubles
VEI = 100 · (median r of the dearest − of the cheapest) / m      by worth, in halves, quarters or tenths
MKI = the estimates' concentration index / the prices' Gini      both in order of price; below 1 is regressive
"""

from typing import Any, cast

import numpy as np

from ..data.statistics import median
from ..frozen import Floats, Integers
from .bootstrap import ROUGH, Bootstrap, above_median, interval, medians, quantile
from .metrics import defined
from .results import RatioStudy
from .verdict import EDITION, verdict

_FENCE = 3  # interquartile ranges outside the quartiles
_FEWEST_FOR_VEI = 20


@np.errstate(all="ignore")
def ratio_study(prices: Floats, estimates: Floats, bootstrap: Bootstrap = ROUGH) -> RatioStudy:
    """Every figure is undefined if a price is zero or less."""
    order = np.argsort(prices, kind="stable")
    prices, estimates = prices[order] if prices.min() > 0 else prices * np.nan, estimates[order]
    whole = trimmed = _figures(prices, estimates, bootstrap)
    ratios = estimates / prices
    lower, upper = quantile(ratios, np.array([0.25, 0.75]))
    outlying = (ratios < lower - _FENCE * (upper - lower)) | (ratios > upper + _FENCE * (upper - lower))
    if outlying.any():
        trimmed = _figures(prices[~outlying], estimates[~outlying], bootstrap)
    trimmed = {"n": int(np.count_nonzero(~outlying)), **trimmed}
    return cast(RatioStudy, {**whole, "trimmed": trimmed, "verdict": verdict(trimmed), "standard": EDITION})


def _figures(prices: Floats, estimates: Floats, bootstrap: Bootstrap) -> dict[str, Any]:
    """Of sales in order of price. Each figure is a function of averages, and those are what gets resampled."""
    count, ratios = len(prices), estimates / prices
    middle = median(ratios)
    worth, away = (estimates / middle + prices) / 2, ratios - middle
    doublings = np.log2(worth)
    doublings -= doublings.mean() if np.ptp(doublings) > 1e-12 else np.nan
    cheapest, dearest = _ends(worth)
    columns = {
        "away": away,
        "distance": np.abs(away),
        "estimate": estimates,
        "price": prices,
        "doublings": doublings,
        "doublings²": doublings**2,
        "product": doublings * away,
        "estimate by rank": _covariance_with_rank(estimates),
        "price by rank": _covariance_with_rank(prices),
        "above": above_median(ratios),
        "cheapest above": above_median(ratios, cheapest),
        "dearest above": above_median(ratios, dearest),
    }
    # The sample's own averages come first, and then the replicates'.
    stacked = np.array([*columns.values()])
    mean = dict(zip(columns, np.column_stack([stacked.mean(axis=1), bootstrap.averages(stacked)]), strict=True))
    centre = medians(ratios, mean["above"])
    scale = np.where(centre > 0, centre, np.nan)
    slope = (mean["product"] - mean["doublings"] * mean["away"]) / (mean["doublings²"] - mean["doublings"] ** 2)
    gap = medians(ratios[dearest], mean["dearest above"]) - medians(ratios[cheapest], mean["cheapest above"])
    figures = {
        "median_ratio": centre,
        "cod": 100 * mean["distance"] / scale,
        "prd": (middle + mean["away"]) * mean["price"] / mean["estimate"],
        "prb": slope / scale,
        "vei": 100 * gap / scale * (1 if count >= _FEWEST_FOR_VEI else np.nan),
        "mki": (mean["estimate by rank"] / mean["estimate"]) / (mean["price by rank"] / mean["price"]),
    }
    intervals = {name: interval(values[1:], count) for name, values in figures.items()}
    return {name: defined(values[0]) for name, values in figures.items()} | {"intervals": intervals}


def _ends(worth: Floats) -> tuple[Integers, Integers]:
    count = len(worth)
    parts = min(count, 2 if count <= 50 else 4 if count <= 500 else 10)
    order = np.argsort(worth)
    return order[: -(-count // parts)], order[-(count // parts) :]


def _covariance_with_rank(values: Floats) -> Floats:
    """The column whose average that is. A sale also lifts the rank of every later one, which a replicate must feel."""
    count, centred = len(values), values - values[0]
    centred -= centred.mean()
    lift = -np.cumsum(centred) / count
    return centred * ((np.arange(count) + 0.5) / count - 0.5) + lift - lift.mean()
