"""Tables that are already in memory: rows, columns, and pandas and polars frames."""

from collections.abc import Mapping, Sequence
from itertools import chain
from typing import TYPE_CHECKING, Any

import numpy as np

from ..errors import InvalidTable, quoted
from ..features import name_key
from ..limits import Limits
from .header import check_shape, named_columns
from .source import Source, past_limit
from .table import Column, Distinct, Numbers, Table, Text, Values

if TYPE_CHECKING:
    import polars as pl

_NOTHING = type(None)


def from_memory(source: Source, wanted: Sequence[str], limits: Limits) -> Table:
    if isinstance(source, list | tuple):
        source = _transposed(source, limits)
    if isinstance(source, Mapping) or _library(source) == "pandas" and source.ndim == 2:
        pairs = list(source.items())
    elif _library(source) == "polars" and hasattr(source, "get_columns"):
        pairs = [(series.name, series) for series in source.get_columns()]
    else:
        raise InvalidTable(
            f"A {type(source).__name__} is not a table. Give a path, a list of dicts, a dict of lists "
            "or arrays, or a pandas or polars DataFrame."
        )
    length = _common_length(pairs)
    check_shape(length, len(pairs), limits)
    columns = [to_column(cells, name, limits) for name, cells in pairs]
    return Table(named_columns([str(name) for name, _ in pairs], columns, wanted, limits), length)


def to_column(cells: Any, name: object, limits: Limits) -> Column:
    library = _library(cells)
    if library == "polars":
        column = _from_polars(cells)
    elif library == "pandas":
        column = _from_pandas(cells)
    elif isinstance(cells, np.ndarray):
        column = _from_array(cells)
    else:
        column = _from_list(cells)
    if _longest_cell(column, limits.max_cell_length) > limits.max_cell_length:
        raise past_limit(f"A cell of the column {quoted(name)} is longer", "max_cell_length", limits)
    return column


def _library(value: object) -> str:
    # Asking by module keeps pandas optional, and polars unloaded.
    kinds = type(value).__mro__
    return next((m for kind in kinds if (m := kind.__module__.partition(".")[0]) in ("pandas", "polars")), "")


def _transposed(rows: Sequence[Any], limits: Limits) -> dict[Any, list[Any]]:
    check_shape(len(rows), 0, limits)
    if not all(issubclass(kind, Mapping) for kind in set(map(type, rows))):
        row = next(index for index, row in enumerate(rows) if not isinstance(row, Mapping))
        raise InvalidTable(
            f'Row {row} is not an object. Give each row like {{"sqft": 1850, "zip": "02139"}}.'
        )
    keys = dict.fromkeys(chain.from_iterable(rows))
    check_shape(len(rows), len(keys), limits)
    columns: dict[Any, list[Any]] = {}
    spellings: dict[str, Any] = {}
    for key in keys:
        cells = [row.get(key) for row in rows]
        first = spellings.setdefault(name_key(str(key)), key)
        if first is not key and not any(key in row and first in row for row in rows):
            # Some rows say "Price" and others "price".
            columns[first] = [
                new if old is None else old for old, new in zip(columns[first], cells, strict=True)
            ]
        else:
            columns[key] = cells
    return columns


def _common_length(pairs: Sequence[tuple[Any, Any]]) -> int:
    for name, cells in pairs:
        if not isinstance(cells, list | tuple | range) and len(getattr(cells, "shape", ())) != 1:
            raise InvalidTable(f"The column {quoted(name)} is not a list. Give it one value for each row.")
        if len(cells) != len(pairs[0][1]):
            raise InvalidTable(
                f"The column {quoted(name)} has {len(cells):,} values, but {quoted(pairs[0][0])} has "
                f"{len(pairs[0][1]):,}. Give every column one value for each row, with null for a blank."
            )
    return len(pairs[0][1]) if pairs else 0


