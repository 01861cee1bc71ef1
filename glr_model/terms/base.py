"""The contract between a term and the code that fits, predicts and stores it."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ..data.features import Schema
from ..data.sales import Inputs
from ..frozen import Floats, Frozen

Effect = Callable[[Inputs], Floats]


class ByFeature(NamedTuple):
    slots: Sequence[int]
    effects: Effect  # shape (slots, n)
    categorical: bool = False


class Term(Frozen):
    """Some of the columns of h(x), with the state that was learned for them from the training rows.

    A subclass has a `kind: Literal[…]` field, and is listed in `AnyTerm`. Its columns are finite for any
    input, unknown values included, and a row's columns do not depend on the other rows.
    """

    @property
    @abstractmethod
    def width(self) -> int:
        """The number of columns, and so of weights."""

    @abstractmethod
    def columns(self, inputs: Inputs) -> Floats:
        """Shape (width, n)."""

    @abstractmethod
    def names(self, schema: Schema) -> list[str]:
        """One per column."""

    def effect(self, weights: Floats) -> Effect:
        """The function x ↦ h(x)ᵀw over these columns. Override it to fold the weights into a table."""
        return lambda inputs: weights @ self.columns(inputs)

    def by_feature(self, weights: Floats) -> ByFeature | None:
        """The effect split by feature, if no column mixes features. It spares an explanation a search."""
        return None


class AdditiveTerm(Term):
    """A term whose effect is always a sum over features."""

    @abstractmethod
    def by_feature(self, weights: Floats) -> ByFeature: ...

    def effect(self, weights: Floats) -> Effect:
        effects = self.by_feature(weights).effects
        return lambda inputs: np.add.reduce(effects(inputs))
