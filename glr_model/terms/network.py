"""What the features and the neighbours do together, where sales are many: the last layer of a few small networks."""

from collections.abc import Callable, Sequence
from typing import Any, Literal

import numpy as np

from ..frozen import Array, Floats, Frozen
from .traits import OnTraits

# Where the ramps of 1.5 times a standardised trait are half-way up.
_RAMPS = np.linspace(-2.5, 2.5, 6, dtype=np.float32)[:, None, None]
_ROWS_AT_ONCE = 256


def with_ramps(points: Floats, ramped: int) -> Floats:
    """The points, and ramps along their first few axes, which let a network turn sharply in those."""
    ramps = np.minimum(np.maximum(1.5 * points[:ramped] - _RAMPS, -0.5), 0.5)
    return np.concatenate([points, ramps.reshape(-1, points.shape[1])])


class Layers(Frozen):
    """Each is max(0, matrix · below + offsets), for every member at once."""

    ramped: int
    matrices: tuple[Array, ...]  # (members, units, units below)
    offsets: tuple[Array, ...]  # (members, units, 1)

    @classmethod
    def of(
        cls,
        matrices: Sequence[Sequence[Any]],
        offsets: Sequence[Sequence[Any]],
        ramped: int,
        precision: type = np.float32,
    ) -> "Layers":
        """From each member's layers as they were trained, less the output."""
        return cls(
            ramped=ramped,
            matrices=[np.array(layer, dtype=precision).swapaxes(1, 2) for layer in zip(*matrices, strict=True)][:-1],
            offsets=[np.array(layer, dtype=precision)[..., None] for layer in zip(*offsets, strict=True)][:-1],
        )

    def __call__(self, points: Floats) -> Floats:
        """Shape (members · units, n)."""
        if points.shape[1] > _ROWS_AT_ONCE:
            return np.hstack(
                [self(points[:, at : at + _ROWS_AT_ONCE]) for at in range(0, points.shape[1], _ROWS_AT_ONCE)]
            )
        units = with_ramps(points.astype(self.offsets[0].dtype), self.ramped)
        for matrix, offsets in zip(self.matrices, self.offsets, strict=True):
            units = matrix @ units
            units += offsets
            np.maximum(units, 0.0, out=units)
        return units.reshape(self.offsets[-1].size, -1)


class Network(OnTraits):
    kind: Literal["network"] = "network"
    layers: Layers

    @property
    def bases(self) -> int:
        return self.layers.offsets[-1].size

    def of_points(self, points: Floats) -> Floats:
        return self.layers(points)

    def total(self, weights: Floats) -> Callable[[Floats], Floats]:
        return lambda points: weights @ self.layers(points)
