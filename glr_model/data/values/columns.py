"""A whole column, read against a feature. Each cell gets what `cells` would give it alone."""

import re
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from ...frozen import Floats, Integers
from ..features import Feature
from ..files.table import Column, Days, Distinct, Numbers, Problems, Table, Text, Values
from ..sales import MISSING
from .cells import LARGEST, day_number, number
from .conventions import marked_cells, orders_in
from .dates import SPREADSHEET_EPOCH
from .levels import Levels
from .spelling import DecimalMark

_Read = TypeVar("_Read")
_FEW = 2_000
_DAYS_TO_1904 = 1462


def parse_numbers(table: Table, column: str, feature: Feature) -> tuple[Floats, Problems]:
    """Numbers, or dates as days, with NaN where blank or bad; and why each bad row is.

    The array may be the caller's own, so it is not to be written to.
    """
    cells, spelling = table[column], feature.spelling
    if spelling.unknowns:
        values, problems = parse_numbers(table, column, feature.spelled(unknowns=()))
        return np.where(np.isin(values, spelling.unknowns), np.nan, values), problems
    key = (id(cells), feature.type == "date", *vars(spelling).values())
    if key not in table.parsed:
        table.parsed[key] = (_days if feature.type == "date" else _numbers)(cells, feature)
    values, problems = table.parsed[key]
    return values, dict(problems)


def read_numbers(table: Table, column: str, feature: Feature) -> tuple[Floats, Problems]:
    """`parse_numbers` for a table other than the training one, which may have a convention of its own."""
    cells, (values, problems) = table[column], parse_numbers(table, column, feature)
    if isinstance(cells, Text | Values) and (other := _other_convention(cells, feature, values, problems)):
        return parse_numbers(table, column, other)
    return values, problems


def read_codes(table: Table, column: str, feature: Feature) -> tuple[Integers, Problems]:
    """Each row's level, UNSEEN, or MISSING where blank or bad; and why each bad row is."""
    distinct = table[column].distinct
    codes, problems = read_distinct(distinct, Levels(feature).code, MISSING)
    return np.array(codes, dtype=np.intp).take(distinct.codes), problems


def read_distinct(distinct: Distinct, read: Callable[[Any], _Read], bad: _Read) -> tuple[list[_Read], Problems]:
    """`read` of each distinct value, or `bad` where it raises; and the rows where it did."""
    results, reasons = [], {}
    for code, value in enumerate(distinct.values):
        try:
            results.append(read(value))
        except ValueError as error:
            results.append(bad)
            reasons[code] = str(error)
    if not reasons:
        return results, {}
    rows = np.flatnonzero(np.isin(distinct.codes, list(reasons)))
    return results, dict(zip(rows.tolist(), map(reasons.__getitem__, distinct.codes[rows].tolist()), strict=True))


def _one_by_one(cells: Column, read: Callable[[Any, Feature], float], feature: Feature) -> tuple[Floats, Problems]:
    values, problems = read_distinct(cells.distinct, lambda value: read(value, feature), np.nan)
    return np.array(values, dtype=np.float64).take(cells.distinct.codes), problems


def _days(cells: Column, feature: Feature) -> tuple[Floats, Problems]:
    if isinstance(cells, Days):
        return np.where(np.isnat(cells.array), np.nan, cells.array.view(np.int64)), {}
    days, problems = _one_by_one(cells.without_times if isinstance(cells, Text) else cells, day_number, feature)
    if isinstance(cells, Numbers | Text) and cells.from_1904:
        serials, _ = _numbers(cells, Feature(name="", type="number"))
        days[np.floor(serials) + SPREADSHEET_EPOCH == days] += _DAYS_TO_1904
    return days, problems


def _numbers(cells: Column, feature: Feature) -> tuple[Floats, Problems]:
    if isinstance(cells, Numbers):
        values = cells.array.astype(np.float64, copy=False)
        if cells.array.dtype.kind != "f" or (
            np.fmax.reduce(values, initial=0) <= LARGEST and np.fmin.reduce(values, initial=0) >= -LARGEST
        ):
            return values, {}
    if not isinstance(cells, Text):
        return _one_by_one(cells, number, feature)

    # polars takes the commonest spellings in bulk, and leaves the rest.
    text, mark = cells.cells, feature.spelling.decimal_mark
    plain = text if mark == "." else text.str.replace(",", ".", literal=True)
    values = plain.cast(float, strict=False).to_numpy(writable=True)
    if mark == ",":
        values[text.str.contains(".", literal=True).fill_null(False).to_numpy()] = np.nan
    rest = np.flatnonzero(~(np.abs(values) <= LARGEST))
    if len(rest) > _FEW:
        values[rest] = _simple_amounts(Text(text.gather(rest)), mark)
        rest = rest[np.isnan(values[rest])]
    if not len(rest):
        return values, {}
    values[rest], problems = _one_by_one(Text(text.gather(rest)), number, feature)
    return values, {int(rest[row]): why for row, why in problems.items()}


def _simple_amounts(cells: Text, mark: DecimalMark) -> Floats:
    """Spellings like $1,234.50 and 1.234,50 €, and NaN for any other."""
    other = "," if mark == "." else "."
    digits = rf"(?:[0-9]{{1,30}}|[1-9][0-9]{{0,2}}(?:[{other}][0-9]{{3}}){{1,9}})(?:{re.escape(mark)}[0-9]+)?"
    simple = cells.cells.str.contains(rf"^ *-?(?:[$€£] ?)?{digits}(?: ?€)? *$").fill_null(False)
    bare = cells.cells.str.replace_many([" ", "$", "€", "£", other, mark], ["", "", "", "", "", "."])
    return np.where(simple.to_numpy(), bare.cast(float, strict=False).to_numpy(), np.nan)


def _other_convention(cells: Text | Values, feature: Feature, values: Floats, problems: Problems) -> Feature | None:
    """The feature as this file spells it, where that is plainly not as the training file did."""
    if feature.type == "date":
        day_first, month_first, _ = orders_in(cells) if problems else (0, 0, None)
        if bool(day_first) == bool(month_first):
            return None
        return feature.spelled(date_order="dmy" if day_first else "mdy")

    # The two readings of 1.850 are a thousandfold apart, so the training range tells them apart.
    low, high = feature.low - 0.9 * abs(feature.low), feature.high + 9 * abs(feature.high)
    if not problems and not ((values < low) | (values > high)).any():
        return None
    other = feature.spelled(decimal_mark="," if feature.spelling.decimal_mark == "." else ".")
    sample = Distinct((marked_cells(cells) if isinstance(cells, Text) else cells).sample(200), np.arange(0))

    def plausible(candidate: Feature) -> int:
        numbers, _ = read_distinct(sample, lambda value: number(value, candidate), np.nan)
        return sum(low <= value <= high for value in numbers)

    return other if plausible(other) > plausible(feature) else None
