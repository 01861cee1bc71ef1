"""What each feature, taken alone, says of the whole house.

A feature's effect is what it adds when all the others are known. Without them it says more: a garage adds little, but
houses with one are newer and larger.
"""

from functools import cached_property
from typing import Annotated

import numpy as np

from ..data.sales import Inputs
from ..frozen import Array, Axes, Floats, Frozen, Integers

# A number is ruled off in this many marks for each standard deviation.
MARKS_A_UNIT = 32


class Hints(Frozen):
    """The features' values lie end to end on one axis of *marks*. Each level of a category has one to itself."""

    slots: Annotated[Array, Axes("features")]  # among the numbers, then the categories. The numbers come first
    number_rows: Array  # their warps among the traits
    origins: Annotated[Array, Axes("features 1")]  # the mark of a warp or a code of 0
    heights: Annotated[Array, Axes("hints marks")]  # the first is of the price

    @property
    def size(self) -> int:
        return len(self.heights) * len(self.slots)

    def marks(self, inputs: Inputs, traits: Floats) -> Floats:
        """Shape (features, n). Those of an unknown feature mean nothing."""
        codes = inputs.codes.take(self.slots[len(self.number_rows) :] - len(inputs.numbers), axis=0)
        return np.concatenate([traits.take(self.number_rows, axis=0) * MARKS_A_UNIT, codes]) + self.origins

    def __call__(self, marks: Floats) -> Floats:
        """Shape (size, n): every feature's first hint, then every second one, and so on."""
        below: Integers = marks.astype(np.intp)
        heights, rises = self._lines.take(below, axis=2, mode="clip")
        return (heights + rises * (marks - below)).reshape(self.size, marks.shape[1])

    @cached_property
    def _lines(self) -> Floats:
        return np.array([self.heights, np.diff(self.heights, append=0.0)])