def _from_list(cells: Sequence[Any]) -> Column:
    kinds = set(map(type, cells))
    if kinds <= {int, float, _NOTHING, np.float64, np.int64}:
        try:
            return Numbers(np.array(cells, dtype=np.int64 if kinds <= {int, np.int64} else np.float64))
        except OverflowError:
            pass
    if kinds <= {str, _NOTHING}:
        values = list(dict.fromkeys(cells))
        return _coded(values, values, cells)
    # Keyed by type as well, since True == 1; a list or an object in a cell is kept as its text.
    keys = [
        (type(cell), cell if cell.__hash__ and type(cell) is not tuple else _nested(cell)) for cell in cells
    ]
    distinct = list(dict.fromkeys(keys))
    return _coded([value for _, value in distinct], distinct, keys)


def _nested(cell: object) -> "Nested":
    return Nested(type(cell).__name__)


class Nested:
    """Stands for a list or an object in a cell, which no feature can read."""

    def __init__(self, kind: str) -> None:
        self._text = "{…}" if kind == "dict" else "[…]"

    def __str__(self) -> str:
        return self._text


def _coded(values: Sequence[Any], distinct_keys: Sequence[Any], keys: Sequence[Any]) -> Values:
    code = {key: index for index, key in enumerate(distinct_keys)}
    return Values(Distinct(values, np.fromiter(map(code.__getitem__, keys), np.intp, len(keys))))


def _from_array(array: np.ndarray[Any, Any]) -> Column:
    if isinstance(array, np.ma.MaskedArray):
        return _from_list(array.tolist())
    if array.dtype.kind in "fiu":
        return Numbers(array)
    if array.dtype.kind == "M":
        days = Numbers(array.astype("datetime64[D]").view(np.int64)).distinct
        return Values(
            Distinct(np.array(days.values, dtype=np.int64).view("datetime64[D]").tolist(), days.codes)
        )
    return _from_list((array.astype(str) if array.dtype.kind == "S" else array).tolist())


def _from_pandas(series: Any) -> Column:
    dtype = series.dtype
    if isinstance(dtype, np.dtype) and dtype.kind in "fiuM":
        return _from_array(series.to_numpy())
    if dtype.kind in "fiu":
        return Numbers(series.to_numpy(dtype=np.float64, na_value=np.nan))
    if getattr(dtype, "tz", None) is not None:
        return _from_array(series.array.tz_localize(None).to_numpy())
    if isinstance(dtype, np.dtype):
        return _from_list(series.to_numpy(dtype=object, na_value=None).tolist())
    codes, distinct = series.array.factorize()
    values = distinct.tolist()
    if dtype.name.startswith(("period", "interval")) or dtype.name == "category":
        values = [value if isinstance(value, str | int | float) else str(value) for value in values]
    # pandas codes a blank as -1.
    return Values(Distinct([None, *values], codes + 1))


def _from_polars(series: "pl.Series") -> Column:
    import polars as pl

    dtype = series.dtype
    if dtype.is_decimal() or dtype in (pl.Int128, pl.UInt128, pl.Null):
        return Numbers(series.cast(pl.Float64).to_numpy())
    if dtype.is_numeric():
        return Numbers(series.to_numpy())
    if dtype in (pl.String, pl.Categorical, pl.Enum):
        return Text(series.cast(pl.String))
    if dtype in (pl.Date, pl.Datetime):
        return _from_array(series.dt.date().to_numpy())
    if dtype.is_nested() or dtype == pl.Binary:
        return Values(Distinct([None, _nested([])], series.is_not_null().to_numpy().astype(np.intp)))
    return _from_list(series.to_list())


def _longest_cell(column: Column, limit: int) -> int:
    if isinstance(column, Text):
        # Lengths in bytes are free, and never less than those in characters.
        if not (column.cells.str.len_bytes() > limit).any():
            return 0
        return int(column.cells.str.len_chars().fill_null(0).to_numpy().max())
    if isinstance(column, Values):
        return max((len(value) for value in column.distinct.values if isinstance(value, str)), default=0)
    return 0
