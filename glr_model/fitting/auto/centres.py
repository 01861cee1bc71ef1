"""Where bumps go, and the prior that makes their sum a Gaussian process."""

import numpy as np
from scipy.linalg import cholesky, lapack

from ...frozen import Floats
from ...terms.bumps import Bumps
from .design import Shape

_ROUNDS = 3
_ROWS_AVERAGED = 5000
_STEPS = 2.0**16
# Keeps the weights of centres that nearly coincide from growing large and cancelling.
_JITTER = 1e-4


def whole_centres(points: Floats, count: int, seed: int) -> Floats:
    """k-means, for points (axes, n) of whole numbers. In those, distances are exact, and so ties are too."""
    distinct = points[:, np.sort(np.unique(points, axis=1, return_index=True)[1])]
    if distinct.shape[1] <= count:
        return distinct
    centres = distinct[:, np.random.default_rng(seed).permutation(distinct.shape[1])[:count]]
    for _ in range(_ROUNDS):
        nearest = Bumps(centres, smooth=False, softening=0.0).nearest(points)
        sizes = np.bincount(nearest, minlength=count)
        sums = np.array([np.bincount(nearest, axis, count) for axis in points])
        centres = np.where(sizes > 0, np.rint(sums / np.maximum(sizes, 1)), centres)
    return centres


def centres_among(points: Floats, count: int, seed: int) -> Floats:
    """At most `count` centres that follow the points."""
    return whole_centres(np.rint(points * _STEPS), count, seed) / _STEPS


def average_heights(bumps: Bumps, points: Floats) -> Floats:
    """Broad bumps are nearly constant; taking that constant away saves digits in their Gram matrix."""
    return bumps.columns(points[:, :: points.shape[1] // _ROWS_AVERAGED + 1]).mean(axis=1)


def process_shape(family: str, bumps: Bumps, centres: Floats, strength: float) -> Shape:
    """Weights of covariance K⁻¹, K being the bumps at their own centres, give the surface covariance K."""
    factor = cholesky(bumps.columns(centres) + _JITTER * np.eye(centres.shape[1]), check_finite=False)
    return Shape(family, 0, lapack.dtrtri(factor)[0], strength)
