"""What the features do together: smooth bumps in a space where similar houses lie close."""

from functools import cached_property
from typing import Literal

import numpy as np

from ..data.features import Schema
from ..data.sales import Inputs
from ..frozen import Array, Floats, Frozen, Integers
from .base import Effect, Term
from .bumps import Bumps
from .curves import Curves, heights
from .location import Location


class Traits(Frozen):
    """A house as a vector of numbers, drawn from a first, additive fit.

    In order: each number with its tails pulled in; the sum of the numbers' effects; each category's effect;
    and, with coordinates, the location's effect and the place on the map.
    """

    curves: Curves
    warps: Array  # per knot
    curve_weights: Array
    category_slots: Array
    level_effects: tuple[Array, ...]
    location: Location | None
    location_weights: Array

    def __call__(self, inputs: Inputs) -> Floats:
        """Shape (traits, n)."""
        warps, effects, levels, offsets = self._tables
        piece, position = self.curves.locate(inputs)
        position = np.maximum(position, 0.0)
        traits = [
            heights(warps, piece, position),
            np.add.reduce(heights(effects, piece, position), keepdims=True),
            levels.take(inputs.codes.take(self.category_slots, axis=0) + offsets),
        ]
        if self.location:
            points, unknown = self.location.plane(inputs)
            traits += [self.location.height(self.location_weights, points, unknown)[None], points]
        return np.concatenate(traits)

    @cached_property
    def _tables(self) -> tuple[Floats, Floats, Floats, Integers]:
        # Two zeros go before each category's effects, where the codes MISSING and UNSEEN land.
        levels = [np.append([0.0, 0.0], effects) for effects in self.level_effects]
        offsets = np.cumsum([2, *map(len, levels)])[:-1, None]
        tables = self.curves.table(self.warps), self.curves.table(self.curve_weights)
        return *tables, np.concatenate([[], *levels]), offsets


class Interactions(Term):
    """Matérn-3/2 bumps on z = projection · (traits − middle), less their training average."""

    kind: Literal["interactions"] = "interactions"
    traits: Traits
    middle: Array  # (traits, 1)
    projection: Array  # (axes, traits)
    centres: Array  # (axes, width)
    averages: Array

    @property
    def width(self) -> int:
        return self.centres.shape[1]

    def names(self, schema: Schema) -> list[str]:
        return [f"interaction[{index}]" for index in range(self.width)]

    def columns(self, inputs: Inputs) -> Floats:
        return self.bumps.columns(self._points(inputs)) - self.averages[:, None]

    def effect(self, weights: Floats) -> Effect:
        average = weights @ self.averages
        return lambda inputs: self.bumps.total(weights, self._points(inputs)) - average

    def _points(self, inputs: Inputs) -> Floats:
        return self.projection @ (self.traits(inputs) - self.middle)

    @cached_property
    def bumps(self) -> Bumps:
        return Bumps(self.centres, smooth=True)
