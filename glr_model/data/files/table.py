"""A table's cells as they came, before anything is known of what they mean."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ...frozen import Floats, Integers
from ...results import Read
from ..features import name_key

if TYPE_CHECKING:
    import polars as pl

_TIME_AT_END = r"[T ][0-9]{1,2}:[0-9]{2}(?::[0-9]{2}(?:\.[0-9]+)?)?(?: ?[AP]M|Z|[-+][0-9]{2}:[0-9]{2})?$"


class Nested(Enum):
    """Stands for a list or an object in a cell, which no feature can read."""

    CELL = "[…]"

    def __str__(self) -> str:
        return self.value


@dataclass(frozen=True)
class Distinct:
    """Cell i is `values[codes[i]]`, so that each value needs reading only once."""

    values: Sequence[Any]
    codes: Integers

    @cached_property
    def counts(self) -> Integers:
        return np.bincount(self.codes, minlength=len(self.values))


@dataclass(frozen=True)
class _ArrayColumn:
    array: NDArray[Any]

    def __len__(self) -> int:
        return len(self.array)

    def sample(self, size: int) -> list[Any]:
        return self.array[spread(len(self), size)].tolist()

    @cached_property
    def distinct(self) -> Distinct:
        values, codes = np.unique(self.array, return_inverse=True)
        return Distinct(values.tolist(), codes)


@dataclass(frozen=True)
class Numbers(_ArrayColumn):
    """A column that came as numbers. NaN is a blank."""

    from_1904: bool = False  # whether a spreadsheet's serial dates count from then, and not from 1900

    @cached_property
    def distinct(self) -> Distinct:
        array = self.array
        if array.dtype.kind == "i" and len(array):
            low, high = int(array.min()), int(array.max())
            if high - low < len(array):
                # Counting is several times quicker than sorting.
                offsets = array.astype(np.intp, copy=False) - low
                present = np.bincount(offsets) > 0
                return Distinct((np.flatnonzero(present) + low).tolist(), (present.cumsum() - 1)[offsets])
        return super().distinct

    def series(self) -> "pl.Series":
        import polars as pl

        series = pl.Series(self.array, nan_to_null=True)
        # Whole numbers became floats only to make room for blanks.
        whole = series.dtype.is_float() and ((series == series.floor()) & (series.abs() < 1e15)).all()
        return series.cast(pl.Int64) if whole else series


@dataclass(frozen=True)
class Days(_ArrayColumn):
    """A column that came as dates, each from the year 1 to 9999. NaT is a blank."""

    array: NDArray[np.datetime64]

    def series(self) -> "pl.Series":
        import polars as pl

        return pl.Series(self.array)


@dataclass(frozen=True)
class Text:
    """A column that came as text. Null is a blank."""

    cells: "pl.Series"
    from_1904: bool = False

    def __len__(self) -> int:
        return len(self.cells)

    def sample(self, size: int) -> list[Any]:
        return self.cells[spread(len(self), size)].to_list()

    @cached_property
    def distinct(self) -> Distinct:
        import polars as pl

        values = self.cells.drop_nulls().unique(maintain_order=True)
        codes = self.cells.cast(pl.Enum(values)).to_physical().cast(pl.Int64).fill_null(len(values))
        return Distinct([*values.to_list(), None], codes.to_numpy())

    @cached_property
    def without_times(self) -> "Text":
        """Timestamps are nearly all distinct, but their days are few."""
        if not any(cell and ":" in cell for cell in self.sample(20)):
            return self
        return Text(self.cells.str.replace(_TIME_AT_END, ""))

    def series(self) -> "pl.Series":
        return self.cells


@dataclass(frozen=True)
class Values:
    """A column of any Python values: text, numbers, dates, booleans and None, perhaps mixed."""

    distinct: Distinct

    def __len__(self) -> int:
        return len(self.distinct.codes)

    def sample(self, size: int) -> list[Any]:
        values = self.distinct.values
        return [values[code] for code in self.distinct.codes[spread(len(self), size)].tolist()]

    def series(self) -> "pl.Series":
        import polars as pl

        texts = [None if v is None else str(v).encode(errors="replace").decode() for v in self.distinct.values]
        return pl.Series(texts, dtype=pl.String).gather(self.distinct.codes)


Column = Numbers | Days | Text | Values
# What is wrong with each bad row of a column.
Problems = dict[int, str]


@lru_cache(maxsize=32)
def spread(length: int, size: int) -> Integers:
    """Up to `size` positions from all over a column, at a stride that no cycle in its rows shares."""
    if length <= size:
        return np.arange(length)
    return np.unique((np.arange(size) * 0.6180339887498949 % 1 * length).astype(np.intp))


def fair_sample(column: Column, size: int) -> list[Any]:
    """Unlike `sample`, this is the same in any order of the rows. It costs a sort."""
    places = spread(len(column), size)
    if isinstance(column, Text):
        return column.cells[np.argsort(column.cells.hash().to_numpy())[places]].to_list()
    if isinstance(column, Values):
        values = column.distinct.values
        order = sorted(range(len(values)), key=lambda code: repr(values[code]))
        return [values[order[at]] for at in column.distinct.counts[order].cumsum().searchsorted(places, "right")]
    return np.sort(column.array)[places].tolist()


def _sliced(cells: Column, rows: slice) -> Column:
    if isinstance(cells, Values):
        used, codes = np.unique(cells.distinct.codes[rows], return_inverse=True)
        return Values(Distinct([cells.distinct.values[code] for code in used.tolist()], codes))
    return Text(cells.cells[rows]) if isinstance(cells, Text) else type(cells)(cells.array[rows])


@dataclass(eq=False, repr=False)
class Table:
    """Named columns of equal length."""

    columns: Mapping[str, Column]
    length: int
    separator: str | None = None  # that of the text file they came from, if any
    malformed: Problems = field(default_factory=dict)  # only where the table is read for scoring
    read: Read = field(default_factory=lambda: Read(encoding=None, sheet=None, sheets=[], passed_over=[]))

    def __post_init__(self) -> None:
        self.names = list(self.columns)
        # A column is parsed to decide its feature and again to read it; this makes the second time free.
        self.parsed: dict[tuple[object, ...], tuple[Floats, Problems]] = {}
        self._by_key = {name_key(name): name for name in self.columns}

    def __len__(self) -> int:
        return self.length

    def __getitem__(self, name: str) -> Column:
        return self.columns[name if name in self.columns else self._by_key[name_key(name)]]

    def find(self, name: str) -> str | None:
        """The table's own spelling of a column's name."""
        return self._by_key.get(name_key(name))

    def detached(self, copies: Mapping[str, Floats]) -> "Table":
        """Without the caller's own arrays, which may yet change. Some columns already have `copies`."""
        own = {
            name: Numbers(copies[name] if name in copies else cells.array.copy())
            for name, cells in self.columns.items()
            if isinstance(cells, Numbers)
        }
        return replace(self, columns={**self.columns, **own})

    def slice(self, start: int, length: int) -> "Table":
        if length == len(self):
            return self
        rows = slice(start, start + length)
        return Table({name: _sliced(cells, rows) for name, cells in self.columns.items()}, length, self.separator)

    @cached_property
    def frame(self) -> "pl.DataFrame":
        import polars as pl

        return pl.DataFrame({name: column.series() for name, column in self.columns.items()})
