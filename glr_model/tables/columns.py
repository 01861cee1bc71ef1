"""A whole column, read against a feature. Each cell gets what `cells` would give it alone."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np

from ..features import Feature
from ..frozen import Floats, Integers
from ..sales import MISSING, UNSEEN
from .cells import LARGEST, day_number, level_key, number
from .table import Column, Distinct, Numbers, Table, Text

Problems = dict[int, str]
_Read = TypeVar("_Read")


def read_numbers(table: Table, column: str, feature: Feature) -> tuple[Floats, Problems]:
    """Numbers, or dates as days, with NaN where blank or bad; and why each bad row is.

    The array may be the caller's own, so it is not to be written to.
    """
    cells = table[column]
    if feature.type == "date":
        return _floats(cells.distinct, day_number, feature)
    if isinstance(cells, Numbers):
        values = cells.floats
        if not (np.fmax.reduce(values, initial=0) > LARGEST or np.fmin.reduce(values, initial=0) < -LARGEST):
            return values, {}
    if isinstance(cells, Text) and feature.spelling.decimal_mark == ".":
        values = cells.cells.cast(float, strict=False).to_numpy(writable=True)
        rest = np.flatnonzero(~(np.abs(values) <= LARGEST))
        if not len(rest):
            return values, {}
        values[rest], problems = _floats(Text(cells.cells.gather(rest)).distinct, number, feature)
        return values, {int(rest[row]): why for row, why in problems.items()}
    return _floats(cells.distinct, number, feature)


def read_codes(table: Table, column: str, feature: Feature) -> tuple[Integers, Problems]:
    """Each row's level, UNSEEN, or MISSING where blank or bad; and why each bad row is."""
    distinct = table[column].distinct
    code = {level_key(label, feature): index for index, label in enumerate(feature.levels)}
    code[None] = MISSING if feature.blank_level is None else feature.blank_level
    codes, problems = _each(distinct, lambda value: code.get(level_key(value, feature), UNSEEN), MISSING)
    return np.array(codes, dtype=np.intp)[distinct.codes], problems


def _floats(
    distinct: Distinct, read: Callable[[Any, Feature], float], feature: Feature
) -> tuple[Floats, Problems]:
    values, problems = _each(distinct, lambda value: read(value, feature), np.nan)
    return np.array(values, dtype=np.float64)[distinct.codes], problems


def _each(distinct: Distinct, read: Callable[[Any], _Read], bad: _Read) -> tuple[Sequence[_Read], Problems]:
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
    return results, dict(
        zip(rows.tolist(), map(reasons.__getitem__, distinct.codes[rows].tolist()), strict=True)
    )
