"""A surface over the map."""

from functools import cached_property
from typing import Annotated, Literal

import numpy as np

from ..data.features import Schema
from ..data.sales import Inputs
from ..frozen import Array, Axes, Floats, Frozen, Mask
from .base import Effect, Reads, Shape, Term
from .bumps import Bumps, centres_among

# Every bump has died away long before this, and squared distances stay accurate within it.
_FARTHEST = 64.0
_CENTRES = 200


class Plane(Frozen):
    """Coordinates as points on a flat map, on which the sales lie about two units from their middle."""

    slots: Annotated[Array, Axes("2")]
    middle: Annotated[Array, Axes("2 1")]
    scale: Annotated[Array, Axes("2 1")]

    @classmethod
    def learn(cls, schema: Schema, inputs: Inputs) -> "Plane | None":
        """None unless the sales have coordinates that vary."""
        slots = np.array(schema.location_slots or (), dtype=np.intp)
        places = inputs.numbers[slots]
        if not (places := places[:, ~np.isnan(places).any(axis=0)]).size:
            return None
        middle = np.median(places, axis=1, keepdims=True)
        in_degrees = schema.numeric[slots[0]].type == "longitude"
        aspect = np.array([[np.cos(np.radians(middle[1, 0])) if in_degrees else 1.0], [1.0]])
        distances = np.hypot(*(places - middle) * aspect)
        # A quantile, because a failed geocoding puts a sale at (0, 0).
        radius = np.quantile(distances, 0.7) or distances.max()
        return cls(slots=slots, middle=middle, scale=2 * aspect / radius) if radius else None

    def known(self, inputs: Inputs) -> Floats:
        points, unknown = self(inputs)
        return points[:, ~unknown]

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
    centres: Annotated[Array, Axes("2 bumps")]
    averages: Annotated[Array, Axes("bumps")]

    @classmethod
    def learn(cls, plane: Plane, inputs: Inputs, seed: int) -> "Location":
        points = plane.known(inputs)
        centres = centres_among(points, _CENTRES, seed)
        return cls(plane=plane, centres=centres, averages=Bumps(centres, smooth=False).averages(points))

    @property
    def reads(self) -> Reads:
        return Reads(self.plane.slots.tolist())

    def penalty(self, strength: float) -> list[Shape]:
        return [Shape("location", 0, self.bumps.process_basis(self.centres), 2.0)]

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
