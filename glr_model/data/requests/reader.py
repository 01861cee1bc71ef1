"""Reading rows, columns or a table against a model's features."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from operator import itemgetter
from struct import Struct
from typing import Any

import numpy as np
from pydantic import ValidationError

from ...errors import InvalidRows, RowError, TooLarge, quoted
from ...limits import Limits
from ..features import Feature, Schema
from ..files.reading import Table, read_table
from ..files.source import Source, past_limit
from ..sales import Inputs
from ..values.columns import read_codes, read_numbers
from .fields import Bounds, columns_validator
from .matching import Match, match

Columns = dict[str, Sequence[Any]]
_LIST = frozenset([list])
_DICT = frozenset([dict])
_NOT_AN_OBJECT = Match(
    (),
    (RowError(row=None, field=None, code="invalid_row", message="A row must be an object of names and values."),),
)


@dataclass(slots=True)
class Reading:
    inputs: Inputs  # a bad cell is unknown here
    errors: list[RowError]  # by row
    as_of: str | None  # the sale date that was assumed, if any row left it out
    source: Source  # what was read; a `Table`, if it took one


class Reader:
    def __init__(self, schema: Schema, unused: Collection[str], refuse_negatives: bool, limits: Limits) -> None:
        self.limits = limits
        self._schema, self._unused, self._refuse_negatives = schema, unused, refuse_negatives
        self._names = [feature.name for feature in schema.features]
        self._numeric = [feature.name for feature in schema.numeric]
        self._categorical = [feature.name for feature in schema.categorical]
        self._validator = columns_validator(schema, refuse_negatives, limits).validator
        # An app sends the same keys every time.
        self._match: Callable[[tuple[Any, ...]], Match] = lru_cache(maxsize=16)(self._match_afresh)
        slot = schema.sale_date_slot
        self._newest_date = None if slot is None else str(schema.numeric[slot].plain(schema.numeric[slot].high))

    def read(self, source: Source, sheet: str | None = None) -> Reading:
        """Raises if a whole column is missing; a bad row is left for the caller to judge."""
        if type(source) is list:
            return self._read_rows(source)
        if type(source) is dict and _LIST.issuperset(map(type, source.values())):
            return self._read_columns(source)
        return self.read_table(read_table(source, wanted=self._names, sheet=sheet, limits=self.limits))

    def read_table(self, table: Table) -> Reading:
        schema, errors = self._schema, []
        positions = dict(zip(self._names, self._whole_match(table.names).positions, strict=True))
        numbers = np.empty((len(schema.numeric), len(table)))
        codes = np.empty((len(schema.categorical), len(table)), dtype=np.intp)
        for values, feature in zip([*numbers, *codes], schema.numeric + schema.categorical, strict=True):
            position = positions[feature.name]
            if position is None:
                values[:] = feature.high
                continue
            read = read_codes if feature.is_categorical else read_numbers
            values[:], problems = read(table, table.names[position], feature)
            if not feature.is_categorical:
                problems |= self._out_of_bounds(feature, values)
            errors += [_bad_value(row, feature.name, why) for row, why in problems.items()]
        errors.sort(key=itemgetter("row"))
        return Reading(Inputs(numbers, codes), errors, self._newest_date if None in positions.values() else None, table)

    def _read_rows(self, rows: list[Any]) -> Reading:
        self._check_size(len(rows))
        if values := _transposed(rows):
            found = self._match(tuple(rows[0]))
            if not found.problems:
                return self._validate(self._by_feature(found, values, len(rows)), [], None in found.positions, rows)
        table: list[list[Any]] = []
        errors: list[RowError] = []
        date_left_out = False
        for index, row in enumerate(rows):
            found = self._match(tuple(row)) if isinstance(row, Mapping) else _NOT_AN_OBJECT
            if found.problems:
                errors += [problem | {"row": index} for problem in found.problems]
                table.append([None] * len(self._names))
            else:
                given = list(row.values())
                table.append([self._newest_date if at is None else given[at] for at in found.positions])
                date_left_out |= None in found.positions
        columns: Columns = {name: [row[at] for row in table] for at, name in enumerate(self._names)}
        return self._validate(columns, errors, date_left_out, rows)

    def _read_columns(self, given: dict[Any, list[Any]]) -> Reading:
        found, values = self._whole_match(given), list(given.values())
        lengths = {
            len(values[at]): name for name, at in zip(self._names, found.positions, strict=True) if at is not None
        }
        if len(lengths) > 1:
            (first, first_name), (second, second_name), *_ = lengths.items()
            raise InvalidRows(
                f"The columns must be equally long, but {quoted(first_name)} has {first:,} values and "
                f"{quoted(second_name)} has {second:,}. Use null for a value that is unknown."
            )
        count = next(iter(lengths), len(values[0]) if values else 0)
        self._check_size(count)
        return self._validate(self._by_feature(found, values, count), [], None in found.positions, given)

    def _by_feature(self, found: Match, values: Sequence[Sequence[Any]], count: int) -> Columns:
        return {
            name: [self._newest_date] * count if at is None else values[at]
            for name, at in zip(self._names, found.positions, strict=True)
        }

    def _validate(self, columns: Columns, errors: list[RowError], date_left_out: bool, source: Source) -> Reading:
        try:
            valid = self._validator.validate_python(columns)
        except ValidationError as error:
            mended = {name: list(values) for name, values in columns.items()}
            bad: dict[tuple[Any, ...], RowError] = {}
            for problem in error.errors(include_url=False, include_input=False):
                # The others only say that a column or a value is not of the usual form.
                places = [place for place in problem["loc"] if isinstance(place, int)]
                if problem["type"] == "value_error" and places:
                    if isinstance(why := problem["ctx"]["error"], TooLarge):
                        raise why from None
                    name, row = str(problem["loc"][0]), places[0]
                    bad[name, row] = _bad_value(row, name, str(why))
                    mended[name][row] = None
            errors = sorted([*errors, *bad.values()], key=itemgetter("row"))
            valid = self._validator.validate_python(mended)
        count = len(valid[self._names[0]])
        numbers = _array([valid[name] for name in self._numeric], "d", count)
        codes = _array([valid[name] for name in self._categorical], "n", count)
        return Reading(Inputs(numbers, codes), errors, self._newest_date if date_left_out else None, source)

    def _out_of_bounds(self, feature: Feature, values: Any) -> dict[int, str]:
        """Finds them, and blanks them in `values`."""
        bounds = Bounds.of(feature, self._refuse_negatives)
        rows = np.flatnonzero((values < bounds.least) | (values > bounds.most))
        problems = dict(zip(rows.tolist(), map(bounds.complaint, values[rows].tolist()), strict=True))
        values[rows] = np.nan
        return problems

    def _whole_match(self, names: Collection[Any]) -> Match:
        found = self._match(tuple(names))
        if found.problems:
            raise InvalidRows.listing(found.problems)
        return found

    def _match_afresh(self, names: tuple[Any, ...]) -> Match:
        if len(names) > self.limits.max_columns:
            raise past_limit("A row has more fields", "max_columns", self.limits)
        if any(len(str(name)) > self.limits.max_name_length for name in names):
            raise past_limit("A field's name is longer", "max_name_length", self.limits)
        return match(self._schema, names, self._unused)

    def _check_size(self, count: int) -> None:
        if count > self.limits.max_rows:
            raise past_limit("The request has more rows", "max_rows", self.limits)
        if count * len(self._names) > self.limits.max_cells:
            raise past_limit("The request has more cells", "max_cells", self.limits)


def _transposed(rows: list[Any]) -> list[Sequence[Any]] | None:
    """The values under each of the first row's keys, if all the rows have just those keys."""
    if not rows or not _DICT.issuperset(map(type, rows)):
        return None
    if len(rows) == 1:
        return list(zip(rows[0].values()))
    if sum(map(len, rows)) != len(rows) * len(rows[0]):
        return None
    try:
        return [[row[key] for row in rows] for key in rows[0]]
    except KeyError:
        return None


def _array(columns: list[list[Any]], kind: str, count: int) -> Any:
    """`struct` unpacks Python numbers several times faster than `np.array` does."""
    pack = Struct(f"{count}{kind}").pack
    return np.ndarray((len(columns), count), kind, b"".join([pack(*column) for column in columns]))


def _bad_value(row: int, name: str, why: str) -> RowError:
    return RowError(row=row, field=name, code="invalid_value", message=f"In {quoted(name)}, {why}")
