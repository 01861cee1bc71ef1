"""Powers of the numeric features and, with interactions, their products."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from decimal import Decimal
from functools import cached_property
from itertools import combinations_with_replacement
from typing import Literal

import numpy as np

from ..data.features import Schema
from ..data.sales import Inputs, Sales
from ..frozen import Floats, Integers
from ..options import AutoMap, EstimatorOptions, LinearMap, NamedMap, PolynomialMap, QuadraticMap
from .base import ByFeature, Term
from .scaling import Scaling

# The slots multiplied together, in order and with repeats: (0, 0, 2) is x₀²·x₂.
Monomial = tuple[int, ...]


def degree_of(feature_map: NamedMap | AutoMap) -> int:
    """0 unless the map is a polynomial whose degree is settled."""
    match feature_map:
        case LinearMap():
            return 1
        case QuadraticMap():
            return 2
        case PolynomialMap(degree=int(degree)):
            return degree
    return 0


def has_interactions(feature_map: NamedMap | AutoMap) -> bool:
    return isinstance(feature_map, PolynomialMap) and feature_map.interactions


class Polynomial(Term):
    """Monomials of the scaled features, by rising degree, so a lower degree's columns are a prefix."""

    kind: Literal["polynomial"] = "polynomial"
    scaling: Scaling
    degree: int
    interactions: bool = False

    @classmethod
    def learn(cls, feature_map: NamedMap, schema: Schema, sales: Sales, options: EstimatorOptions) -> "Polynomial":
        # Without an intercept to absorb the shift, centring would change the model.
        scaling = Scaling.learn(sales, centred=options.intercept)
        return cls(scaling=scaling, degree=degree_of(feature_map), interactions=has_interactions(feature_map))

    def lowered(self, degree: int) -> "Polynomial":
        return Polynomial(scaling=self.scaling, degree=degree, interactions=self.interactions)

    @property
    def width(self) -> int:
        count = len(self.scaling.centres)
        return math.comb(count + self.degree, count) - 1 if self.interactions else count * self.degree

    def columns(self, inputs: Inputs) -> Floats:
        scaled = self.scaling(inputs)
        if self.degree == 1:
            return scaled
        count = len(scaled)
        columns = np.empty((self.width, len(inputs)))
        columns[:count] = scaled
        if self.interactions:
            for start, stop, lower, slots in self._products:
                np.multiply(columns[lower], scaled[slots], out=columns[start:stop])
        else:
            for start in range(count, len(columns), count):
                np.multiply(columns[start - count : start], scaled, out=columns[start : start + count])
        return columns

    def by_feature(self, weights: Floats) -> ByFeature | None:
        if self.interactions:
            return None
        count = len(self.scaling.centres)
        return ByFeature(
            range(count),
            lambda inputs: (weights[:, None] * self.columns(inputs)).reshape(self.degree, count, -1).sum(0),
        )

    def names(self, schema: Schema) -> list[str]:
        return [
            "*".join(
                schema.numeric[slot].name + (f"^{power}" if power > 1 else "")
                for slot, power in Counter(monomial).items()
            )
            for monomial in self._index
        ]

    def expansion(self) -> Iterator[tuple[int, int, Decimal]]:
        """Each column multiplied out into monomials of the raw features, to the decimal context's precision.

        Yields (column, raw monomial, coefficient), where 0 is the constant and the columns count from 1.
        """
        slopes = [1 / Decimal(scale) for scale in self.scaling.scales.tolist()]
        shifts = [-Decimal(centre) * slope for centre, slope in zip(self.scaling.centres.tolist(), slopes, strict=True)]
        expanded: dict[Monomial, dict[Monomial, Decimal]] = {(): {(): Decimal(1)}}
        yield 0, 0, Decimal(1)
        for monomial, column in self._index.items():
            slot = monomial[-1]
            coefficients = expanded.setdefault(monomial, defaultdict(Decimal))
            for raw, coefficient in expanded[monomial[:-1]].items():
                coefficients[raw] += coefficient * shifts[slot]
                coefficients[*raw, slot] += coefficient * slopes[slot]
            yield from ((column + 1, self._index.get(raw, -1) + 1, each) for raw, each in coefficients.items())

    @cached_property
    def _index(self) -> dict[Monomial, int]:
        slots, degrees = range(len(self.scaling.centres)), range(1, self.degree + 1)
        if self.interactions:
            monomials = [each for degree in degrees for each in combinations_with_replacement(slots, degree)]
        else:
            monomials = [(slot,) * degree for degree in degrees for slot in slots]
        return {monomial: column for column, monomial in enumerate(monomials)}

    @cached_property
    def _products(self) -> list[tuple[int, int, Integers, Integers]]:
        """Per degree from 2: its columns' span, and each one's factors, a lower column and a feature."""
        products = []
        for degree in range(2, self.degree + 1):
            monomials = [monomial for monomial in self._index if len(monomial) == degree]
            start = self._index[monomials[0]]
            lower = np.array([self._index[monomial[:-1]] for monomial in monomials])
            products.append((start, start + len(monomials), lower, np.array([each[-1] for each in monomials])))
        return products
