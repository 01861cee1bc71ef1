"""The figures for parts of the sales: by a column of the user's, by date and by price."""

import math
from contextlib import suppress
from typing import Any

import numpy as np

from ..data.features import Feature, Schema, name_key
from ..data.files.table import Table
from ..data.inference.roles import find_column
from ..data.values import cells
from ..data.values.columns import read_numbers
from ..errors import InvalidOption, quoted
from ..frozen import Integers
from .bootstrap import Bootstrap
from .metrics import defined
from .ratios import ratio_study
from .results import Decile, Group
from .scored import Scored

MOST_GROUPS = 10_000
_MONTHS = {"month": 1, "quarter": 3, "year": 12}

Value = str | int | float | None


def by_price(scored: Scored) -> list[Decile]:
    parts = np.array_split(np.argsort(scored.prices, kind="stable"), min(10, len(scored.prices)))
    return [
        Decile(
            decile=number,
            low=float(part.prices[0]),
            high=float(part.prices[-1]),
            median_ratio=defined(float(np.median(part.ratios))),
            metrics=part.metrics(),
        )
        for number, part in enumerate(map(scored.take, parts), start=1)
    ]


def by_value(scored: Scored, values: list[Value], codes: Integers, bootstrap: Bootstrap) -> list[Group]:
    order = np.argsort(codes, kind="stable")
    present, starts = np.unique(codes[order], return_index=True)
    return [
        Group(
            value=values[code], metrics=part.metrics(), ratio_study=ratio_study(part.prices, part.estimates, bootstrap)
        )
        for code, part in zip(present, map(scored.take, np.split(order, starts[1:])), strict=True)
    ]


def read_periods(table: Table, period: str, schema: Schema) -> tuple[list[Value], Integers]:
    """Like `read_groups`, by the first day of the period in which each row was sold."""
    if schema.sale_date_slot is None:
        raise InvalidOption("This model has no sale date, so it takes no 'period'. Use 'by', or fit with a date.")
    feature = schema.numeric[schema.sale_date_slot]
    days = read_numbers(table, find_column(table, feature.name, "period"), feature)[0]
    months, length = np.floor(days).astype("datetime64[D]").astype("datetime64[M]"), _MONTHS[period]
    starts, codes = np.unique(months - months.astype(np.int64) % length, return_inverse=True)
    return [None if np.isnat(start) else f"{start}-01" for start in starts], codes


def read_groups(table: Table, by: str, schema: Schema) -> tuple[list[Value], Integers]:
    """The column's values in order, and each row's index among them. Spellings of one value are one group."""
    column = find_column(table, by, "by")
    distinct = table[column].distinct
    if len(distinct.values) > MOST_GROUPS:
        raise InvalidOption(
            f"{quoted(column)} has {len(distinct.values):,} different values, and 'by' takes {MOST_GROUPS:,} at most. "
            "Use a coarser column, such as the neighbourhood."
        )
    known = {name_key(feature.name): feature for feature in (*schema.features, schema.target)}
    feature = known.get(name_key(column), Feature(name=column, type="category"))
    labels: dict[Any, Value] = {cells.level_key(label, feature): label for label in feature.levels}
    shown = [labels.setdefault(*_key_and_label(value, feature)) for value in distinct.values]
    values = sorted(set(shown), key=_natural_order)
    index = {value: position for position, value in enumerate(values)}
    return values, np.array([index[value] for value in shown], dtype=np.intp)[distinct.codes]


def _key_and_label(value: object, feature: Feature) -> tuple[Value, Value]:
    try:
        if not feature.is_categorical:
            plain = feature.plain((cells.day_number if feature.type == "date" else cells.number)(value, feature))
            return plain, plain
        key = cells.level_key(value, feature)
        return key, key if key is None or feature.type == "zip" else cells.level_text(value)
    except ValueError:
        return quoted(value), quoted(value)


def _natural_order(value: Value) -> tuple[int, float, str]:
    """Numbers by size, then text, then the blank."""
    if value is None:
        return 2, 0.0, ""
    with suppress(ValueError):
        if math.isfinite(number := float(value)):
            return 0, number, str(value)
    return 1, 0.0, str(value)
