"""A model's answers, and the forms that they are handed back in."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal, cast

import numpy as np

from ..data.files.reading import read_table
from ..data.files.source import Source
from ..frozen import Floats
from ..limits import Limits
from ..results import Comparable, Failure, Notice, Prediction, PredictionColumns, PredictionReply
from .warnings import Flag


@dataclass(slots=True, repr=False)
class Predictions:
    """One per row, in order. In the arrays, NaN stands for no answer."""

    estimate: Literal["median", "mean"]
    level: float
    as_of: str | None
    numbers: Floats  # (3, n): value, low and high
    complete: bool  # whether none of them is NaN
    flags: list[Flag]
    errors: dict[int, Failure]
    source: Source
    limits: Limits
    baseline: Floats | None = None
    contributions: dict[str, Floats] | None = None
    comparables: list[list[Comparable]] | None = None

    @property
    def value(self) -> Floats:
        return self.numbers[0]

    @property
    def low(self) -> Floats:
        return self.numbers[1]

    @property
    def high(self) -> Floats:
        return self.numbers[2]

    @property
    def warnings(self) -> dict[int, list[Notice]]:
        """By row, for the rows that have any."""
        by_row: dict[int, list[Notice]] = {}
        for notice, rows in self.flags:
            for row in rows.tolist():
                by_row.setdefault(row, []).append(notice)
        return by_row

    def __len__(self) -> int:
        return self.numbers.shape[1]

    def __iter__(self) -> Iterator[Prediction]:
        return iter(self.rows())

    def __getitem__(self, row: int) -> Prediction:
        row = range(len(self))[row]
        value, low, high = _nullable(self.numbers[:, row])
        prediction = Prediction(value=value, low=low, high=high)
        if warnings := [notice for notice, rows in self.flags if row in rows]:
            prediction["warnings"] = warnings
        self._add_details(prediction, row)
        return prediction

    def __repr__(self) -> str:
        shown = ", ".join(repr(self[row]) for row in range(min(len(self), 3)))
        return f"Predictions([{shown}{f', … {len(self) - 3:,} more' if len(self) > 3 else ''}])"

    def rows(self) -> list[Prediction]:
        rows: list[Prediction] = [
            {"value": value, "low": low, "high": high} for value, low, high in zip(*self._lists(), strict=True)
        ]
        if self.flags:
            for row, notices in self.warnings.items():
                rows[row]["warnings"] = notices
        for row in self.errors if self.baseline is None and self.comparables is None else range(len(rows)):
            self._add_details(rows[row], row)
        return rows

    def columns(self, *, arrays: bool = False) -> PredictionColumns:
        """With `arrays`, value, low and high stay as they are, for an encoder that writes NaN as null."""
        value, low, high = cast(Any, self.numbers) if arrays else self._lists()
        columns = PredictionColumns(value=value, low=low, high=high)
        if self.flags:
            columns["warnings"] = _spread_out(self.warnings, len(self))
        if self.errors:
            columns["error"] = _spread_out(self.errors, len(self))
        if self.baseline is not None and self.contributions is not None:
            columns["baseline"] = _nullable(self.baseline)
            columns["contributions"] = {name: _nullable(amounts) for name, amounts in self.contributions.items()}
        if self.comparables is not None:
            columns["comparables"] = [
                None if row in self.errors else sales for row, sales in enumerate(self.comparables)
            ]
        return columns

    def reply(self, as_columns: bool = False, *, arrays: bool = False) -> PredictionReply:
        """Ready for JSON."""
        predictions = self.columns(arrays=arrays) if as_columns else self.rows()
        return {
            "estimate": self.estimate,
            "level": self.level,
            "as_of": self.as_of,
            "predictions": predictions,
        }

    def to_csv(self) -> bytes:
        """The rows that were asked about, with estimate, low, high, warnings and error appended."""
        from ..data.files.writing import scored_csv

        return scored_csv(read_table(self.source, limits=self.limits), self.numbers, self.warnings, self.errors)

    def _lists(self) -> list[list[float | None]]:
        return self.numbers.tolist() if self.complete else _nullable(self.numbers)

    def _add_details(self, prediction: Prediction, row: int) -> None:
        if row in self.errors:
            prediction["error"] = self.errors[row]
            return
        if self.baseline is not None and self.contributions is not None:
            prediction["baseline"] = self.baseline.item(row)
            prediction["contributions"] = {name: amounts.item(row) for name, amounts in self.contributions.items()}
        if self.comparables is not None:
            prediction["comparables"] = self.comparables[row]


def _spread_out(by_row: dict[int, Any], count: int) -> list[Any]:
    column = [None] * count
    for row, value in by_row.items():
        column[row] = value
    return column


def _nullable(numbers: Floats) -> list[Any]:
    return np.where(np.isnan(numbers), cast(Any, None), numbers).tolist()
