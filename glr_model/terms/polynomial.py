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
from ..frozen import Array, Floats, Integers
from ..options import AutoMap, EstimatorOptions, LinearMap, NamedMap, PolynomialMap, QuadraticMap
from .base import Effect, Reads, Term
from .scaling import Scaling

# The slots multiplied together, in order and with repeats: (0, 0, 2) is x₀²·x₂.
Monomial = tuple[int, ...]

# Powers are too alike when the lower ones make up all but this share of one.
_LEAST_NOVELTY = 1e-4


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
    """Monomials of the scaled features, by rising degree, so a lower degree's columns are a prefix.

    With `roots`, a feature's kth power is replaced by (x − root₁)…(x − rootₖ), which spans the same polynomials.
    """

    kind: Literal["polynomial"] = "polynomial"
    scaling: Scaling
    degree: int
    interactions: bool = False
    roots: Array | None = None  # (degree, numeric features)

    @classmethod
    def learn(cls, feature_map: NamedMap, schema: Schema, sales: Sales, options: EstimatorOptions) -> "Polynomial":
        # Without an intercept to absorb the shift, centring would change the model.
        scaling = Scaling.learn(sales, centred=options.intercept)
        degree, roots = degree_of(feature_map), None
        # A ridge is defined on plain powers, and up to a cubic they keep enough digits.
        if degree > 3 and not options.ridge:
            features = zip(scaling.filled(sales.inputs), scaling.centres, strict=True)
            roots = np.column_stack([_roots(values, centre, degree, options.intercept) for values, centre in features])
            roots = None if (roots == scaling.centres).all() else roots
        return cls(scaling=scaling, degree=degree, interactions=has_interactions(feature_map), roots=roots)

    def lowered(self, degree: int) -> "Polynomial":
        roots = None if self.roots is None else self.roots[:degree]
        return Polynomial(scaling=self.scaling, degree=degree, interactions=self.interactions, roots=roots)

    @property
    def reads(self) -> Reads:
        return Reads(range(len(self.scaling.centres)))

    @property
    def width(self) -> int:
        count = len(self.scaling.centres)
        return math.comb(count + self.degree, count) - 1 if self.interactions else count * self.degree

    def columns(self, inputs: Inputs) -> Floats:
        if self.roots is None:
            factors = [self.scaling(inputs)] * self.degree
        else:
            factors = list((self.scaling.filled(inputs) - self.roots[..., None]) / self.scaling.scales[:, None])
        if self.degree == 1:
            return factors[0]
        count = len(factors[0])
        columns = np.empty((self.width, len(inputs)))
        columns[:count] = factors[0]
        if self.interactions:
            stacked = np.array(factors)
            for span, lower, powers, slots in self._products:
                np.multiply(columns[lower], stacked[powers, slots], out=columns[span])
        else:
            for start, factor in zip(range(count, len(columns), count), factors[1:], strict=True):
                np.multiply(columns[start - count : start], factor, out=columns[start : start + count])
        return columns

    def by_feature(self, weights: Floats) -> Effect | None:
        if self.interactions:
            return None
        count = len(self.scaling.centres)
        return lambda inputs: (weights[:, None] * self.columns(inputs)).reshape(self.degree, count, -1).sum(0)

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
        roots = [self.scaling.centres] * self.degree if self.roots is None else self.roots
        expanded: dict[Monomial, dict[Monomial, Decimal]] = {(): {(): Decimal(1)}}
        yield 0, 0, Decimal(1)
        for monomial, column in self._index.items():
            slot = monomial[-1]
            shift = -Decimal(roots[monomial.count(slot) - 1][slot]) * slopes[slot]
            coefficients = expanded.setdefault(monomial, defaultdict(Decimal))
            for raw, coefficient in expanded[monomial[:-1]].items():
                coefficients[raw] += coefficient * shift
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
    def _products(self) -> list[tuple[slice, Integers, Integers, Integers]]:
        """Per degree from 2: its columns' span, and for each a lower column, and which factor of which feature."""
        products = []
        for degree in range(2, self.degree + 1):
            monomials = [monomial for monomial in self._index if len(monomial) == degree]
            start = self._index[monomials[0]]
            parts = [(self._index[each[:-1]], each.count(each[-1]) - 1, each[-1]) for each in monomials]
            lower, powers, slots = np.transpose(parts)
            products.append((slice(start, start + len(monomials)), lower, powers, slots))
        return products


def _roots(values: Floats, centre: float, degree: int, intercept: bool) -> Floats:
    """All at the centre, unless such plain powers are too alike, as they are when a few values lie far out.

    Each root is then the value at which the product so far is largest (Leja's order). Later columns are exactly zero
    there, so a far-out sale costs no digits. Orthogonal polynomials would not do: their recurrence is unstable at it.
    """
    values, roots = np.unique(values), np.full(degree, centre)
    reach = np.abs(values - centre).max() or 1.0
    product, novelty, alike = np.ones(len(values)), 1.0, False
    for power in range(degree):
        if power or intercept:
            roots[power] = values[product.argmax() if power else np.abs(values - centre).argmax()]
        product *= np.abs(values - roots[power]) / reach
        # Zero means that the feature has no more values, and so no more powers to tell apart.
        if largest := product.max():
            product /= largest
            novelty *= largest
            alike |= novelty < _LEAST_NOVELTY
    return roots if alike else np.full(degree, centre)
