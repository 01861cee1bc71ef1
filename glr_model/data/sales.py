"""Typed rows: the raw features x, and past sales (x, y)."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce

import numpy as np

from ..frozen import Floats, Integers, Mask
from ..parallel import PART_ROWS, Result, anywhere_in_order, in_order
from ..results import Excluded, Ignored, Notice
from .features import Schema
from .files.table import Table

# Codes that are not levels. Being negative, they index the two spare entries at the end of a lookup table.
UNSEEN = -1
MISSING = -2

Rows = slice | Integers | Mask


@dataclass(frozen=True, slots=True)
class Inputs:
    numbers: Floats  # (numeric features, n); NaN is unknown
    codes: Integers  # (categorical features, n); a level's index, UNSEEN or MISSING
    earlier: Floats | None = None  # (2, n): the price and the day of each house's earlier sale; NaN is none

    def __len__(self) -> int:
        return self.numbers.shape[1]

    def take(self, rows: Rows) -> "Inputs":
        return Inputs(
            self.numbers[:, rows], self.codes[:, rows], None if self.earlier is None else self.earlier[:, rows]
        )


@dataclass(frozen=True)
class Sales:
    inputs: Inputs
    target: Floats  # (n,) finite
    weight: Floats  # (n,) positive frequency weights
    row: Integers  # (n,) each sale's data row in the user's table
    group: Integers | None = None  # (n,) equal for sales of one property

    def __len__(self) -> int:
        return len(self.target)

    def take(self, rows: Rows) -> "Sales":
        group = None if self.group is None else self.group[rows]
        return Sales(self.inputs.take(rows), self.target[rows], self.weight[rows], self.row[rows], group)

    def on_scale(self, log_target: bool) -> "Sales":
        """With the target as it is fitted."""
        return replace(self, target=np.log(self.target)) if log_target else self

    def blocks(self, size: int) -> Iterator["Sales"]:
        return (self.take(slice(start, start + size)) for start in range(0, len(self), size))

    @cached_property
    def unit(self) -> Integers:
        """Numbers 0, 1, … in order of appearance, equal for sales that must be held out together.

        Those are the sales of one property where that is known, and otherwise identical rows.
        """
        labels = self.fingerprints if self.group is None else self.group
        ordered = np.sort(labels)
        if not (ordered[1:] == ordered[:-1]).any():
            return np.arange(len(self))
        _, first, inverse = np.unique(labels, return_index=True, return_inverse=True)
        return np.argsort(np.argsort(first))[inverse]

    def first_of_each_unit(self, rows: Rows = slice(None)) -> Integers:
        """Positions among `rows`. Sales of one unit are not independent evidence, so one stands for them all."""
        return np.unique(self.unit[rows], return_index=True)[1]

    def folds(self, count: int, seed: int) -> Integers:
        """Each sale's fold, of `count` near-equal random ones that never split a unit."""
        return (np.random.default_rng(seed).permutation(self.unit.max() + 1) % count)[self.unit]

    def sample(self, size: int, seed: int) -> Integers:
        """The positions, in order, of about `size` sales: whole units drawn at random, or all there are."""
        if len(self) <= size:
            return np.arange(len(self))
        units = int(self.unit.max()) + 1
        chosen = np.zeros(units, dtype=bool)
        chosen[np.random.default_rng(seed).choice(units, -(-units * size // len(self)), replace=False)] = True
        return np.flatnonzero(chosen[self.unit])

    @cached_property
    def fingerprints(self) -> Integers:
        """A hash of each sale's features and target. Stored models recognise their rows by it: it must not change."""
        state = np.zeros(len(self), dtype=np.uint64)
        for column in (self.target, *self.inputs.numbers, *self.inputs.codes.astype(np.int64, copy=False)):
            state ^= column.view(np.uint64)
            # A multiplication carries bits only upwards; the shift brings the high ones down.
            state ^= state >> np.uint64(32)
            state *= np.uint64(0x9E3779B97F4A7C15)
        return state.view(np.int64)


def weighted_median(values: Floats, weight: Floats | None) -> float:
    """The median that repeating each value `weight` times would give."""
    if weight is None or weight.min() == weight.max():
        ordered = np.sort(values)
        return (ordered[(len(values) - 1) // 2] + ordered[len(values) // 2]) / 2
    order = np.argsort(values)
    below = np.cumsum(weight[order])
    middle = [below.searchsorted(below[-1] / 2, side=side) for side in ("left", "right")]
    return values[order[middle]].mean()


# Reads one part of a table that is too large for memory. It is pickled, and may run on another machine.
Shard = Callable[[], Sales]


@dataclass(frozen=True)
class Training:
    """A table, made ready to fit.

    Without `shards`, `sales` is all of it. With them, `sales` is a random sample from which terms are
    learned and error is measured, and the weights come from all the shards.
    """

    schema: Schema
    sales: Sales
    n_rows: int
    shards: Sequence[Shard] = ()
    table: Table | None = None  # where all of it is in memory
    truth: Floats | None = None  # η(x) for each of `sales`, in a simulation
    ignored: list[Ignored] = field(default_factory=list)
    excluded: list[Excluded] = field(default_factory=list)
    warnings: list[Notice] = field(default_factory=list)

    def take(self, rows: Rows) -> "Training":
        """Some of `sales` as a table of their own. Levels keep their codes, so some may have no rows."""
        sales = self.sales.take(rows)
        return Training(self.schema, sales, len(sales))

    def map_reduce(self, summarise: Callable[[Sales], Result], merge: Callable[[Result, Result], Result]) -> Result:
        """One pass over every row of the table, whether it is in memory or in shards."""

        def summarise_shard(shard: Shard) -> Result:
            return reduce(merge, map(summarise, shard().blocks(PART_ROWS)))

        if self.shards:
            return reduce(merge, anywhere_in_order(summarise_shard, self.shards))
        return reduce(merge, in_order(summarise, self.sales.blocks(PART_ROWS)))
