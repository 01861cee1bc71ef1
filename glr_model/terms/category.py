"""One weight per level of each category."""

from functools import cached_property
from typing import Literal

import numpy as np

from ..data.features import Schema
from ..data.sales import Inputs, Sales
from ..frozen import Array, Floats, Integers
from .base import AdditiveTerm, Effect, Reads, Shape, level_lookup


class Categories(AdditiveTerm):
    """Columns 1[level] − share(level), so that each category's effect averages zero over the training rows.

    An unseen or unknown level has all columns zero, and so gets that average.
    """

    kind: Literal["categories"] = "categories"
    slots: tuple[int, ...]
    shares: tuple[Array, ...]

    @classmethod
    def learn(cls, schema: Schema, sales: Sales, slots: tuple[int, ...]) -> "Categories":
        counts = [level_counts(sales, slot, len(schema.categorical[slot].levels)) for slot in slots]
        return cls(slots=slots, shares=tuple(count / (count.sum() or 1.0) for count in counts))

    @property
    def width(self) -> int:
        return sum(map(len, self.shares))

    def names(self, schema: Schema) -> list[str]:
        features = [schema.categorical[slot] for slot in self.slots]
        return [f"{feature.name}={level}" for feature in features for level in feature.levels]

    def split(self, weights: Floats) -> list[Floats]:
        """`weights`, or the rows of a matrix, by category."""
        return [weights[start : start + len(share)] for start, share in zip(self._starts, self.shares, strict=True)]

    def columns(self, inputs: Inputs) -> Floats:
        columns = np.empty((self.width, len(inputs)))
        for block, slot, share in zip(self.split(columns), self.slots, self.shares, strict=True):
            codes = inputs.codes[slot]
            seen = np.append(share > 0, [False, False])[codes]
            np.multiply.outer(-share, seen, out=block)
            block[codes[seen], seen] += 1
        return columns

    @property
    def reads(self) -> Reads:
        return Reads(codes=self.slots)

    def penalty(self, strength: float) -> list[Shape]:
        return [
            Shape("levels", start, np.eye(len(shares))[:, shares > 0], strength)
            for start, shares in zip(self._starts.tolist(), self.shares, strict=True)
            if np.count_nonzero(shares) > 1
        ]

    def effects(self, weights: Floats) -> list[Floats]:
        """Of each level, by category."""
        pairs = zip(self.split(weights), self.shares, strict=True)
        return [np.where(share > 0, part - share @ part, 0.0) for part, share in pairs]

    def by_feature(self, weights: Floats) -> Effect:
        return level_lookup(self.slots, self.effects(weights))

    @cached_property
    def _starts(self) -> Integers:
        return np.cumsum([0, *map(len, self.shares)])[:-1]


def level_counts(sales: Sales, slot: int, levels: int) -> Floats:
    """The total weight of the sales at each level."""
    return np.bincount(sales.inputs.codes[slot] + 2, sales.weight, levels + 2)[2:].astype(np.float64)
