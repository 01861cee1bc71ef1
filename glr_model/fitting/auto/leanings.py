"""Which numbers plainly move the price one way, so that the model can be held to that unasked."""

import numpy as np

from ...data.sales import Inputs
from ...frozen import Floats
from ...solve.penalised import Posterior
from ...terms import Curves

# In standard errors of a curve's slope.
_SURE = 4.0
# Of a curve's variation, and of the houses: what may go the other way.
_CURVE_AGAINST, _HOUSES_AGAINST = 0.1, 0.1
_MODIFIERS = 8
_MOST_SALES = 20_000


def leanings(
    curves: Curves, posterior: Posterior, inputs: Inputs, estimates: Floats, residuals: Floats
) -> dict[int, int]:
    """By slot, 1 or −1. The curves' weights come first in `posterior`, after the constant.

    A number qualifies if its curve surely slopes, hardly turns back, and keeps its sign for nearly every house when
    its slope is allowed to vary with the other strong numbers and with the estimate.
    """
    if not curves.slots:
        return {}
    some = slice(None, None, len(inputs) // _MOST_SALES + 1)
    weights, root, residuals = posterior.weights[1:], posterior.root[1:], residuals[some]
    warps = curves.by_feature(np.concatenate([scale.warp for scale in curves.scales]))(inputs.take(some))
    contrasts = [scale.shares * scale.warp for scale in curves.scales]
    slopes = np.array([contrast @ weights[span] for contrast, span in zip(contrasts, curves.spans, strict=True)])
    strongest = np.argsort(-np.abs(slopes), kind="stable")[:_MODIFIERS]
    level = (estimates[some] - estimates[some].mean()) / (estimates[some].std() or 1.0)
    found = {}
    for index, (slot, span, scale) in enumerate(zip(curves.slots, curves.spans, curves.scales, strict=True)):
        sign, error = np.sign(slopes[index]), np.sqrt(posterior.noise) * np.linalg.norm(contrasts[index] @ root[span])
        steps = sign * np.diff(weights[span]) * np.minimum(np.cumsum(scale.shares), 1 - np.cumsum(scale.shares))[:-1]
        if abs(slopes[index]) <= _SURE * error or -steps[steps < 0].sum() > _CURVE_AGAINST * np.abs(steps).sum():
            continue
        modifiers = np.vstack([warps[strongest[strongest != index]], level])
        if (
            np.mean(sign * (slopes[index] + _changes_of_slope(warps[index], modifiers, residuals)) < 0)
            <= _HOUSES_AGAINST
        ):
            found[slot] = int(sign)
    return found


def _changes_of_slope(warp: Floats, modifiers: Floats, residuals: Floats) -> Floats:
    """For each house, by regression on the products, less what luck alone would give."""
    products = modifiers * warp
    products -= products.mean(axis=1, keepdims=True)
    moments = products @ residuals
    coefficients = np.linalg.solve(products @ products.T + 1e-3 * len(warp) * np.eye(len(products)), moments)
    luck = len(products) * np.var(residuals) / (coefficients @ moments + 1e-300)
    return max(1 - 2 * luck, 0) * coefficients @ modifiers
