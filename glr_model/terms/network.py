"""What the features and the neighbours do together, where sales are many: the last layer of a few small networks."""

from collections.abc import Callable
from typing import Literal

import numpy as np

from ..frozen import Array, Floats
from .traits import OnTraits

# Where the ramps of a standardised trait are half-way up.
RAMPS = np.linspace(-5 / 3, 5 / 3, 6)[:, None, None]
_ROWS_AT_ONCE = 256


def with_ramps(points: Floats, ramped: int) -> Floats:
    """z, and ramps along its first few axes, which let a network turn sharply in those."""
    ramps = np.minimum(np.maximum(1.5 * (points[:ramped] - RAMPS), -0.5), 0.5)
    return np.concatenate([points, ramps.reshape(-1, points.shape[1])])


class Network(OnTraits):
    """Each layer is max(0, matrix · below + offsets), for every member at once."""

    kind: Literal["network"] = "network"
    ramped: int
    matrices: tuple[Array, ...]  # (members, units, units below)
    offsets: tuple[Array, ...]  # (members, units, 1)

    @property
    def bases(self) -> int:
        return self.offsets[-1].size

    def of_points(self, points: Floats) -> Floats:
        units = with_ramps(points, self.ramped)
        for matrix, offsets in zip(self.matrices, self.offsets, strict=True):
            units = matrix @ units
            units += offsets
            np.maximum(units, 0.0, out=units)
        return units.reshape(self.bases, -1)

    def total(self, weights: Floats) -> Callable[[Floats], Floats]:
        def total(points: Floats) -> Floats:
            if points.shape[1] <= _ROWS_AT_ONCE:
                return weights @ self.of_points(points)
            return np.concatenate([*map(total, np.array_split(points, -(-points.shape[1] // _ROWS_AT_ONCE), axis=1))])

        return total
