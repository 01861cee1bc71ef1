"""Two models on the same sales."""

from typing import Any

import numpy as np

from ..frozen import Floats
from .bootstrap import Bootstrap, above_median, interval, medians
from .metrics import defined
from .results import Against, Difference, Moved
from .scored import Scored


@np.errstate(all="ignore")
def contrast(this: Scored, that: Scored, bootstrap: Bootstrap) -> Against:
    """Both get the same weights in a replicate, so what they share of their luck cancels."""
    ours: Any = this.metrics()
    theirs: Any = that.metrics()
    others, difference = _replicates(that, bootstrap), {}
    for name, replicates in _replicates(this, bootstrap).items():
        if ours[name] is None or theirs[name] is None:
            difference[name] = Difference(value=None, low=None, high=None)
        else:
            span = interval(replicates - others[name], len(this.prices))
            difference[name] = Difference(value=defined(ours[name] - theirs[name]), **span)
    amounts = np.abs(this.estimates - that.estimates)
    shares = np.where(amounts == 0, 0.0, amounts / np.abs(that.estimates))
    median, p90, median_amount, p90_amount = np.quantile([shares, amounts], [0.5, 0.9], axis=1).T.ravel().tolist()
    moved = Moved(median=defined(median), p90=defined(p90), median_amount=median_amount, p90_amount=p90_amount)
    return Against(metrics=theirs, difference=difference, moved=moved)


def _replicates(scored: Scored, bootstrap: Bootstrap) -> dict[str, Floats]:
    prices, estimates = scored.prices, scored.estimates
    misses, centred = np.abs(estimates - prices), prices - prices.mean()
    relative = misses / np.abs(prices)
    mse, mae, centre, spread, mape, above, ppe10, msle, coverage = bootstrap.averages(
        [
            np.square(misses),
            misses,
            centred,
            np.square(centred),
            relative,
            above_median(relative, float(np.median(relative))),
            (misses <= 0.1 * np.abs(prices)).astype(float),
            np.square(np.log(estimates / prices)),
            np.zeros(len(prices)) if scored.covered is None else scored.covered.astype(float),
        ]
    )
    return {
        "mse": mse,
        "rmse": np.sqrt(mse),
        "mae": mae,
        "r2": 1 - mse / (spread - np.square(centre)),
        "mape": mape,
        "mdape": medians(relative, above),
        "ppe10": ppe10,
        "rmsle": np.sqrt(msle),
        "coverage": coverage,
    }
