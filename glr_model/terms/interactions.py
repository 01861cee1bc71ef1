"""What the features do together, where sales are few: smooth bumps in a space where similar houses lie close."""

from collections.abc import Callable
from functools import cached_property
from typing import Annotated, Literal

from ..frozen import Array, Axes, Floats
from .base import Shape
from .bumps import Bumps, centres_among
from .traits import OnTraits, Traits


class Interactions(OnTraits):
    """Matérn-3/2 bumps, less their training average."""

    kind: Literal["interactions"] = "interactions"
    centres: Annotated[Array, Axes("axes bumps")]
    averages: Annotated[Array, Axes("bumps")]

    @classmethod
    def learn(cls, traits: Traits, values: Floats, projection: Floats, count: int, seed: int) -> "Interactions":
        """`values` are the sales' traits."""
        middle = values.mean(axis=1, keepdims=True)
        points = projection @ (values - middle)
        centres = centres_among(points, count, seed)
        averages = Bumps(centres, smooth=True).averages(points)
        return cls(traits=traits, middle=middle, projection=projection, centres=centres, averages=averages)

    @property
    def bases(self) -> int:
        return self.centres.shape[1]

    def of_points(self, points: Floats) -> Floats:
        return self.bumps.columns(points) - self.averages[:, None]

    def total(self, weights: Floats) -> Callable[[Floats], Floats]:
        average = weights @ self.averages
        return lambda points: self.bumps.total(weights, points) - average

    def penalty(self, strength: float) -> list[Shape]:
        return [Shape("interactions", 0, self.bumps.process_basis(self.centres), 1.0)]

    @cached_property
    def bumps(self) -> Bumps:
        return Bumps(self.centres, smooth=True)
