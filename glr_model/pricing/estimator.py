"""From a house's inputs to an estimate and its range."""

from typing import Annotated

import numpy as np

from ..frozen import Array, ArrayWithGaps, Axes, Floats, Frozen
from ..terms.predictor import Predictor
from .completion import Completion
from .ranges import Ranges
from .resales import Resales

# Errors must still be finite when squared and added up.
LARGEST_ESTIMATE = 1e140
# exp() of anything beyond this would overflow once squared in a metric.
LARGEST_LOG = 300.0


class Estimator(Frozen):
    predictor: Predictor
    ranges: Ranges
    log_target: bool
    # E[Y | x] over exp(h(x)ᵀw), for a log target, as a piecewise-linear function of σ(x).
    mean_spreads: Annotated[Array, Axes("spreads")]
    mean_factors: Annotated[Array, Axes("spreads")]
    # The stages before and after h(x)ᵀw, which only `auto` has.
    completion: Completion | None = None
    resales: Resales | None = None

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
