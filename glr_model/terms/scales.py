"""How one number is spread over the sales: where its curve's knots go, and what shapes the curve is likely to take."""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from ..frozen import Floats


@dataclass(frozen=True)
class Scale:
    knots: Floats
    shares: Floats  # of the sales that lie at or around each knot

    @classmethod
    def learn(cls, values: Floats, most_knots: int) -> "Scale | None":
        """None for a number that never varies."""
        values = np.sort(values[~np.isnan(values)])
        knots = values[np.diff(values, prepend=-np.inf) > 0]
        if len(knots) < 2:
            return None
        if len(knots) > most_knots:
            # Closer together in the tails, where a step in rank is a long way.
            ranks = (1 - np.cos(np.linspace(0, np.pi, most_knots))) / 2
            knots = np.unique(values[np.rint(ranks * (len(values) - 1)).astype(int)])
        knots = knots[np.append(True, np.diff(knots) > 1e-10 * np.ptp(knots))]
        position = np.interp(values, knots, np.arange(len(knots)))
        below = np.minimum(position.astype(int), len(knots) - 2)
        shares = np.bincount(below, below + 1 - position, len(knots)) + np.bincount(below + 1, position - below)
        return cls(knots, shares / len(values))

    @property
    def warp(self) -> Floats:
        """Mostly the normal score, which is to any skewed number what the logarithm is to an area."""
        return self.standardised(self._scores + 0.3 * _from_0_to_1(self.knots))

    def standardised(self, heights: Floats) -> Floats:
        heights = heights - self.shares @ heights
        return heights / np.sqrt(self.shares @ np.square(heights))

    def bases(self) -> dict[str, Floats]:
        """By family: the straight line, the line in the warp, and smooth wiggles."""
        bases = {"line": self.standardised(_from_0_to_1(self.knots))[:, None]}
        if len(self.knots) > 2:
            bases["warp"] = self.warp[:, None]
        if len(self.knots) > 3:
            apart = 4 * np.abs(self._scores[:, None] - self._scores)
            bases["wiggle"] = np.linalg.cholesky((1.01 + apart) * np.exp(-apart) + 1e-9 * np.eye(len(apart)))
        return bases

    @property
    def _scores(self) -> Floats:
        ranks = np.cumsum(self.shares) - self.shares / 2
        return _from_0_to_1(np.array([*map(NormalDist().inv_cdf, ranks.tolist())]))


def _from_0_to_1(rising: Floats) -> Floats:
    return (rising - rising[0]) / (rising[-1] - rising[0])
