"""Tables that are already in memory: rows, columns, and pandas and polars frames."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import date
from itertools import chain
from numbers import Number
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ...errors import InvalidTable, quoted
from ...limits import Limits
from ..features import name_key
from .bounds import check_density, check_shape, past_limit
from .source import Source
from .table import Column, Days, Distinct, Nested, Numbers, Table, Text, Values

if TYPE_CHECKING:
    import polars as pl

_NOTHING = type(None)
_FIRST_DAY, _LAST_DAY = np.datetime64(date.min), np.datetime64(date.max)


def from_memory(source: Source, wanted: Sequence[str], limits: Limits) -> Table:
    library = _library(source)
    if isinstance(source, list | tuple):
        columns = _transposed(source, limits)
        return from_pairs(list(columns.items()), wanted, limits) if columns else Table({}, len(source))
    if isinstance(source, Mapping):
        check_shape(0, len(source), limits)
        return from_pairs(list(source.items()), wanted, limits)
    if library == "pandas" and getattr(source, "ndim", 0) == 2:
        check_shape(*source.shape, limits)  # type: ignore[call-arg]
        return from_pairs(list(source.items()), wanted, limits)
    if library == "polars" and hasattr(type(source), "get_columns"):
        return from_pairs([(series.name, series) for series in source.get_columns()], wanted, limits)
    raise InvalidTable(
        f"A {type(source).__name__} is not a table. Give a path, a list of dicts, a dict of lists "
        "or arrays, or a pandas or polars DataFrame."
    )


def from_pairs(pairs: Sequence[tuple[Any, Any]], wanted: Sequence[str], limits: Limits) -> Table:
    for name, cells in pairs:
        if not isinstance(cells, list | tuple | range) and len(getattr(cells, "shape", ())) != 1:
            raise InvalidTable(f"The column {quoted(name)} is not a list. Give it one value for each row.")
    lengths = [len(cells) for _, cells in pairs] or [0]
    check_shape(max(lengths), len(pairs), limits)
    for (name, _), length in zip(pairs, lengths, strict=False):
        if length != lengths[0]:
            raise InvalidTable(
                f"The column {quoted(name)} has {length:,} values, but {quoted(pairs[0][0])} has "
                f"{lengths[0]:,}. Give every column one value for each row, with null for a blank."
            )
    columns = [to_column(cells, name, limits) for name, cells in pairs]
    return Table(named_columns([str(name) for name, _ in pairs], columns, wanted, limits), lengths[0])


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
    if _has_longer_cell(column, limits.max_cell_length):
        raise past_limit(f"A cell of the column {quoted(name)} is longer", "max_cell_length", limits)
    return column


def named_columns(
    header: Sequence[str | None], columns: Sequence[Column], wanted: Sequence[str], limits: Limits
) -> dict[str, Column]:
    """Tidies the names. A second column of one name is dropped if it is a copy, and otherwise numbered."""
    named: dict[str, Column] = {}
    taken: dict[str, Column] = {}
    for position, (cell, column) in enumerate(zip(header, columns, strict=True)):
        words = (cell or "").encode(errors="replace").decode().lstrip("\ufeff").split()
        name = " ".join(words) or f"Unnamed: {position}"
        if len(name) > limits.max_name_length:
            raise past_limit(f"The column name {quoted(name)} is longer", "max_name_length", limits)
        if (earlier := taken.get(name_key(name))) is not None:
            if earlier.series().equals(column.series(), check_dtypes=True):
                continue
            if name_key(name) in map(name_key, wanted):
                raise InvalidTable(
                    f"Two columns are named {quoted(name)}, and their values differ. Rename or remove one."
                )
            numbered = (f"{name} ({count})" for count in range(2, len(header) + 2))
            name = next(new for new in numbered if name_key(new) not in taken)
        named[name] = taken[name_key(name)] = column
    return named


def _library(value: object) -> str:
    # Asking by module keeps pandas optional, and polars unloaded.
    for kind in type(value).__mro__:
        if (library := kind.__module__.partition(".")[0]) in ("pandas", "polars"):
            return library
    return ""


def _transposed(rows: Sequence[Any], limits: Limits) -> dict[Any, list[Any]]:
    check_shape(len(rows), 0, limits)
    if not all(issubclass(kind, Mapping) for kind in set(map(type, rows))):
        row = next(index for index, row in enumerate(rows) if not isinstance(row, Mapping))
        raise InvalidTable(f'Row {row} is not an object. Give each row like {{"sqft": 1850, "zip": "02139"}}.')
    keys = dict.fromkeys(chain.from_iterable(rows))
    check_shape(len(rows), len(keys), limits)
    check_density(len(rows), len(keys), sum(map(len, rows)))
    columns: dict[Any, list[Any]] = {}
    spellings: dict[str, Any] = {}
    for key in keys:
        cells = [row.get(key) for row in rows]
        first = spellings.setdefault(name_key(str(key)), key)
        if first is not key and all(a is None or b is None for a, b in zip(columns[first], cells, strict=True)):
            # Some rows say "Price" and others "price".
            columns[first] = [b if a is None else a for a, b in zip(columns[first], cells, strict=True)]
        else:
            columns[key] = cells
    return columns


def _from_list(cells: Sequence[Any]) -> Column:
    kinds = set(map(type, cells))
    if kinds <= {int, float, _NOTHING, np.float64, np.int64}:
        try:
            return Numbers(np.array(cells, dtype=np.int64 if kinds <= {int, np.int64} else np.float64))
        except OverflowError:
            pass
    if kinds <= {str, _NOTHING}:
        codes = _codes(cells)
        return Values(Distinct(list(codes), np.fromiter(map(codes.__getitem__, cells), np.intp, len(cells))))
    # Keyed by type as well, since True == 1.
    keys = [(type(value), value) for value in map(_plain_value, cells)]
    codes = _codes(keys)
    values = [value for _, value in codes]
    return Values(Distinct(values, np.fromiter(map(codes.__getitem__, keys), np.intp, len(keys))))


def _codes(keys: Sequence[Any]) -> dict[Any, int]:
    return {key: code for code, key in enumerate(dict.fromkeys(keys))}


def _plain_value(cell: Any) -> Any:
    if isinstance(cell, np.generic):
        cell = (cell.astype("datetime64[D]") if isinstance(cell, np.datetime64) else cell).item()
    if cell is None or type(cell).__name__ in ("NAType", "NaTType"):
        return None
    if isinstance(cell, bytes):
        with suppress(UnicodeError):
            return cell.decode()
    if isinstance(cell, date):
        # Two times in different zones may be equal, yet fall on different days.
        return date(cell.year, cell.month, cell.day)
    if isinstance(cell, int) and cell.bit_length() > 1024:
        return float("inf")
    if isinstance(cell, str | Number):
        return None if cell != cell else cell
    return Nested.CELL if hasattr(cell, "__len__") else str(cell)


def _from_array(array: NDArray[Any]) -> Column:
    if isinstance(array, np.ma.MaskedArray):
        return _from_list(array.tolist())
    if array.dtype.kind == "f":
        with np.errstate(over="ignore"):
            return Numbers(array.astype(np.float64, copy=False))
    if array.dtype.kind in "iu":
        return Numbers(array)
    if array.dtype.kind == "M":
        days = array.astype("datetime64[D]")
        return _from_list(days.astype(str).tolist()) if ((days < _FIRST_DAY) | (days > _LAST_DAY)).any() else Days(days)
    if array.dtype.kind == "m":
        return Numbers(array / np.timedelta64(1, "D"))
    if array.dtype.kind == "b":
        return Values(Distinct([False, True], array.astype(np.intp)))
    return _from_list((np.char.decode(array, errors="replace") if array.dtype.kind == "S" else array).tolist())


def _from_pandas(series: Any) -> Column:
    dtype = series.dtype
    if isinstance(dtype, np.dtype):
        return _from_array(series.values)
    if dtype.kind in "fiu":
        return Numbers(series.to_numpy(dtype=np.float64, na_value=np.nan))
    if getattr(dtype, "tz", None) is not None:
        return _from_array(series.array.tz_localize(None).to_numpy())
    codes, distinct = series.array.factorize()
    values = [value if type(value) is str else _plain_value(value) for value in np.asarray(distinct, dtype=object)]
    # pandas codes a blank as -1.
    return Values(Distinct([None, *values], codes + 1))


def _from_polars(series: "pl.Series") -> Column:
    import polars as pl

    dtype = series.dtype
    if dtype.is_decimal() or dtype in (pl.Int128, pl.UInt128, pl.Null):
        return Numbers(series.cast(pl.Float64).to_numpy())
    if dtype in (pl.String, pl.Categorical, pl.Enum):
        return Text(series.cast(pl.String))
    if dtype in (pl.Date, pl.Datetime):
        return _from_array(series.dt.date().to_numpy())
    if dtype == pl.Binary:
        # Some writers do not mark text as text.
        with suppress(pl.exceptions.PolarsError):
            return Text(series.cast(pl.String))
    if dtype.is_nested() or dtype == pl.Binary:
        return Values(Distinct([None, Nested.CELL], series.is_not_null().to_numpy().astype(np.intp)))
    return _from_array(series.to_numpy())


def _has_longer_cell(column: Column, limit: int) -> bool:
    if isinstance(column, Text):
        # Lengths in bytes are free, and never less than those in characters.
        text = column.cells.str
        return (text.len_bytes() > limit).any() and (text.len_chars() > limit).any()
    if isinstance(column, Values):
        return any(isinstance(value, str) and len(value) > limit for value in column.distinct.values)
    return False
