"""A surface over the map."""

from functools import cached_property
from typing import Literal

import numpy as np

from ..data.features import Schema
from ..data.sales import Inputs
from ..frozen import Array, Floats, Frozen, Mask
from .base import Effect, Term
from .bumps import Bumps

# Every bump has died away long before this, and squared distances stay accurate within it.
_FARTHEST = 64.0


class Plane(Frozen):
    """Coordinates as points on a flat map, on which the sales lie about two units from their middle."""

    slots: Array  # (2,)
    middle: Array  # (2, 1)
    scale: Array  # (2, 1)

    def __call__(self, inputs: Inputs) -> tuple[Floats, Mask]:
        """The points, shape (2, n), and which are unknown. Those are put in the middle."""
        points = (inputs.numbers.take(self.slots, axis=0) - self.middle) * self.scale
        unknown = np.isnan(points[0] + points[1])
        np.copyto(points, 0.0, where=unknown)
        return np.minimum(np.maximum(points, -_FARTHEST), _FARTHEST), unknown


class Location(Term):
    """Columns exp(−distance to a centre), less their training average, so that an unknown place has none."""

    kind: Literal["location"] = "location"
    plane: Plane
    centres: Array  # (2, width)
    averages: Array

    @property
    def width(self) -> int:
        return self.centres.shape[1]

    def names(self, schema: Schema) -> list[str]:
        return [f"location[{index}]" for index in range(self.width)]

    def columns(self, inputs: Inputs) -> Floats:
        points, unknown = self.plane(inputs)
        return (self.bumps.columns(points) - self.averages[:, None]) * ~unknown

    def effect(self, weights: Floats) -> Effect:
        return lambda inputs: self.height(weights, *self.plane(inputs))

    def height(self, weights: Floats, points: Floats, unknown: Mask) -> Floats:
        height = self.bumps.total(weights, points) - weights @ self.averages
        np.copyto(height, 0.0, where=unknown)
        return height

    @cached_property
    def bumps(self) -> Bumps:
        return Bumps(self.centres, smooth=False)
