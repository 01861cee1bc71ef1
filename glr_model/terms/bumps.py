"""Bumps: functions of the distance from fixed centres."""

import numpy as np

from ..frozen import Floats, Integers

# Rounds off a bump's very tip, where the root would magnify the rounding in a squared distance.
_SOFTENING = 1e-6
# So many rows' bumps stay in the processor's cache.
_ROWS_AT_ONCE = 64
_ROWS_AVERAGED = 5000
_K_MEANS_ROUNDS = 3
_STEPS = 2.0**16
# Keeps the weights of centres that nearly coincide from growing large and cancelling.
_JITTER = 1e-4


class Bumps:
    """exp(−r), or if `smooth` the Matérn-3/2 function (1 + r)·exp(−r). Points and centres are (axes, count)."""

    def __init__(self, centres: Floats, smooth: bool, softening: float = _SOFTENING) -> None:
        self._smooth = smooth
        # ‖p − c‖² = (p, ‖p‖², 1) · (−2c, 1, ‖c‖²): one matrix product.
        squares = np.square(centres).sum(axis=0) + softening
        self._centres = np.vstack([-2 * centres, np.ones_like(squares), squares])

    def squared_distances(self, points: Floats) -> Floats:
        """Shape (n, centres)."""
        lifted = np.empty((len(points) + 2, points.shape[1]))
        lifted[:-2] = points
        np.add.reduce(points * points, out=lifted[-2])
        lifted[-1] = 1
        return lifted.T @ self._centres

    def columns(self, points: Floats) -> Floats:
        """Shape (centres, n)."""
        return np.concatenate([self._heights(part) for part in _parts(points)]).T

    def total(self, weights: Floats, points: Floats) -> Floats:
        """`weights @ columns(points)`, without holding the columns."""
        if points.shape[1] <= _ROWS_AT_ONCE:
            return self._heights(points) @ weights
        return np.concatenate([self._heights(part) @ weights for part in _parts(points)])

    def nearest(self, points: Floats) -> Integers:
        """Each point's nearest centre."""
        if points.shape[1] <= _ROWS_AT_ONCE:
            return self.squared_distances(points).argmin(axis=1)
        return np.concatenate([self.nearest(part) for part in _parts(points)])

    def averages(self, points: Floats) -> Floats:
        """Broad bumps are nearly constant; taking that constant away saves digits in their Gram matrix."""
        return self.columns(points[:, :: points.shape[1] // _ROWS_AVERAGED + 1]).mean(axis=1)

    def process_basis(self, centres: Floats) -> Floats:
        """Weights of covariance K⁻¹, K being the bumps at their own centres, make their sum a Gaussian process."""
        from scipy.linalg import cholesky, lapack

        factor = cholesky(self.columns(centres) + _JITTER * np.eye(centres.shape[1]), check_finite=False)
        return lapack.dtrtri(factor)[0]

    def _heights(self, points: Floats) -> Floats:
        distances = self.squared_distances(points)
        np.sqrt(distances, out=distances)
        heights = np.negative(distances)
        np.exp(heights, out=heights)
        if self._smooth:
            distances += 1
            heights *= distances
        return heights


def centres_among(points: Floats, count: int, seed: int) -> Floats:
    """At most `count` centres, by k-means: in whole numbers, where distances and ties are exact."""
    points = np.rint(points * _STEPS)
    centres = points[:, np.sort(np.unique(points, axis=1, return_index=True)[1])]
    rounds = _K_MEANS_ROUNDS * (centres.shape[1] > count > 0)
    centres = centres[:, np.random.default_rng(seed).permutation(centres.shape[1])[:count]]
    for _ in range(rounds):
        nearest = Bumps(centres, smooth=False, softening=0.0).nearest(points)
        sizes = np.bincount(nearest, minlength=count)
        sums = np.array([np.bincount(nearest, axis, count) for axis in points])
        centres = np.where(sizes > 0, np.rint(sums / np.maximum(sizes, 1)), centres)
    return centres / _STEPS


def _parts(points: Floats) -> list[Floats]:
    return [points[:, start : start + _ROWS_AT_ONCE] for start in range(0, points.shape[1] or 1, _ROWS_AT_ONCE)]
