"""The contract between a term and the code that fits, predicts and stores it."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..data.features import Schema
from ..data.sales import Inputs
from ..frozen import Floats, Frozen

Effect = Callable[[Inputs], Floats]


class Reads(NamedTuple):
    """Slots of `Inputs`."""

    numbers: Sequence[int] = ()
    codes: Sequence[int] = ()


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


class Term(Frozen):
    """Some of the columns of h(x), with the state that its class's `learn` took from the training rows.

    A subclass has a `kind: Literal[…]` field, and is listed in `AnyTerm`. Its columns are finite for any
    input, unknown values included, and a row's columns do not depend on the other rows.
    """

    @property
    @abstractmethod
    def width(self) -> int:
        """The number of columns, and so of weights."""

    @property
    @abstractmethod
    def reads(self) -> Reads: ...

    @abstractmethod
    def columns(self, inputs: Inputs) -> Floats:
        """Shape (width, n)."""

    @abstractmethod
    def names(self, schema: Schema) -> list[str]:
        """One per column."""

    def penalty(self, strength: float) -> list[Shape]:
        """For the penalised solver. `strength` is that of a typical feature's effect."""
        return [Shape(type(self).__name__, 0, np.eye(self.width), strength)]

    def effect(self, weights: Floats) -> Effect:
        """The function x ↦ h(x)ᵀw over these columns. Override it to fold the weights into a table."""
        return lambda inputs: weights @ self.columns(inputs)

    def by_feature(self, weights: Floats) -> Effect | None:
        """The effect of each slot that it reads, shape (slots, n), if no column mixes features."""
        return None

    def check(self, schema: Schema) -> None:
        """Raises unless it suits the schema."""
        for slots, features in zip(self.reads, (schema.numeric, schema.categorical), strict=True):
            if not set(slots) <= set(range(len(features))):
                raise ValueError("a term reads a feature that is not there")
        if len(self.names(schema)) != self.width:
            raise ValueError("a term has the wrong number of columns")


class AdditiveTerm(Term):
    """A term whose effect is always a sum over features."""

    @abstractmethod
    def by_feature(self, weights: Floats) -> Effect: ...

    def effect(self, weights: Floats) -> Effect:
        effects = self.by_feature(weights)
        return lambda inputs: np.add.reduce(effects(inputs))


def level_lookup(
    slots: Sequence[int], tables: Sequence[NDArray[Any]], neutral: float = 0.0
) -> Callable[[Inputs], NDArray[Any]]:
    """From inputs to each category's entry in its table, shape (slots, n). A code that is no level gets `neutral`."""
    # Two spare entries go before each table, where the codes MISSING and UNSEEN land.
    padded = [np.append(np.full(2, neutral, table.dtype), table) for table in tables]
    joined, offsets = np.concatenate(padded or [np.zeros(0)]), np.cumsum([2, *map(len, padded)])[:-1, None]
    rows = np.array(slots, dtype=np.intp)
    return lambda inputs: joined.take(inputs.codes.take(rows, axis=0) + offsets)
