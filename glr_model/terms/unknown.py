"""A weight for a number being unknown."""

from typing import Literal

import numpy as np

from ..data.features import Schema
from ..data.sales import Inputs, Sales
from ..frozen import Floats
from .base import AdditiveTerm, Effect, Reads, Shape

# With fewer gaps than this, a weight for "unknown" would hand those few sales' luck to every later null.
_FEWEST_GAPS = 10


class Unknown(AdditiveTerm):
    """Columns 1[x is unknown]: whether a value was recorded often says something of the house."""

    kind: Literal["unknown"] = "unknown"
    slots: tuple[int, ...]

    @classmethod
    def learn(cls, sales: Sales, fewest_gaps: float = _FEWEST_GAPS) -> "Unknown":
        gaps = np.array([sales.weight[np.isnan(values)].sum() for values in sales.inputs.numbers])
        return cls(slots=np.flatnonzero(gaps >= fewest_gaps).tolist())

    @property
    def reads(self) -> Reads:
        return Reads(self.slots)

    @property
    def width(self) -> int:
        return len(self.slots)

    def columns(self, inputs: Inputs) -> Floats:
        return np.isnan(inputs.numbers.take(self.slots, axis=0)).astype(np.float64)

    def by_feature(self, weights: Floats) -> Effect:
        return lambda inputs: weights[:, None] * self.columns(inputs)

    def penalty(self, strength: float) -> list[Shape]:
        return [Shape("unknown", start, np.ones((1, 1)), strength) for start in range(self.width)]

    def names(self, schema: Schema) -> list[str]:
        return [f"unknown({schema.numeric[slot].name})" for slot in self.slots]
