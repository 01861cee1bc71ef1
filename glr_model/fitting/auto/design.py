"""Terms with a prior on their weights, and the mergeable sums from which those weights are found."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...data.sales import Inputs
from ...frozen import Floats, Integers
from ...terms import AnyTerm
from ...terms.predictor import Predictor

_VALUES_AT_ONCE = 3_000_000


@dataclass(frozen=True)
class Shape:
    """Something that a term's weights may do: w[start:…] gains basis · u, where u ~ N(0, strength · noise · I).

    The shapes of one family, such as every number's straight line, are expected to be about equally strong.
    """

    family: str
    start: int
    basis: Floats  # (weights, u)
    strength: float  # before the data have been heard

    @property
    def rows(self) -> slice:
        return slice(self.start, self.start + len(self.basis))


@dataclass(frozen=True)
class Gram:
    """Σ weight · v·vᵀ over some sales, for v = (1, h(x), y)."""

    products: Floats
    count: float

    def __add__(self, other: "Gram") -> "Gram":
        return Gram(self.products + other.products, self.count + other.count)

    def __sub__(self, other: "Gram") -> "Gram":
        return Gram(self.products - other.products, self.count - other.count)


@dataclass(frozen=True)
class Design:
    origin: float  # taken from the target, so that the sums lose no digits to it
    terms: tuple[AnyTerm, ...] = ()
    shapes: tuple[Shape, ...] = ()

    @classmethod
    def constant(cls, origin: float) -> "Design":
        return cls(origin, shapes=(Shape("intercept", 0, np.ones((1, 1)), np.inf),))

    @property
    def width(self) -> int:
        return int(self._ends[-1])

    def plus(self, term: AnyTerm, shapes: list[Shape]) -> "Design":
        """With one more term, whose shapes count from its own first column."""
        moved = (replace(shape, start=self.width + shape.start) for shape in shapes)
        return Design(self.origin, (*self.terms, term), (*self.shapes, *moved))

    def gram(self, inputs: Inputs, target: Floats, weight: Floats, count: float) -> Gram:
        products = np.zeros((self.width + 1, self.width + 1))
        size = max(_VALUES_AT_ONCE // self.width, 1024)
        for start in range(0, len(inputs), size):
            rows = slice(start, start + size)
            some = inputs.take(rows)
            block = np.vstack(
                [np.ones(len(some)), *(term.columns(some) for term in self.terms), target[rows] - self.origin]
            )
            block *= np.sqrt(weight[rows])
            products += block @ block.T
        return Gram(products, count)

    def in_shapes(self, gram: Gram) -> Floats:
        """The same sums for the coefficients u, the target still last."""
        products = gram.products
        for _ in range(2):
            products = np.vstack([*(shape.basis.T @ products[shape.rows] for shape in self.shapes), products[-1:]]).T
        return products

    def predictor(self, coefficients: Floats) -> Predictor:
        weights, start = np.zeros(self.width), 0
        for shape in self.shapes:
            end = start + shape.basis.shape[1]
            weights[shape.rows] += shape.basis @ coefficients[start:end]
            start = end
        intercept, *parts = np.split(weights, self._ends[:-1])
        return Predictor(terms=self.terms, weights=tuple(parts), intercept=self.origin + intercept[0])

    @cached_property
    def _ends(self) -> Integers:
        return np.cumsum([1, *(term.width for term in self.terms)])


def extended(predictor: Predictor, term: AnyTerm, weights: Floats) -> Predictor:
    """With one more term, which was fitted to its residuals."""
    return Predictor(
        terms=(*predictor.terms, term), weights=(*predictor.weights, weights), intercept=predictor.intercept
    )
