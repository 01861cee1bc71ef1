"""What fitting any feature map gives."""

from dataclasses import dataclass, field

import numpy as np

from ..frozen import Array, ArrayWithGaps, Floats, Frozen, Integers
from ..options import AutoMap, NamedMap
from ..results import Notice
from ..terms.predictor import Predictor
from .ranges import Ranges

# Errors must still be finite when squared and added up.
LARGEST_ESTIMATE = 1e140
# exp() of anything beyond this would overflow once squared in a metric.
LARGEST_LOG = 300.0


class Estimator(Frozen):
    """From raw features to an estimate and its range."""

    predictor: Predictor
    ranges: Ranges
    log_target: bool
    # E[Y | x] over exp(h(x)ᵀw), for a log target, as a piecewise-linear function of σ(x).
    mean_spreads: Array = np.zeros(1)
    mean_factors: Array = np.ones(1)

    def to_target(self, fitted: Floats) -> Floats:
        """From the fitted scale to the target's unit. For a log target this gives the median."""
        return np.exp(np.minimum(fitted, LARGEST_LOG)) if self.log_target else fitted

    def to_mean(self, fitted: Floats, spread: Floats) -> Floats:
        if not self.log_target:
            return fitted
        return self.to_target(fitted) * np.interp(spread, self.mean_spreads, self.mean_factors)


class ShownWeights(Frozen):
    """The intercept, then each term's weights, in the user's own units. NaN is no standard error."""

    values: Array
    std_errors: ArrayWithGaps


@dataclass(frozen=True)
class Fit:
    estimator: Estimator
    feature_map: NamedMap | AutoMap  # with whatever was left to choose, chosen
    # Estimates on the fitted scale, each made without its own unit, for these of `Training.sales`.
    held_out_rows: Integers
    held_out: Floats
    ridge: float | None = None
    shown: ShownWeights | None = None  # None: the predictor's own weights, with no standard errors
    warnings: list[Notice] = field(default_factory=list)
