"""Two models on the same sales."""

from typing import Any

import numpy as np

from ..frozen import Floats
from .bootstrap import Bootstrap, above_median, interval, medians
from .metrics import Losses, defined, from_averages, losses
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
    each = losses(scored.prices, scored.estimates, scored.covered, scored.prices[0])
    *averages, above = bootstrap.averages([*each, above_median(each.relative)])
    return from_averages(Losses(*averages), medians(each.relative, above))
