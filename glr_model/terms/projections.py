"""Projections: a fixed curve g applied to weighted sums of the numeric features."""

from collections.abc import Callable
from typing import Literal

import numpy as np

from ..data.features import Schema, name_ranks
from ..data.sales import Inputs, Sales
from ..errors import InvalidOption, quoted
from ..frozen import Array, Floats
from ..options import EstimatorOptions, ProjectionsMap
from .base import Reads, Term
from .scaling import Scaling, moments

Activation = Literal["square", "exp", "sigmoid", "cos"]

_ACTIVATIONS: dict[Activation, Callable[[Floats], Floats]] = {
    "square": np.square,
    "exp": lambda t: np.exp(-t),
    "sigmoid": lambda t: np.exp(-np.logaddexp(0.0, t)),
    "cos": np.cos,
}


class Projections(Term):
    """Columns g(uⱼᵀz + bⱼ), where z is x after `scaling`."""

    kind: Literal["projections"] = "projections"
    activation: Activation
    scaling: Scaling
    directions: Array  # (count, numeric features)
    offsets: Array  # (count,)

    @classmethod
    def learn(
        cls, feature_map: ProjectionsMap, schema: Schema, sales: Sales, options: EstimatorOptions
    ) -> "Projections":
        activation, vectors = feature_map.activation, feature_map.vectors
        if vectors is None:
            return cls._drawn(schema, sales, activation, feature_map.count or 0, options.seed)
        if any(len(vector) != len(schema.numeric) for vector in vectors):
            names = ", ".join(quoted(feature.name) for feature in schema.numeric[:20])
            raise InvalidOption(
                f"Each of the 'vectors' needs {len(schema.numeric)} numbers, one for each numeric feature: {names}."
            )
        means, _ = moments(sales)
        raw = Scaling(means=means, centres=np.zeros_like(means), scales=np.ones_like(means))
        return cls(activation=activation, scaling=raw, directions=np.array(vectors), offsets=np.zeros(len(vectors)))

    @classmethod
    def _drawn(cls, schema: Schema, sales: Sales, activation: Activation, count: int, seed: int) -> "Projections":
        means, deviations = moments(sales)
        scaling = Scaling(means=means, centres=means, scales=np.where(deviations > 0, deviations, np.abs(means) + 1))
        dimensions = len(means)
        random = np.random.default_rng(seed)
        directions = random.normal(size=(count, dimensions)) / np.sqrt(dimensions)
        if activation == "exp":
            # One far-out sale must not dwarf the rest of its column.
            directions /= max(1.0, np.sqrt(np.square(scaling(sales.inputs)).mean(axis=0).max()) / 3)
        else:
            # Sharper as the columns, and the rows to support them, grow dense along each axis:
            # otherwise more columns would only repeat the first few.
            directions *= max(1.0, min(count, int(sales.unit.max()) + 1) ** (1 / dimensions) / 5)
        if activation == "cos":
            offsets = random.uniform(0, 2 * np.pi, count)
        else:
            # Each curve bends at a random place among the data.
            offsets = -(directions * random.normal(size=directions.shape)).sum(axis=1)
        directions = directions[:, name_ranks(schema.numeric)]
        return cls(activation=activation, scaling=scaling, directions=directions, offsets=offsets)

    @property
    def reads(self) -> Reads:
        return Reads(range(len(self.scaling.centres)))

    @property
    def width(self) -> int:
        return len(self.offsets)

    def columns(self, inputs: Inputs) -> Floats:
        return _ACTIVATIONS[self.activation](self.directions @ self.scaling(inputs) + self.offsets[:, None])

    def names(self, schema: Schema) -> list[str]:
        return [f"{self.activation}(u{index + 1}·x)" for index in range(self.width)]
