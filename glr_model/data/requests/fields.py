"""The rules for one feature's values, whether they come in rows, in lists or in a table."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...errors import TooLarge
from ...limits import Limits
from ..features import Feature
from ..files.bounds import past_limit
from ..files.table import Problems, Table
from ..sales import MISSING
from ..values import cells
from ..values.columns import read_codes, read_numbers
from ..values.levels import Levels

# A number this many times the largest in training is a slip or another unit, not a house.
LARGEST_MULTIPLE = 1000
REAL = frozenset([int, float])
_MOST_SPELLINGS_REMEMBERED = 50_000


def bounds(feature: Feature, refuse_negatives: bool) -> tuple[float, float]:
    """The least and the most that a feature takes at all, as against what it only warns about."""
    if feature.type == "date" or feature.is_categorical:
        return -math.inf, math.inf
    most = LARGEST_MULTIPLE * (max(abs(feature.low), abs(feature.high)) or 1.0)
    return 0.0 if refuse_negatives and feature.type == "number" and feature.low >= 0 else -most, most


class Field:
    """Reads values as numbers, days or codes. A value that breaks a rule is `unknown`, and a problem of its row."""

    def __init__(self, feature: Feature, refuse_negatives: bool, limits: Limits) -> None:
        self.name, self._feature, self._limits = feature.name, feature, limits
        self._least, self._most = bounds(feature, refuse_negatives)
        self._levels = Levels(feature)
        self.unknown = MISSING if feature.is_categorical else math.nan
        self.is_number = not feature.is_categorical and feature.type != "date"
        # Between these, a plain number is within the bounds and is no placeholder, so it needs no reading.
        unknowns = feature.spelling.unknowns if self.is_number else ()
        self.plain_low = max([self._least, *(math.nextafter(x, math.inf) for x in unknowns if x <= feature.median)])
        self.plain_high = min([self._most, *(math.nextafter(x, -math.inf) for x in unknowns if x > feature.median)])
        self.keeps_numbers = self.is_number and not unknowns
        # One value. It raises ValueError or TypeError for a bad one.
        self.meaning = self._read if self.is_number else _Spellings(self._read).__getitem__

    def read_list(self, values: Sequence[Any]) -> tuple[list[float], Problems]:
        try:
            return [*map(self.meaning, values)], {}
        except (ValueError, TypeError):
            return self._read_with_problems(values)

    def _read_with_problems(self, values: Sequence[Any]) -> tuple[list[float], Problems]:
        meanings, problems = [self.unknown] * len(values), {}
        for row, value in enumerate(values):
            try:
                meanings[row] = self._read(value)
            except TooLarge:
                raise
            except ValueError as error:
                problems[row] = str(error)
        return meanings, problems

    def read_column(self, table: Table, name: str, out: NDArray[Any]) -> Problems:
        out[:], problems = (read_codes if self._feature.is_categorical else read_numbers)(table, name, self._feature)
        rows = np.flatnonzero((out < self._least) | (out > self._most))
        problems |= zip(rows.tolist(), map(self._complaint, out[rows].tolist()), strict=True)
        out[rows] = self.unknown
        return problems

    def _read(self, value: Any) -> float:
        if self.is_number and type(value) in REAL and self.plain_low <= value <= self.plain_high:
            return value
        if isinstance(value, str) and len(value) > self._limits.max_cell_length:
            raise past_limit("A value is longer", "max_cell_length", self._limits)
        if not isinstance(value, str) and hasattr(value, "__len__"):
            raise ValueError("a list or an object is not a value. Give one number or text.")
        if cells.is_blank(value) and str(value).strip().lower() == "nan":
            raise ValueError("NaN is not a value. Where it is unknown, give null (in Python, None).")
        if self._feature.is_categorical:
            return self._levels.code(value)
        number = (cells.day_number if self._feature.type == "date" else cells.number)(value, self._feature)
        if number < self._least or number > self._most:
            raise ValueError(self._complaint(number))
        return number

    def _complaint(self, number: float) -> str:
        if abs(number) > self._most:
            return f"{number:.10g} is over {LARGEST_MULTIPLE:,} times the largest size in training. Check its unit."
        return f"{number:.10g} is negative, and no training value was. Correct it, or leave it blank if unknown."


class _Spellings(dict[Any, float]):
    """What each value means. Looking one up is several times quicker than a call, which only new ones need."""

    def __init__(self, read: Callable[[Any], float]) -> None:
        self._read = read

    def __missing__(self, value: Any) -> float:
        meaning = float(self._read(value))
        # As keys, 0 and 1 would stand for false and true as well.
        is_safe = (
            len(value) <= 40 if type(value) is str else value is None or (type(value) in REAL and 1 < value < 1e15)
        )
        if is_safe and len(self) < _MOST_SPELLINGS_REMEMBERED:
            self[value] = meaning
        return meaning
