"""What each feature, taken alone, says of the whole house.

A feature's effect is what it adds when all the others are known. Without them it says more: a garage adds little, but
houses with one are newer and larger.
"""

from functools import cached_property
from typing import Annotated

import numpy as np

from ..data.features import Schema
from ..data.sales import Inputs
from ..frozen import Array, Axes, Floats, Frozen, Integers
from ..terms.base import Effect, level_lookup

# A number is ruled off in this many marks for each standard deviation.
MARKS_A_UNIT = 32


class Hints(Frozen):
    """The features' values lie end to end on one axis of *marks*.

    Each level of a category has one to itself, in the order of the labels: codes that sort together are often alike.
    """

    slots: Annotated[Array, Axes("features")]  # among the numbers, then the categories. The numbers come first
    number_rows: Array  # their warps among the traits
    category_slots: tuple[int, ...]
    origins: Annotated[Array, Axes("features 1")]  # the mark of a warp or a rank of 0
    ranks: tuple[Array, ...]  # of each category's levels
    lengths: Annotated[Array, Axes("features")]  # how many marks each has
    heights: Annotated[Array, Axes("hints marks")]  # the first is of the price

    @property
    def size(self) -> int:
        return len(self.heights) * len(self.slots)

    def check(self, schema: Schema) -> None:
        """Raises unless the features are the schema's, and each has marks of its own."""
        levels = [len(schema.categorical[slot].levels) for slot in self.category_slots]
        if (
            self.slots[len(self.number_rows) :].tolist() != [len(schema.numeric) + slot for slot in self.category_slots]
            or [*map(len, self.ranks)] != levels
            or (self.lengths < 1).any()
            or self.lengths.sum() != self.heights.shape[1]
            or (self.origins >= self.heights.shape[1]).any()
        ):
            raise ValueError("the hints do not suit the features")

    def marks(self, inputs: Inputs, traits: Floats) -> Floats:
        """Shape (features, n). Those of an unknown feature mean nothing."""
        warps = traits.take(self.number_rows, axis=0)
        return np.concatenate([warps * MARKS_A_UNIT, self._ranks_of(inputs)]) + self.origins

    def __call__(self, marks: Floats) -> Floats:
        """Shape (hints, features, n)."""
        below: Integers = marks.astype(np.intp)
        heights, rises = self._lines.take(below, axis=2, mode="clip")
        return heights + rises * (marks - below)

    def combined(self, slopes: Floats) -> Floats:
        """At each mark, the sum of its hints by its feature's `slopes`, which are (hints, features)."""
        return np.vecdot(self.heights.T, slopes.T.repeat(self.lengths, axis=0))

    @cached_property
    def _ranks_of(self) -> Effect:
        return level_lookup(self.category_slots, self.ranks, -1)

    @cached_property
    def _lines(self) -> Floats:
        return np.array([self.heights, np.diff(self.heights, append=0.0)])
