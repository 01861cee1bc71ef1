"""A model's answers, and the forms that they are handed back in."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, cast

import numpy as np
import orjson

from ..data.requests.parsed import ParsedRows
from ..frozen import Floats
from ..results import Failure, Notice, Prediction, PredictionColumns, PredictionReply
from .json_rows import detailed_json_rows, json_rows
from .reasons import Reasons
from .warnings import Flag

if TYPE_CHECKING:
    from ..data.files.writing import Added

_FEW_ROWS = 50

# What an option adds to each row: a number, numbers by name, reasons, or anything else that JSON can hold.
Detail = Floats | dict[str, Floats] | Reasons | list[Any]


@dataclass(slots=True, repr=False)
class Predictions:
    """One per row, in order. In the arrays, NaN stands for no answer."""

    parsed: ParsedRows
    estimate: Literal["median", "mean"]
    level: float
    numbers: Floats  # (3, n): value, low and high
    complete: bool  # whether none of them is NaN
    flags: list[Flag]
    errors: dict[int, Failure]
    age_days: int | None  # from the newest training sale to today
    details: dict[str, Detail] = field(default_factory=dict)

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
    def as_of(self) -> str | None:
        return self.parsed.as_of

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
        warnings = [notice for notice, rows in self.flags if row in rows]
        return self._rows(slice(row, row + 1), {row: warnings} if warnings else {})[0]

    def __repr__(self) -> str:
        shown = ", ".join(repr(self[row]) for row in range(min(len(self), 3)))
        return f"Predictions([{shown}{f', … {len(self) - 3:,} more' if len(self) > 3 else ''}])"

    def rows(self) -> list[Prediction]:
        return self._rows(slice(0, len(self)), self.warnings)

    def columns(self, *, arrays: bool = False) -> PredictionColumns:
        """With `arrays`, value, low and high stay as they are, for an encoder that writes NaN as null."""
        value, low, high = self.numbers if arrays else _nullable(self.numbers)
        columns: Any = {"value": value, "low": low, "high": high}
        for name, by_row in (("warnings", self.warnings), ("error", self.errors)):
            if by_row:
                columns[name] = list(map(by_row.get, range(len(self))))
        for name, detail in self.details.items():
            if isinstance(detail, dict):
                columns[name] = {key: self._answered(values) for key, values in detail.items()}
            else:
                columns[name] = self._answered(detail[:])
        return columns

    def heading(self) -> dict[str, Any]:
        """What a reply says of all its rows."""
        heading = {"estimate": self.estimate, "level": self.level, "as_of": self.as_of, "age_days": self.age_days}
        return heading if (read := self.parsed.sent.read) is None else heading | {"read": read}

    def reply(self, as_columns: bool = False, *, arrays: bool = False) -> PredictionReply:
        """Ready for JSON."""
        reply: Any = self.heading()
        reply["predictions"] = self.columns(arrays=arrays) if as_columns else self.rows()
        return reply

    def to_json(self, as_columns: bool = False) -> bytes:
        """The reply's `predictions` alone."""
        if as_columns:
            return orjson.dumps(self.columns(arrays=True), option=orjson.OPT_SERIALIZE_NUMPY)
        if len(self) < _FEW_ROWS:
            return orjson.dumps(self.rows())
        extras: dict[int, Any] = {row: {"warnings": notices} for row, notices in self.warnings.items()}
        extras |= {row: {"error": failure} for row, failure in self.errors.items()}
        if self.details:
            return detailed_json_rows(self.numbers, extras, self.details)
        return json_rows(self.numbers, extras)

    def to_csv(self, *, header: bool = True) -> bytes:
        """The rows that were asked about, with estimate, low, high, warnings, error and any details appended."""
        from ..data.files.writing import appended_csv

        added: dict[str, Added] = {"estimate": self.value, "low": self.low, "high": self.high}
        added["warnings"] = {
            row: " ".join(each["message"] for each in notices) for row, notices in self.warnings.items()
        }
        added["error"] = {row: failure["message"] for row, failure in self.errors.items()}
        return appended_csv(self.parsed.table(), added | self._flat_details(), self.parsed.sent.style, header)

    def to_arrow(self) -> bytes:
        """An Arrow IPC stream of value, low, high, warnings, error and any details."""
        from .arrow import arrow_stream

        return arrow_stream(self.numbers, self.flags, self.errors, self._flat_details())

    def _flat_details(self) -> "dict[str, Added]":
        """A column for each number, such as `contribution_sqft`, and one of JSON text for anything else."""
        flat: dict[str, Added] = {}
        failed = np.isnan(self.value)
        for name, detail in self.details.items():
            if isinstance(detail, Reasons):
                detail = detail.totals
            if isinstance(detail, dict):
                prefix = name.removesuffix("s")
                flat |= {f"{prefix}_{key}": np.where(failed, np.nan, values) for key, values in detail.items()}
            elif isinstance(detail, list):
                flat[name] = {row: orjson.dumps(each).decode() for row, each in enumerate(detail) if not failed[row]}
            else:
                flat[name] = np.where(failed, np.nan, detail)
        return flat

    def _rows(self, span: slice, warnings: dict[int, list[Notice]]) -> list[Prediction]:
        numbers = self.numbers[:, span].tolist() if self.complete else _nullable(self.numbers[:, span])
        rows: list[Any] = [
            {"value": value, "low": low, "high": high} for value, low, high in zip(*numbers, strict=True)
        ]
        for row, notices in warnings.items():
            rows[row - span.start]["warnings"] = notices
        for name, detail in self.details.items():
            if isinstance(detail, dict):
                amounts = _nullable(np.array([values[span] for values in detail.values()]).T)
                each = [
                    {key: value for key, value in zip(detail, values, strict=True) if value is not None}
                    for values in amounts
                ]
            else:
                each = _nullable(detail[span])
            for prediction, value in zip(rows, each, strict=True):
                prediction[name] = value
        for row in range(span.start, span.stop) if self.errors else ():
            if row in self.errors:
                rows[row - span.start] = {"value": None, "low": None, "high": None, "error": self.errors[row]}
        return rows

    def _answered(self, values: Floats | list[Any]) -> list[Any]:
        answered = _nullable(values)
        for row in self.errors:
            answered[row] = None
        return answered


def _nullable(values: Floats | list[Any]) -> list[Any]:
    if isinstance(values, list):
        return values.copy()
    return (np.where(unknown, cast(Any, None), values) if (unknown := np.isnan(values)).any() else values).tolist()
