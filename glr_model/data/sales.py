"""Typed rows: the raw features x, and past sales (x, y)."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..frozen import Floats, Integers, Mask
from ..parallel import PART_ROWS, Result, anywhere_in_order, in_order, slices
from ..results import MOST_ROWS_LISTED, Excluded, Ignored, Notice
from .features import Schema
from .files.table import Column, Table
from .statistics import fingerprint, first_positions
from .values.cells import BLANKS

# Codes that are not levels. Being negative, they index the two spare entries at the end of a lookup table.
UNSEEN = -1
MISSING = -2

_MANY = 200_000

Rows = slice | Integers | Mask


@dataclass(frozen=True, slots=True)
class Inputs:
    numbers: Floats  # (numeric features, n); NaN is unknown
    codes: Integers  # (categorical features, n); a level's index, UNSEEN or MISSING
    earlier: Floats | None = None  # (2, n): the price and the day of each house's earlier sale; NaN is none

    def __len__(self) -> int:
        return self.numbers.shape[1]

    def take(self, rows: Rows) -> "Inputs":
        earlier = None if self.earlier is None else _columns(self.earlier, rows)
        return Inputs(_columns(self.numbers, rows), _columns(self.codes, rows), earlier)


def _columns(array: NDArray[Any], rows: Rows) -> NDArray[Any]:
    """`take` is quicker than indexing, and keeps each feature's values together."""
    return array[:, rows] if isinstance(rows, slice) or rows.dtype == bool else array.take(rows, axis=1)


@dataclass(frozen=True)
class Sales:
    inputs: Inputs
    target: Floats  # (n,) finite
    weight: Floats  # (n,) positive frequency weights
    row: Integers  # (n,) each sale's data row in the user's table
    group: Integers | None = None  # (n,) equal for sales of one property, and for the rows of one sale

    def __len__(self) -> int:
        return len(self.target)

    def take(self, rows: Rows) -> "Sales":
        group = None if self.group is None else self.group[rows]
        return Sales(self.inputs.take(rows), self.target[rows], self.weight[rows], self.row[rows], group)

    def on_scale(self, log_target: bool) -> "Sales":
        """With the target as it is fitted."""
        return replace(self, target=np.log(self.target)) if log_target else self

    def blocks(self, size: int) -> Iterator["Sales"]:
        return map(self.take, slices(len(self), size))

    @cached_property
    def order(self) -> Integers:
        """The positions of the sales, in an order that their contents decide. Identical rows are neighbours."""
        count, fingerprints = len(self), self.fingerprints
        if count > _MANY:
            # Sorting hashes that end in their own positions is several times quicker than any argsort.
            bits = count.bit_length()
            return np.sort(fingerprints >> bits << bits | np.arange(count)) & (1 << bits) - 1
        # Unlike a hash, this is the same in any units, any order of the columns and any coding of the levels.
        score = np.pi * _scaled(self.target) + _scaled(self.inputs.numbers).sum(axis=0)
        order = np.argsort(score)
        if np.diff(score[order]).all():
            return order
        # Sales that differ only in their levels go by those levels' ranks, whichever columns they are in.
        codes = self.inputs.codes
        ranks = np.rint(1e6 * np.log(codes + 3) * np.log(codes.max(axis=1, keepdims=True) + 4)).sum(axis=0)
        return np.lexsort((fingerprints, ranks, score))

    @cached_property
    def unit(self) -> Integers:
        """Numbers 0, 1, … that follow `order`, equal for sales that must be held out together.

        Those are the sales of one `group` where there are any, and otherwise identical rows.
        """
        unit = np.empty(len(self), dtype=np.intp)
        if self.group is None:
            ordered = self.fingerprints[self.order]
            unit[self.order] = np.cumsum(np.diff(ordered, prepend=ordered[:1]) != 0)
        else:
            groups = self.group[self.order]
            found, numbers = groups[np.sort(first_positions(groups))], np.empty(groups.max() + 1, dtype=np.intp)
            numbers[found] = np.arange(len(found))
            unit[self.order] = numbers[groups]
        return unit

    def first_of_each_unit(self, rows: Rows = slice(None)) -> Integers:
        """Positions among `rows`, by unit. A unit's sales are not independent evidence, so one stands for them all."""
        unit = self.unit[rows]
        if self.group is None:
            return first_positions(unit)
        # Shuffled, or it would be the cheapest.
        shuffled = np.argsort(fingerprint([np.argsort(self.order)[rows]]))
        return shuffled[first_positions(unit[shuffled])]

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

    def some(self, size: int, among: Mask | None = None) -> Integers:
        """The positions of about `size` sales, for a quick look. Unlike `sample`, this may split a unit."""
        hashes = self.fingerprints if among is None else self.fingerprints[among]
        chosen = (
            np.flatnonzero(hashes <= np.partition(hashes, size)[size]) if len(hashes) > size else np.arange(len(hashes))
        )
        return chosen if among is None else np.flatnonzero(among)[chosen]

    @cached_property
    def fingerprints(self) -> Integers:
        """A hash of each sale's features and target."""
        return fingerprint((self.target, *self.inputs.numbers, *self.inputs.codes.astype(np.int64, copy=False)))


def _scaled(values: Floats) -> Floats:
    """Each row from 0 to 1, and −1 where unknown."""
    low = np.fmin.reduce(values, axis=-1, keepdims=True, initial=np.inf)
    span = np.fmax.reduce(values, axis=-1, keepdims=True, initial=-np.inf) - low
    scaled = values - low
    scaled /= np.where(span, span, 1.0)
    return np.fmax(scaled, -1.0, out=scaled)


class SetAside(NamedTuple):
    """The table's rows that are not fitted for one reason."""

    code: str
    reason: str
    rows: Integers

    def listed(self) -> Excluded:
        rows = self.rows[:MOST_ROWS_LISTED].tolist()
        return Excluded(code=self.code, reason=self.reason, count=len(self.rows), rows=rows)


class Labels(Mapping[str, list[str | None]]):
    """Each sale's text, or None, in the columns that are identifiers or free text. It is read when asked for."""

    def __init__(self, columns: Mapping[str, Column], rows: Integers) -> None:
        self._columns, self._rows = columns, rows

    def __getitem__(self, name: str) -> list[str | None]:
        texts = self._columns[name].series().gather(self._rows).cast(str).str.strip_chars()
        return [None if text is None or text.lower() in BLANKS else text for text in texts.to_list()]

    def __iter__(self) -> Iterator[str]:
        return iter(self._columns)

    def __len__(self) -> int:
        return len(self._columns)

    def take(self, rows: Rows) -> "Labels":
        return Labels(self._columns, self._rows[rows]) if self._columns else self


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
    set_aside: Sequence[SetAside] = ()  # `excluded`, with every row of `table`
    labels: Labels = field(default_factory=lambda: Labels({}, np.arange(0)))

    def take(self, rows: Rows) -> "Training":
        """Some of `sales` as a table of their own. Levels keep their codes, so some may have no rows."""
        sales = self.sales.take(rows)
        return Training(self.schema, sales, len(sales), labels=self.labels.take(rows))

    def map_reduce(self, summarise: Callable[[Sales], Result], merge: Callable[[Result, Result], Result]) -> Result:
        """One pass over every row of the table, whether it is in memory or in shards."""

        def summarise_shard(shard: Shard) -> Result:
            return reduce(merge, map(summarise, shard().blocks(PART_ROWS)))

        if self.shards:
            return reduce(merge, anywhere_in_order(summarise_shard, self.shards))
        return reduce(merge, in_order(summarise, self.sales.blocks(PART_ROWS)))
