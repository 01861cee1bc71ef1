"""Ranges that hold the price with a stated probability, by conformal prediction.

A range is h(x)ᵀw ± s·σ(x) on the fitted scale. σ(x) is the expected size of the error, and s is the
quantile of the held-out |error| / σ that the level asks for.
"""

import math
from functools import cached_property
from itertools import pairwise
from typing import Annotated

import numpy as np
from numpy.typing import NDArray

from ..data.sales import Inputs
from ..data.statistics import median
from ..frozen import Array, Axes, Floats, Frozen, Integers
from ..terms.bumps import Bumps
from ..terms.location import Location, Plane
from ..terms.predictor import Predictor

MOST_SCORES_KEPT = 2000


def rows_needed(level: float) -> int:
    """The fewest held-out errors whose largest exceeds a new one with probability `level`."""
    return math.ceil(level / (1 - level) - 1e-9)


class Remoteness(Frozen):
    """How much less is known of a place that is far from every training sale."""

    plane: Plane
    centres: Array  # (2, count) on the plane; they follow the sales
    usual: float  # nearly every sale is within this distance of a centre
    doubt: float  # the spread of the location's effect, which is all in doubt far enough away

    @classmethod
    def learn(cls, plane: Plane, inputs: Inputs, predictor: Predictor) -> "Remoteness":
        location, points = Location.learn(plane, inputs, 0), plane.known(inputs)
        distances = np.linalg.norm(points - location.centres[:, location.bumps.nearest(points)], axis=0)
        # With a centre on every sale those distances are zero, and the gaps between centres are the measure.
        gaps = np.sqrt(np.sort(location.bumps.squared_distances(location.centres))[:, :2].max(axis=1))
        # One house, moved to each of some sales' places.
        houses = inputs.take(np.full(len(inputs) // 10 + 1, len(inputs) // 2))
        houses.numbers[plane.slots] = inputs.numbers[plane.slots][
            :, np.linspace(0, len(inputs) - 1, len(houses)).astype(int)
        ]
        usual, doubt = max(np.quantile(distances, 0.99), np.median(gaps)), np.std(predictor(houses))
        return cls(plane=plane, centres=location.centres, usual=usual, doubt=doubt)

    def widen(self, inputs: Inputs, spread: Floats) -> Floats:
        places = inputs.numbers.take(self.plane.slots, axis=0)
        if (
            len(inputs) == 1
            and not np.minimum.reduce(np.abs(self._centres - complex(*(places * self.plane.scale).flat))) > self.usual
        ):
            return spread
        points, unknown = self.plane(inputs)
        offsets = points - self.centres.take(self._bumps.nearest(points), axis=1)
        beyond = np.where(unknown, 0.0, np.maximum(np.hypot(offsets[0], offsets[1]) / self.usual - 1, 0))
        return np.hypot(spread, np.maximum(self.doubt, spread) * beyond / (beyond + 3))

    @cached_property
    def _centres(self) -> NDArray[np.complex128]:
        """For a quick look at one house, which is nearly always near some sale or has no place."""
        return np.array([1, 1j]) @ (self.centres + self.plane.middle * self.plane.scale)

    @cached_property
    def _bumps(self) -> Bumps:
        return Bumps(self.centres, smooth=False)


class Ranges(Frozen):
    # σ as a piecewise-linear function of the estimate.
    estimates: Annotated[Array, Axes("bins")]
    spreads: Annotated[Array, Axes("bins")]
    # What σ is multiplied by to judge small errors: it may be large for a few wild misses, or for many middling ones.
    cores: Annotated[Array, Axes("bins")]
    # Some of the sorted |error| / σ, and the rank of each from 1; the last is the largest.
    scores: Annotated[Array, Axes("scores")]
    ranks: Annotated[Array, Axes("scores")]
    remoteness: Remoteness | None = None

    @classmethod
    def calibrate(cls, estimates: Floats, errors: Floats, *, with_cores: bool = True) -> "Ranges":
        """From held-out estimates and their errors, one per unit, on the fitted scale."""
        order = np.argsort(estimates)
        estimates, sizes = estimates[order], np.abs(errors[order])
        # A bin has enough errors that a row's own barely moves its σ, which would flatter its score.
        count = min(max(len(order) // 150, 1), 10)
        bins = np.arange(count + 1) * len(order) // count
        if (outer := bins[1]) >= 400:
            # Errors change fastest among the cheapest and the dearest houses.
            ends = np.array([outer // 5, outer // 2])
            bins = np.sort(np.r_[bins, ends, len(order) - ends])
        counts = np.maximum(bins[1:] - bins[:-1], 1)
        # One wild miss must not widen the ranges of its whole bin, at the cost of the others'.
        large = np.partition(sizes, rank := len(sizes) * 19 // 20)[rank] if len(sizes) else 0.0
        spreads = np.add.reduceat(np.append(np.minimum(sizes, 10 * large or np.inf), 0.0), bins[:-1]) / counts
        spreads = np.maximum(spreads, spreads.max() * 1e-3 or 1e-300)
        centres = np.append(estimates, 0.0)[(bins[:-1] + bins[1:]) // 2]
        scores = sizes / np.interp(estimates, centres, spreads)
        cores, scores = _cores(scores, bins) if with_cores else np.ones(len(counts)), np.sort(scores)
        ranks = np.linspace(1, len(scores), min(len(scores), MOST_SCORES_KEPT)).round().astype(int)
        return cls(estimates=centres, spreads=spreads, cores=cores, scores=scores[ranks - 1], ranks=ranks)

    def score(self, level: float) -> float | None:
        """s, or None where there were too few rows to know it."""
        count = int(self.ranks[-1]) if len(self.ranks) else 0
        rank = max(math.ceil((count + 1) * level - 1e-9), 1)
        return float(self.scores[self.ranks.searchsorted(rank)]) if rank <= count else None

    def usual_spread(self, estimates: Floats) -> Floats:
        return np.interp(estimates, self.estimates, self.spreads)

    def spread(self, inputs: Inputs, estimates: Floats) -> Floats:
        """σ(x), for rows like the training rows. `Model` widens it for those that it warns about."""
        spread = self.usual_spread(estimates)
        return self.remoteness.widen(inputs, spread) if self.remoteness else spread


def _cores(scores: Floats, bins: Integers) -> Floats:
    """Each bin's median score over that of all, believed as far as the bin is large."""
    if len(bins) < 3 or not (usual := median(scores)):
        return np.ones(len(bins) - 1)
    medians, counts = np.array([median(scores[start:end]) for start, end in pairwise(bins)]), np.diff(bins)
    return np.maximum(medians / usual, 0.1) ** (counts / (counts + 500))
