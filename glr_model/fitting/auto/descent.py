"""Gradient descent on a Gaussian process's marginal likelihood, a few blocks of sales at a time."""

from collections.abc import Callable

import numpy as np
from scipy.linalg import lapack

from ...frozen import Floats


def descend(gradient: Callable[[Floats], Floats], start: Floats, rates: Floats | float, steps: int) -> Floats:
    """Adam, slowing over the second half. A fixed number of steps makes the result a smooth function of the data."""
    position, mean, square = start.copy(), np.zeros_like(start), np.zeros_like(start)
    for step in range(1, steps + 1):
        slope = gradient(position)
        mean += 0.2 * (slope - mean)
        square += 0.05 * (slope * slope - square)
        direction = mean / (1 - 0.8**step) / (np.sqrt(square / (1 - 0.95**step)) + 1e-4)
        position -= rates * min(2 * (1 - step / steps) + 0.05, 1.0) * direction
    return position


def sensitivity(signal: Floats, noise: Floats, residuals: Floats) -> Floats:
    """The derivative of log det K + rᵀK⁻¹r in each entry of K = signal + diag(noise)."""
    factor = lapack.dpotrf(signal + np.diag(noise), lower=True, overwrite_a=True)[0]
    lower = lapack.dpotri(factor, lower=True, overwrite_c=True)[0]
    inverse = lower + lower.T
    inverse[np.diag_indices_from(inverse)] /= 2
    pulls = inverse @ residuals
    return inverse - np.outer(pulls, pulls)
