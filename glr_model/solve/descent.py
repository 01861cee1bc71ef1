"""Gradient descent on a few dozen parameters, a few sales at a time."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import lapack

from ..frozen import Floats

_GRID = 2.0**10


def descend(
    slopes: Callable[[list[Floats]], list[Floats]], start: list[Floats], rates: list[float], steps: int
) -> list[Floats]:
    """Adam, slowing over the second half. A fixed number of steps makes the result a smooth function of the data."""
    positions = [np.array(each, dtype=float) for each in start]
    means, squares = ([np.zeros_like(each) for each in positions] for _ in range(2))
    for step in range(1, steps + 1):
        pace = min(2 * (1 - step / steps) + 0.05, 1.0)
        for position, slope, mean, square, rate in zip(
            positions, slopes(positions), means, squares, rates, strict=True
        ):
            mean += 0.2 * (slope - mean)
            square += 0.05 * (slope * slope - square)
            position -= rate * pace * mean / (1 - 0.8**step) / (np.sqrt(square / (1 - 0.95**step)) + 1e-5)
    return positions


def on_grid(values: NDArray[Any]) -> NDArray[Any]:
    """Values of about unit size, to three places. Descent in single precision magnifies the least difference in what
    it is given, and a change of units must not make one."""
    steps = np.asarray(values * _GRID)
    steps += 1 / np.pi
    np.rint(steps, out=steps)
    steps /= _GRID
    return steps


def singles(values: Floats) -> NDArray[np.float32]:
    return on_grid(values).astype(np.float32, order="C")


def sensitivity(signal: Floats, noise: Floats, residuals: Floats) -> Floats:
    """The derivative of log det K + rᵀK⁻¹r in each entry of K = signal + diag(noise)."""
    factor = lapack.dpotrf(signal + np.diag(noise), lower=True, overwrite_a=True)[0]
    lower = lapack.dpotri(factor, lower=True, overwrite_c=True)[0]
    inverse = lower + lower.T
    inverse[np.diag_indices_from(inverse)] /= 2
    pulls = inverse @ residuals
    return inverse - np.outer(pulls, pulls)
