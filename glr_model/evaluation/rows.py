"""The prices in a table of sales, and which of its rows can be scored."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from ..data.features import Feature, Schema
from ..data.files.table import Table
from ..data.inference.roles import find_column
from ..data.register.floor import below_floor
from ..data.register.judgement import not_sales
from ..data.requests.parsed import ParsedRows
from ..data.sales import Sales, SetAside
from ..data.values.columns import read_numbers
from ..errors import InvalidOption, InvalidRows, RowError, nearest_names, quoted
from ..frozen import Floats, Integers, Mask
from ..pricing.predictions import Predictions
from ..results import Excluded


def read_prices(table: Table, target: Feature, floor: float) -> tuple[Floats, list[RowError]]:
    column = table.find(target.name)
    if column is None:
        close = nearest_names(target.name, table.names)
        fix = f"If it is {quoted(close[0])}, rename that." if close else "Add that column."
        message = f"{quoted(target.name)} is missing, and an evaluation needs the real values. {fix}"
        raise InvalidRows.listing([RowError(row=None, field=target.name, code="missing_field", message=message)])
    prices, failures = _amounts(table, column, target)
    return prices, _failing(prices < floor, target.name, "below_floor", below_floor(target, floor)) + failures


def read_estimates(table: Table, name: str, target: Feature) -> tuple[Floats, list[RowError]]:
    """Someone else's values. A roll gives 0 for a property that it did not value."""
    column = find_column(table, name, "estimates")
    if column == table.find(target.name):
        raise InvalidOption(f"{quoted(column)} holds the prices. Give 'estimates' the column of values to score.")
    values, failures = _amounts(table, column, target)
    unvalued = (values <= 0) & (target.median > 0) & (target.low >= 0)
    return values, failures + _failing(unvalued, column, "missing_value", f"{quoted(column)} is zero or less.")


def refusals(answer: Predictions, prefix: str = "") -> list[RowError]:
    return [
        RowError(row=row, field=failure["field"], code=failure["code"], message=prefix + failure["message"])
        for row, failure in sorted(answer.errors.items())
    ]


def as_sold(table: Table, schema: Schema, parsed: ParsedRows, prices: Floats) -> Sales:
    """Every row, with its own date even if it was valued at another."""
    inputs, slot = parsed.inputs, schema.sale_date_slot
    if parsed.as_of and slot is not None and (column := table.find(schema.numeric[slot].name)):
        inputs = replace(inputs, numbers=inputs.numbers.copy())
        inputs.numbers[slot] = read_numbers(table, column, schema.numeric[slot])[0]
    return Sales(inputs, prices, np.ones(len(table)), np.arange(len(table)))


def usable_rows(
    table: Table, schema: Schema, sales: Sales, estimates: Floats, failures: list[RowError]
) -> tuple[Integers, list[Excluded]]:
    """Those that can be scored and that a fit would take for sales. Each other is counted once, by its first fault."""
    usable = np.ones(len(table), dtype=bool)
    alike: dict[tuple[str | None, str], list[RowError]] = defaultdict(list)
    for failure in failures:
        if usable[failure["row"]]:
            usable[failure["row"]] = False
            alike[failure["field"], failure["code"]].append(failure)
    if not usable.any():
        raise InvalidRows(f"No row can be scored. {InvalidRows.listing(failures)}", failures)
    excluded = []
    for same in sorted(alike.values(), key=lambda same: same[0]["row"] or 0):
        first = same[0]
        varied = any(each["message"] != first["message"] for each in same)
        reason = f"For example, row {first['row']}: {first['message']}" if varied else first["message"]
        excluded.append(SetAside(first["code"], reason, np.array([each["row"] for each in same])).listed())
    for aside in not_sales(table, schema, sales.take(usable), estimates[usable]):
        usable[aside.rows] = False
        excluded.append(aside.listed())
    if not usable.any():
        raise InvalidRows(f"No row can be scored, as none is a market sale. {excluded[-1]['reason']}")
    return np.flatnonzero(usable), excluded


def _amounts(table: Table, column: str, target: Feature) -> tuple[Floats, list[RowError]]:
    values, problems = read_numbers(table, column, target)
    bad = [
        RowError(row=row, field=column, code="invalid_value", message=f"In {quoted(column)}, {why}")
        for row, why in problems.items()
    ]
    return values, bad + _failing(np.isnan(values), column, "missing_value", f"{quoted(column)} is blank.")


def _failing(where: Mask, column: str, code: str, message: str) -> list[RowError]:
    return [RowError(row=row, field=column, code=code, message=message) for row in np.flatnonzero(where).tolist()]
